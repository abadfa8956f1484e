"""What the clients of all model servers share: the probe, retries and errors."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple
from urllib.request import getproxies

import httpx
from tenacity import RetryCallState, RetryError, Retrying, retry_if_result, stop_after_attempt

from extraction.errors import AtlasError, ReaderUnavailableError, UsageError
from extraction.network import is_local
from extraction.readers.base import Think
from extraction.readers.model.address import Address
from extraction.readers.model.hosts import Hosts
from extraction.readers.model.streaming import Received, is_looping, receive

TIMEOUT_VARIABLE = "EVALATLAS_MODEL_TIMEOUT"
_DEFAULT_TIMEOUT = 1800.0
_BUSY = (429, 502, 503, 504)
_NOT_ADMITTED = (401, 403)
_ATTEMPTS = 4
# Seconds before the second attempt at a busy server that names no time. They triple from there.
_BACK_OFF = 1.0
_LONGEST_WAIT = 120.0
_SMALLEST_WINDOW = 2048
_REPLY_TOKENS = 2560
_THINKING_TOKENS = 8192
# The most that Ollama and OpenAI's API list for a token.
_ALTERNATIVES = 20
# JSON is made of repeats, so nothing may penalise them.
SAMPLING = {"temperature": 0.0, "seed": 0, "presence_penalty": 0, "frequency_penalty": 0}
# Some models loop when they think at temperature 0.
THINKING_TEMPERATURE = 0.6
_PROBE = [{"role": "user", "content": "In one sentence, what is the sea like?"}]
_PROBE_WORDS = ["amber", "flint"]
_PROBE_SCHEMA = {
    "type": "object",
    "properties": {"word": {"type": "string", "enum": _PROBE_WORDS}},
    "required": ["word"],
}

Json = dict[str, Any]


class InvalidReplyError(AtlasError):
    """The model gave no usable answer to one call."""


class PromptTooLongError(InvalidReplyError):
    """The server refused a prompt rather than cut it."""


class ReplyTooLongError(InvalidReplyError):
    """The answer did not end within its tokens."""


class Token(NamedTuple):
    """A token of a reply, with the log probabilities of the likeliest ones in its place."""

    text: str
    alternatives: list[tuple[str, float]]

    @classmethod
    def of(cls, entry: Json) -> "Token":
        """From an entry of a reply's logprobs, which Ollama and OpenAI's API write alike."""
        listed = entry.get("top_logprobs") or []
        return cls(entry["token"], [(other["token"], float(other["logprob"])) for other in listed])


class Reply(NamedTuple):
    """A model's reply to one call. ``seconds`` leave out the server's queue, if it says.

    It has ``tokens`` if their probabilities were asked for, and the server gives them.
    """

    text: str
    is_complete: bool
    prompt_tokens: int
    output_tokens: int
    seconds: float
    tokens: Sequence[Token] = ()


@dataclass
class Model(ABC):
    """A model on its servers.

    ``longest`` is the tokens that it can hold, and ``needed`` those that a prompt and its answer
    may take. ``think`` is what was asked for, where None leaves it to the probe, and ``thinking``
    is what is sent.
    """

    name: str
    hosts: Hosts
    digest: str
    longest: int
    needed: int
    think: Think | None = "off"
    thinking: Think = "off"
    wants_probabilities: bool = False

    chat_path: ClassVar[str]
    # What to do about a server that hangs, stays busy or cannot run the model.
    restart: ClassVar[str]

    def __post_init__(self) -> None:
        self.thinking = self.think or self.thinking
        if self.longest < _SMALLEST_WINDOW:
            raise ReaderUnavailableError(
                f"{self.name} holds only {self.longest} tokens, and reading needs"
                f" {_SMALLEST_WINDOW}. Use another model, or serve it with a longer context"
            )

    @property
    def window(self) -> int:
        """The tokens that a prompt and its reply may take, thinking included."""
        return min(self.needed + self._thinking_tokens, self.longest)

    @property
    def cut_at(self) -> int:
        """The tokens beyond which the server would cut a prompt."""
        return self.window

    @property
    def reply_tokens(self) -> int:
        return min(_REPLY_TOKENS + self._thinking_tokens, self.window // 2)

    @property
    def _thinking_tokens(self) -> int:
        return 0 if self.thinking == "off" else _THINKING_TOKENS

    @property
    def sampling(self) -> Json:
        if self.thinking == "off":
            return dict(SAMPLING)
        return SAMPLING | {"temperature": THINKING_TEMPERATURE}

    @property
    def probabilities(self) -> Json:
        """The part of a request that asks for the probabilities of tokens."""
        return {"logprobs": True, "top_logprobs": _ALTERNATIVES} if self.wants_probabilities else {}

    @property
    def destination(self) -> str | None:
        """A sentence on where prompts go, unless that is the user's own Ollama."""
        return None

    def probe(self) -> None:
        """Checks that the model keeps to a schema, and settles whether it must think to do so."""
        ways: list[Think] = [self.think] if self.think else self._ways_to_think()
        self.thinking = self.hosts.call(lambda address: self._vet(address, ways))

    def chat(self, messages: list[Json], schema: Json) -> Reply:
        return self.hosts.call(lambda address: self._ask(address, messages, schema))

    @abstractmethod
    def _request(self, messages: list[Json], schema: Json) -> Json:
        """The body of a call."""

    @abstractmethod
    def _text_of(self, event: Any) -> str:
        """The part of the answer in one event. Raises LookupError or TypeError for other JSON."""

    @abstractmethod
    def _parse(self, text: str, events: list[Any], elapsed: float) -> Reply:
        """The reply with this text, and what its events say of its end and its cost."""

    @abstractmethod
    def _advice(self) -> str:
        """What to do about a model that ignores the schema."""

    def _ways_to_think(self) -> list[Think]:
        return [self.thinking]

    def _check(self, address: Address) -> None:  # noqa: B027
        """Raises ReaderUnavailableError unless the server has this very model."""

    def _adapt(self, response: httpx.Response) -> bool:
        """Changes the request after the server has refused it. Returns whether it could."""
        return False

    def _vet(self, address: Address, ways: list[Think]) -> Think:
        """The first of these ways to think under which this server keeps to a schema."""
        if address not in self.hosts.checked:
            self._check(address)
            self.hosts.checked.add(address)
        for thinking in ways:
            trial = replace(self, thinking=thinking)
            received = trial._post(address, _PROBE, _PROBE_SCHEMA)
            while self._adapt(response := received.response):
                received = trial._post(address, _PROBE, _PROBE_SCHEMA)
            if response.is_server_error:
                raise ReaderUnavailableError(
                    f"the server at {address.url} cannot run {self.name}, and answered"
                    f" {address.describe(response)}. {self.restart}, or use a smaller model"
                )
            if not response.is_success:
                raise refusal(address, response)
            try:
                if json.loads(self._reply(address, received).text)["word"] in _PROBE_WORDS:
                    self.hosts.vetted.add(address)
                    return thinking
            except (InvalidReplyError, ValueError, KeyError, TypeError):
                continue
        raise ReaderUnavailableError(
            f"{self.name} at {address.url} cannot be used: it ignores the JSON schema."
            f" {self._advice()}"
        )

    def _ask(self, address: Address, messages: list[Json], schema: Json) -> Reply:
        """After an error the server is probed, so that a broken one ends the run."""
        if address not in self.hosts.vetted:
            self._vet(address, [self.thinking])
        received = self._post(address, messages, schema)
        if not received.response.is_success and not _is_too_long(received.response):
            self._vet(address, [self.thinking])
            received = self._post(address, messages, schema)
        reply = self._reply(address, received)
        # A queue of slow calls would outlast the timeout, and a loop's time includes the queue.
        is_telling = received.seconds <= _timeout() / 4 and not is_looping(reply.text)
        self.hosts.capacity[address].worked(reply.seconds if is_telling else 0)
        return reply

    def _reply(self, address: Address, received: Received) -> Reply:
        response, events, seconds = received
        if not response.is_success:
            kind = PromptTooLongError if _is_too_long(response) else InvalidReplyError
            raise kind(f"the server answered {address.describe(response)}")
        try:
            return self._parse("".join(map(self._text_of, events)), events, seconds)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InvalidReplyError("the server's reply was not a chat message") from error

    def _post(self, address: Address, messages: list[Json], schema: Json) -> Received:
        capacity = self.hosts.capacity[address]

        def attempt() -> Received:
            request = self._request(messages, schema)
            with capacity.slot(), address.open(self.chat_path, request, _timeout()) as response:
                received = receive(response, self._text_of, _timeout())
                if received.response.status_code in _BUSY:
                    capacity.refused()
                return received

        retrying = Retrying(
            retry=retry_if_result(lambda received: received.response.status_code in _BUSY),
            wait=_pause,
            stop=stop_after_attempt(_ATTEMPTS),
        )
        try:
            return retrying(attempt)
        except httpx.ReadTimeout as error:
            raise ReaderUnavailableError(
                f"{self.name} at {address.url} gave no answer in {_timeout():g} s. {self.restart},"
                f" or set {TIMEOUT_VARIABLE} to more seconds"
            ) from error
        except httpx.RequestError as error:
            raise self.unreachable(address, error) from error
        except RetryError as error:
            raise ReaderUnavailableError(
                f"the server at {address.url} stays busy, and answered"
                f" {address.describe(error.last_attempt.result().response)}. {self.restart}, or try"
                " later"
            ) from error

    @classmethod
    @abstractmethod
    def unreachable(cls, address: Address, error: Exception) -> ReaderUnavailableError:
        """The error for a server that does not answer."""

    @classmethod
    def fetch(cls, address: Address, path: str, body: Json | None = None) -> httpx.Response:
        """The response to a quick request. Raises ReaderUnavailableError if there is none."""
        try:
            with address.open(path, body) as response:
                response.read()
                return response
        except httpx.RequestError as error:
            raise cls.unreachable(address, error) from error


