"""A client for a model behind OpenAI's chat API, as vLLM, llama-server and hosted models have."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

import httpx

from extraction.errors import ReaderUnavailableError
from extraction.readers.base import ServerOptions
from extraction.readers.model.address import Address
from extraction.readers.model.client import Json, Model, Reply, Token, cause, refusal
from extraction.readers.model.hosts import Hosts
from extraction.readers.signature import digest

# The tokens that a model is taken to hold if its server does not say.
_USUAL_CONTEXT = 65_536
_MODELS_SHOWN = 20
# Servers differ in which of these they take. One that a server refuses by name is left out.
_OPTIONAL = (
    "max_tokens",
    "temperature",
    "seed",
    "presence_penalty",
    "frequency_penalty",
    "chat_template_kwargs",
    "stream",
    "logprobs",
)
_MILLISECOND = 1e-3


@dataclass
class OpenAIModel(Model):
    """A model on the server of ``--api-base``."""

    refused: set[str] = field(default_factory=set)

    chat_path = "/chat/completions"
    restart = "Check the server"

    @classmethod
    def find(cls, name: str, options: ServerOptions, needed: int) -> Self:
        """The model of this name. Raises ReaderUnavailableError if the server lists only others."""
        hosts = Hosts([options.api_base or ""], is_api=True)
        listed = _listing(name, hosts.addresses[0])
        meta = listed.get("meta") or {}
        longest = listed.get("max_model_len") or meta.get("n_ctx") or meta.get("n_ctx_train")
        # No such server gives a digest. Its files or repository tell two models of one name apart,
        # and failing that its address does.
        about = [listed.get("root"), meta.get("n_params"), meta.get("size")]
        build = digest(about if any(about) else hosts.addresses[0].url)
        return cls(name, hosts, build, longest or _USUAL_CONTEXT, needed, options.think)

    @property
    def cut_at(self) -> int:
        return self.longest

    @property
    def destination(self) -> str:
        (address,) = self.hosts.addresses
        key = f", with the key in {address.key_variable}" if address.key_variable else ""
        return f"The text is sent to {self.name} at {address.url}{key}."

    def _request(self, messages: list[Json], schema: Json) -> Json:
        form = {"name": "reply", "strict": True, "schema": _strict(schema)}
        request = {
            "model": self.name,
            "messages": messages,
            "response_format": {"type": "json_schema", "json_schema": form},
            "max_tokens": self.reply_tokens,
            "chat_template_kwargs": {"enable_thinking": self.thinking != "off"},
            **self.sampling,
        }
        if "logprobs" not in self.refused:
            request |= self.probabilities
        if "stream" not in self.refused:
            request |= {"stream": True, "stream_options": {"include_usage": True}}
        if "max_tokens" in self.refused:  # Such a model reasons, whatever it is told.
            request["max_completion_tokens"] = max(self.reply_tokens, self.window)
        if self.thinking not in ("off", "on"):
            request["reasoning_effort"] = self.thinking
        return {name: value for name, value in request.items() if name not in self.refused}

    def _adapt(self, response: httpx.Response) -> bool:
        if response.status_code not in (httpx.codes.BAD_REQUEST, httpx.codes.UNPROCESSABLE_ENTITY):
            return False
        named = [name for name in _OPTIONAL if name in response.text and name not in self.refused]
        if "chat_template_kwargs" in named and self.think in ("off", "on"):
            raise ReaderUnavailableError(
                f"the server of {self.name} cannot switch thinking {self.think}; leave out --think,"
                " or use low, medium or high"
            )
        self.refused.update(named)
        return bool(named)

    def _text_of(self, event: Any) -> str:
        choices = event.get("choices", ()) if "usage" in event else event["choices"]
        parts = (choice.get("delta") or choice.get("message") or {} for choice in choices)
        return "".join(part.get("content") or "" for part in parts)

    def _parse(self, text: str, events: list[Any], elapsed: float) -> Reply:
        usage = events[-1].get("usage") or {"completion_tokens": len(events) - 1}
        timings = events[-1].get("timings") or {}  # Of llama-server.
        durations = [timings[key] for key in ("prompt_ms", "predicted_ms") if key in timings]
        choices = [choice for event in events for choice in event.get("choices", ())]
        entries = [e for c in choices for e in (c.get("logprobs") or {}).get("content") or ()]
        return Reply(
            text,
            any(choice.get("finish_reason") == "stop" for choice in choices),
            int(usage.get("prompt_tokens") or 0),
            int(usage.get("completion_tokens") or 0),
            sum(durations) * _MILLISECOND if durations else elapsed,
            [Token.of(entry) for entry in entries],
        )

    def _advice(self) -> str:
        return "Use a server and model that enforce a response_format of type json_schema"

    @classmethod
    def unreachable(cls, address: Address, error: Exception) -> ReaderUnavailableError:
        return ReaderUnavailableError(
            f"no server answers at {address.url} ({cause(address, error)}). Check --api-base"
        )


def _listing(name: str, address: Address) -> Json:
    """The server's entry for the model. It is empty if the server lists no models."""
    response = OpenAIModel.fetch(address, "/models")
    if not response.is_success and response.status_code not in (403, 404, 405):
        raise refusal(address, response)
    listed: dict[str, Json] = {}
    with suppress(ValueError, KeyError, TypeError):
        listed = {str(entry["id"]): entry for entry in response.json()["data"]}
    found = [listed[own] for own in (name, f"models/{name}", f"{name}:latest") if own in listed]
    if listed and not found:
        raise ReaderUnavailableError(
            f"the server at {address.url} has no model {name}. Its models include:"
            f" {', '.join(list(listed)[:_MODELS_SHOWN])}"
        )
    return found[0] if found else {}


def _strict(schema: Any) -> Any:
    """The schema as OpenAI's strict mode needs it: an object has all its keys, and no others."""
    if isinstance(schema, list):
        return list(map(_strict, schema))
    if not isinstance(schema, dict):
        return schema
    strict = {key: _strict(value) for key, value in schema.items()}
    if schema.get("type") == "object" and "properties" in schema:
        strict |= {"required": list(schema["properties"]), "additionalProperties": False}
    return strict
