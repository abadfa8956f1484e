"""One model on one Ollama server: checking that it works, and chatting with it."""

import json
import os
import shlex
import time
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx
import ollama

from extraction.errors import AtlasError, ReaderUnavailableError, UsageError

DEFAULT_HOST = "127.0.0.1:11434"
TIMEOUT_VARIABLE = "EVALATLAS_MODEL_TIMEOUT"
_DEFAULT_TIMEOUT = 1800.0
_CONNECT_TIMEOUT = 10.0
_WAITS = (1, 3, 9)
_SMALLEST_WINDOW = 2048
_REPLY_TOKENS = 2560
_PROBE = [{"role": "user", "content": "In one sentence, what is the sea like?"}]
_PROBE_SCHEMA = {
    "type": "object",
    "properties": {"word": {"type": "string", "enum": ["amber", "flint"]}},
    "required": ["word"],
}


class InvalidReplyError(AtlasError):
    """The model gave no usable answer to one call."""


class PromptTooLongError(InvalidReplyError):
    """The server refused a prompt rather than cut it."""


class Reply(NamedTuple):
    text: str
    is_complete: bool
    prompt_tokens: int
    output_tokens: int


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


@dataclass
class Model:
    """``window`` is the number of tokens that a prompt and its reply may take together."""

    name: str
    host: str
    digest: str
    window: int
    can_think: bool = False
    thinks: bool = False

    @classmethod
    def find(cls, name: str, host: str, most_tokens: int) -> "Model":
        """Raises ReaderUnavailableError, with the fix, if the server or the model is missing."""
        client = ollama.Client(host=host, timeout=_CONNECT_TIMEOUT, trust_env=False)
        try:
            installed = {(model.model or "").lower(): model for model in client.list().models}
            listed = installed.get(name.lower()) or installed.get(f"{name.lower()}:latest")
            if listed is None:
                raise _missing(name, host, f" It has: {', '.join(installed) or 'no models'}.")
            shown = client.show(name)
        except (
            ConnectionError,
            httpx.HTTPError,
            ollama.ResponseError,
            ValueError,
            TypeError,
        ) as error:
            raise _unreachable(host) from error
        lengths = [v for k, v in (shown.modelinfo or {}).items() if k.endswith(".context_length")]
        window = min([most_tokens, *lengths])
        if window < _SMALLEST_WINDOW:
            raise ReaderUnavailableError(
                f"{name} holds only {window} tokens, and reading needs {_SMALLEST_WINDOW}."
                f" {_ADVICE}"
            )
        return cls(
            name, host, listed.digest or "", window, "thinking" in (shown.capabilities or [])
        )

    @property
    def reply_tokens(self) -> int:
        return min(_REPLY_TOKENS * (2 if self.thinks else 1), self.window // 2)

    def probe(self) -> None:
        """Check that the model keeps to a schema. Some do so only when they may think first."""
        reason = "it ignores the JSON schema"
        for thinks in (False, True) if self.can_think else (False,):
            self.thinks = thinks
            try:
                if json.loads(self.chat(_PROBE, _PROBE_SCHEMA).text)["word"] in ("amber", "flint"):
                    return
            except InvalidReplyError as error:
                reason = str(error)
            except (ValueError, KeyError, TypeError):
                continue
        raise ReaderUnavailableError(f"{self.name} cannot be used: {reason}. {_ADVICE}")

    def chat(self, messages: list[dict[str, Any]], schema: dict[str, Any]) -> Reply:
        # The ollama client cannot send truncate and shift, without which the server silently
        # drops the front of a long prompt.
        response = self._post(
            {
                "model": self.name,
                "messages": messages,
                "format": schema,
                "stream": False,
                "truncate": False,
                "shift": False,
                **({"think": self.thinks} if self.can_think else {}),
                "options": {
                    "temperature": 0,
                    "seed": 0,
                    "num_ctx": self.window,
                    "num_predict": self.reply_tokens,
                },
            }
        )
        if response.status_code == httpx.codes.NOT_FOUND:
            raise _missing(self.name, self.host)
        if response.is_error:
            too_long = response.is_client_error and "context" in response.text.lower()
            kind = PromptTooLongError if too_long else InvalidReplyError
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

    def _post(self, request: dict[str, Any]) -> httpx.Response:
        timeout = httpx.Timeout(_timeout(), connect=_CONNECT_TIMEOUT)
        for wait in (*_WAITS, None):
            try:
                response = httpx.post(
                    f"{self.host}/api/chat", json=request, timeout=timeout, trust_env=False
                )
            except httpx.ReadTimeout as error:
                raise ReaderUnavailableError(
                    f"{self.name} gave no answer in {timeout.read:g} s. Restart `ollama serve`, or"
                    f" set {TIMEOUT_VARIABLE} to more seconds"
                ) from error
            except httpx.TransportError as error:
                raise _unreachable(self.host) from error
            if response.status_code not in (429, 502, 503, 504):
                return response
            if wait:
                time.sleep(wait)
        raise ReaderUnavailableError(
            f"the Ollama server at {self.host} stays busy ({response.status_code}). Use fewer"
            " --workers, or restart `ollama serve`"
        )


_ADVICE = "Update Ollama, or use another model: `ollama pull qwen3:4b-instruct`"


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