def refusal(address: Address, response: httpx.Response) -> ReaderUnavailableError:
    """The error for a response that is no success, with its real status."""
    advice = ""
    if response.status_code in _NOT_ADMITTED:
        if address.credentials:
            advice = ". Check the user and password in the address"
        elif address.key_variable:
            advice = f". Check the key in {address.key_variable}"
        else:
            advice = f". Set {address.key_variables[0]}, or put user:password@ in the address"
    elif response.is_redirect:
        advice = ". Give the address that it leads to, which may start with https://"
    return ReaderUnavailableError(
        f"the server at {address.url} answered {address.describe(response)}{advice}"
    )


def cause(address: Address, error: Exception) -> str:
    """Why a server could not be reached, and whether a proxy was in the way."""
    reason = str(error) or type(error).__name__
    if not is_local(address.url) and getproxies().keys() & {"http", "https", "all"}:
        return f"{reason}; calls go through your proxy, unless NO_PROXY names the host"
    return reason


def _is_too_long(response: httpx.Response) -> bool:
    says_so = response.is_client_error and "context" in response.text.lower()
    return says_so or response.status_code == httpx.codes.REQUEST_ENTITY_TOO_LARGE


def _pause(state: RetryCallState) -> float:
    asked = state.outcome.result().response.headers.get("Retry-After", "") if state.outcome else ""
    if asked.isdecimal():
        return min(float(asked), _LONGEST_WAIT)
    return float(_BACK_OFF * 3 ** (state.attempt_number - 1))


def _timeout() -> float:
    try:
        return float(os.environ.get(TIMEOUT_VARIABLE) or _DEFAULT_TIMEOUT)
    except ValueError as error:
        raise UsageError(f"{TIMEOUT_VARIABLE} must be a number of seconds") from error
