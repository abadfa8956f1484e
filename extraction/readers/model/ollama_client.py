"""A client for one model on one or more Ollama servers, with failover between them."""

import json
import logging
import os
import random
import shlex
import time
import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

import httpx
import ollama
from tenacity import RetryError, Retrying, retry_if_result, stop_after_attempt, wait_exponential

from extraction.errors import AtlasError, ReaderUnavailableError, UsageError

DEFAULT_HOST = "127.0.0.1:11434"
RECOMMENDED_MODEL = "qwen3:4b-instruct"
SAMPLING = {"temperature": 0, "seed": 0}
# Seconds after which a server that failed gets another call. Each failure doubles them.
_REST = 300.0
_LOG = logging.getLogger(__name__)

T = TypeVar("T")

TIMEOUT_VARIABLE = "EVALATLAS_MODEL_TIMEOUT"
_DEFAULT_TIMEOUT = 1800.0
_CONNECT_TIMEOUT = 10.0
_CLIENT_ERRORS = (ConnectionError, httpx.HTTPError, ollama.ResponseError, ValueError, TypeError)
_BUSY = (429, 502, 503, 504)
# Seconds before the second attempt at a busy server. They triple from there.
_BACK_OFF = 1.0
_SMALLEST_WINDOW = 2048
_REPLY_TOKENS = 2560
_PROBE = [{"role": "user", "content": "In one sentence, what is the sea like?"}]
_PROBE_SCHEMA = {
    "type": "object",
    "properties": {"word": {"type": "string", "enum": ["amber", "flint"]}},
    "required": ["word"],
}


def resolve_host(host: str | None) -> str:
    """A base URL from ``host``, else OLLAMA_HOST, in any of the forms that Ollama accepts."""
    written = (host or os.environ.get("OLLAMA_HOST") or DEFAULT_HOST).strip().rstrip("/")
    try:
        url = urlsplit(written if "://" in written else f"http://{written}")
        port = url.port or (None if "://" in written else 11434)
    except ValueError as error:
        raise UsageError(f"{written!r} is not a host such as {DEFAULT_HOST}: {error}") from error
    if url.scheme not in ("http", "https"):
        raise UsageError(f"{written!r} is not a host such as {DEFAULT_HOST}")
    name = url.netloc.removesuffix(f":{url.port}")
    name = "127.0.0.1" if name in ("", "0.0.0.0") else name
    return f"{url.scheme}://{name}{f':{port}' if port else ''}{url.path}"


class Hosts:
    """Ollama servers that share the calls. With no ``names``, that of the calling machine.

    A copy that is sent to another process shares its state with the other copies there.
    """

    def __init__(self, names: Sequence[str] = (), token: str | None = None) -> None:
        self._names = tuple(names)
        self._token = token or uuid.uuid4().hex
        self.urls = tuple(dict.fromkeys(map(resolve_host, self._names or (None,))))
        # Those that have the right build of the model, and those that have kept to a schema.
        self.checked: set[str] = set()
        self.vetted: set[str] = set()
        self._turns = list(self.urls)
        if token:  # A worker cannot see the others' calls, so they must not all start alike.
            random.shuffle(self._turns)
        self._busy: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._back_at: dict[str, float] = {}
        self._lock = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _local_copy, (self._names, self._token)

    def call(self, request: Callable[[str], T]) -> T:
        """Asks the least busy server, then the others. Raises the last one's error if all fail."""
        tried: set[str] = set()
        while True:
            url = self._take(tried)
            try:
                return request(url)
            except ReaderUnavailableError as error:
                tried.add(url)
                if len(tried) == len(self.urls):
                    raise
                self.rest(url, error)
            finally:
                with self._lock:
                    self._busy[url] -= 1

    def rest(self, url: str, error: Exception) -> None:
        with self._lock:
            if not self._failures[url]:
                _LOG.warning("Going on without %s, because %s.", url, error)
            if not self._rests(url):
                self._back_at[url] = time.monotonic() + _REST * 2 ** self._failures[url]
                self._failures[url] += 1
            self.checked.discard(url)
            self.vetted.discard(url)

    def _rests(self, url: str) -> bool:
        return url in self._back_at and time.monotonic() < self._back_at[url]

    def _take(self, tried: set[str]) -> str:
        with self._lock:
            free = (url for url in self._turns if url not in tried)
            url = min(free, key=lambda url: (self._rests(url), self._busy[url]))
            self._turns.sort(key=url.__eq__)
            self._busy[url] += 1
            return url


_COPIES: dict[str, Hosts] = {}


def _local_copy(names: tuple[str, ...], token: str) -> Hosts:
    return _COPIES.setdefault(token, Hosts(names, token))


class InvalidReplyError(AtlasError):
    """The model gave no usable answer to one call."""


class PromptTooLongError(InvalidReplyError):
    """The server refused a prompt rather than cut it."""


class Reply(NamedTuple):
    """A model's reply to one call, with its token counts."""

    text: str
    is_complete: bool
    prompt_tokens: int
    output_tokens: int


@dataclass
class Model:
    """A model on its servers. ``window`` is the tokens that a prompt and its reply may take."""

    name: str
    hosts: Hosts
    digest: str
    window: int
    can_think: bool = False
    thinks: bool = False

    @classmethod
    def find(cls, name: str, names_of_hosts: Sequence[str], most_tokens: int) -> "Model":
        """The model of this name. Raises ReaderUnavailableError, with the fix, if none has it."""
        hosts = Hosts(names_of_hosts)
        found, errors = {}, {}
        for url in hosts.urls:
            try:
                found[url] = _describe(name, url)
            except ReaderUnavailableError as error:
                errors[url] = error
        if not found:
            raise errors[hosts.urls[0]]
        for url, reason in errors.items():
            hosts.rest(url, reason)
        (first, (digest, shown)), *others = found.items()
        if differing := [url for url, (other, _) in others if other != digest]:
            raise _differs(name, differing[0], first)
        hosts.checked.update(found)
        lengths = [v for k, v in (shown.modelinfo or {}).items() if k.endswith(".context_length")]
        window = min([most_tokens, *lengths])
        if window < _SMALLEST_WINDOW:
            raise ReaderUnavailableError(
                f"{name} holds only {window} tokens, and reading needs {_SMALLEST_WINDOW}."
                f" {_ADVICE}"
            )
        return cls(name, hosts, digest, window, "thinking" in (shown.capabilities or []))

    @property
    def reply_tokens(self) -> int:
        return min(_REPLY_TOKENS * (2 if self.thinks else 1), self.window // 2)

    def probe(self) -> bool:
        """Check that the model keeps to a schema. Returns whether it must think first to do so."""
        ways = (False, True) if self.can_think else (False,)
        self.thinks = self.hosts.call(lambda host: self._vet(host, ways))
        return self.thinks

    def _vet(self, host: str, ways: tuple[bool, ...]) -> bool:
        """The first of these settings of ``thinks`` under which this server keeps to a schema."""
        if host not in self.hosts.checked:
            if _describe(self.name, host)[0] != self.digest:
                raise _differs(self.name, host, "the run's first server")
            self.hosts.checked.add(host)
        reason = "it ignores the JSON schema"
        for thinks in ways:
            response = self._post(
                host, replace(self, thinks=thinks)._request(_PROBE, _PROBE_SCHEMA)
            )
            if response.is_server_error:
                raise ReaderUnavailableError(
                    f"the Ollama server at {host} cannot run {self.name}: {response.text[:200]}."
                    " Restart `ollama serve`, or use a smaller model"
                )
            if response.status_code == httpx.codes.NOT_FOUND:
                raise _missing(self.name, host)
            try:
                if json.loads(_reply(response).text)["word"] in ("amber", "flint"):
                    self.hosts.vetted.add(host)
                    return thinks
            except InvalidReplyError as error:
                reason = str(error)
            except (ValueError, KeyError, TypeError):
                continue
        raise ReaderUnavailableError(f"{self.name} at {host} cannot be used: {reason}. {_ADVICE}")

    def chat(self, messages: list[dict[str, Any]], schema: dict[str, Any]) -> Reply:
        return _reply(
            self.hosts.call(lambda host: self._ask(host, self._request(messages, schema)))
        )

    def _request(self, messages: list[dict[str, Any]], schema: dict[str, Any]) -> dict[str, Any]:
        # The ollama client cannot send truncate and shift, without which the server silently
        # drops the front of a long prompt.
        return {
            "model": self.name,
            "messages": messages,
            "format": schema,
            "stream": False,
            "truncate": False,
            "shift": False,
            **({"think": self.thinks} if self.can_think else {}),
            "options": {
                **SAMPLING,
                "num_ctx": self.window,
                "num_predict": self.reply_tokens,
            },
        }

    def _ask(self, host: str, request: dict[str, Any]) -> httpx.Response:
        """Posts a request. After an error the server is probed, so a broken one ends the run."""
        if host not in self.hosts.vetted:
            self._vet(host, (self.thinks,))
        response = self._post(host, request)
        if response.is_error and not _is_too_long(response):
            self._vet(host, (self.thinks,))
            response = self._post(host, request)
        return response

    def _post(self, host: str, request: dict[str, Any]) -> httpx.Response:
        timeout = httpx.Timeout(_timeout(), connect=_CONNECT_TIMEOUT)
        retrying = Retrying(
            retry=retry_if_result(lambda response: response.status_code in _BUSY),
            wait=wait_exponential(_BACK_OFF, exp_base=3),
            stop=stop_after_attempt(4),
        )
        try:
            return retrying(
                httpx.post, f"{host}/api/chat", json=request, timeout=timeout, trust_env=False
            )
        except httpx.ReadTimeout as error:
            raise ReaderUnavailableError(
                f"{self.name} at {host} gave no answer in {timeout.read:g} s. Restart"
                f" `ollama serve`, or set {TIMEOUT_VARIABLE} to more seconds"
            ) from error
        except httpx.TransportError as error:
            raise _unreachable(host) from error
        except RetryError as error:
            status = error.last_attempt.result().status_code
            raise ReaderUnavailableError(
                f"the Ollama server at {host} stays busy ({status}). Use fewer --workers, or"
                " restart `ollama serve`"
            ) from error


_ADVICE = f"Update Ollama, or use another model: `ollama pull {RECOMMENDED_MODEL}`"


def _is_too_long(response: httpx.Response) -> bool:
    return response.is_client_error and "context" in response.text.lower()


def _reply(response: httpx.Response) -> Reply:
    if response.is_error:
        kind = PromptTooLongError if _is_too_long(response) else InvalidReplyError
        raise kind(f"the server answered {response.status_code}: {response.text[:200]}")
    try:
        body = response.json()
        return Reply(
            str(body["message"]["content"]),
            bool(body.get("done")) and body.get("done_reason") == "stop",
            int(body.get("prompt_eval_count", 0)),
            int(body.get("eval_count", 0)),
        )
    except (ValueError, KeyError, TypeError) as error:
        raise InvalidReplyError("the server's reply was not a chat message") from error


def _describe(name: str, host: str) -> tuple[str, ollama.ShowResponse]:
    """The model's digest, and the rest that the server says of it."""
    client = ollama.Client(host=host, timeout=_CONNECT_TIMEOUT, trust_env=False)
    try:
        installed = {(model.model or "").lower(): model for model in client.list().models}
        listed = installed.get(name.lower()) or installed.get(f"{name.lower()}:latest")
        if listed is None:
            raise _missing(name, host, f" It has: {', '.join(installed) or 'no models'}.")
        return listed.digest or "", client.show(name)
    except _CLIENT_ERRORS as error:
        raise _unreachable(host) from error


def installed_models() -> list[str]:
    """The default server's models. Raises ReaderUnavailableError if it does not answer."""
    (host,) = Hosts().urls
    try:
        listed = ollama.Client(host=host, timeout=_CONNECT_TIMEOUT, trust_env=False).list()
    except _CLIENT_ERRORS as error:
        raise _unreachable(host) from error
    return sorted(model.model.removesuffix(":latest") for model in listed.models if model.model)


def _differs(name: str, host: str, other: str) -> ReaderUnavailableError:
    return ReaderUnavailableError(
        f"{name} at {host} is not the same model as at {other}. Run `ollama pull"
        f" {shlex.quote(name)}` on each"
    )


def _timeout() -> float:
    try:
        return float(os.environ.get(TIMEOUT_VARIABLE) or _DEFAULT_TIMEOUT)
    except ValueError as error:
        raise UsageError(f"{TIMEOUT_VARIABLE} must be a number of seconds") from error


def _unreachable(host: str) -> ReaderUnavailableError:
    return ReaderUnavailableError(
        f"no Ollama server answers at {host}. Start one with `ollama serve` (it is at"
        " https://ollama.com/download), or name yours with --host"
    )


def _missing(name: str, host: str, more: str = "") -> ReaderUnavailableError:
    return ReaderUnavailableError(
        f"the Ollama server at {host} has no model {name}.{more}"
        f" Get it with `ollama pull {shlex.quote(name)}`"
    )
