"""A client for one model on one or more Ollama servers.

It calls /api/chat itself. Ollama's Python client cannot send ``truncate`` and ``shift``, without
which the server silently drops the front of a long prompt.
"""

import re
import shlex
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from extraction.errors import ReaderUnavailableError
from extraction.readers.base import ServerOptions, Think
from extraction.readers.model.address import Address
from extraction.readers.model.client import Json, Model, Reply, Token, cause, refusal
from extraction.readers.model.hosts import Hosts

RECOMMENDED_MODEL = "qwen3:4b-instruct"
# Older servers ignore truncate and shift.
OLDEST_VERSION = (0, 12, 6)
_NANOSECOND = 1e-9
_CLOUD = re.compile(r"[:-]cloud$")
_CLOUD_URL = "https://ollama.com"
_MLX = re.compile(r"[:-]mlx\b")


class Build(NamedTuple):
    """What a server says of a model."""

    digest: str = ""
    context_length: int | None = None
    can_think: bool = False
    # As gpt-oss, which thinks at one of three levels.
    always_thinks: bool = False
    is_cloud: bool = False
    is_mlx: bool = False


@dataclass
class OllamaModel(Model):
    """A model that Ollama serves."""

    build: Build = field(default_factory=Build)

    chat_path = "/api/chat"
    restart = "Restart `ollama serve`"

    @classmethod
    def find(cls, name: str, options: ServerOptions, needed: int) -> Self:
        """The model of this name. Raises ReaderUnavailableError, with the fix, if none has it."""
        hosts = Hosts(options.hosts)
        found, errors = {}, {}
        for address in hosts.addresses:
            try:
                found[address] = _describe(name, address)
            except ReaderUnavailableError as error:
                errors[address] = error
        if not found:
            raise errors[hosts.addresses[0]]
        for address, reason in errors.items():
            hosts.rest(address, reason)
        (first, build), *others = found.items()
        if differing := [address for address, other in others if other.digest != build.digest]:
            raise _differs(name, differing[0], first.url)
        hosts.checked.update(found)
        think = _think(name, build, options.think)
        return cls(
            name, hosts, build.digest, build.context_length or needed, needed, think, build=build
        )

    @property
    def destination(self) -> str | None:
        if not self.build.is_cloud:
            return None
        return f"{self.name} runs in Ollama's cloud, so the text is sent to ollama.com."

    def _ways_to_think(self) -> list[Think]:
        """Some models ignore the schema unless they think."""
        return ["low"] if self.build.always_thinks else ["off", "on"]

    def _request(self, messages: list[Json], schema: Json) -> Json:
        think = {"off": False, "on": True}.get(self.thinking, self.thinking)
        return {
            "model": self.name,
            "messages": messages,
            "format": schema,
            "stream": True,
            "truncate": False,
            "shift": False,
            **self.probabilities,
            **({"think": think} if self.build.can_think else {}),
            "options": {
                **self.sampling,
                "repeat_penalty": 1,
                "num_ctx": self.window,
                "num_predict": self.reply_tokens,
            },
        }

    def _text_of(self, event: Any) -> str:
        return str(event["message"]["content"])

    def _parse(self, text: str, events: list[Any], elapsed: float) -> Reply:
        body = events[-1]
        durations = [body[key] for key in ("prompt_eval_duration", "eval_duration") if key in body]
        return Reply(
            text,
            bool(body.get("done")) and body.get("done_reason") == "stop",
            int(body.get("prompt_eval_count", 0)),
            int(body.get("eval_count", len(events) - 1)),
            sum(durations) * _NANOSECOND if durations else elapsed,
            [Token.of(entry) for event in events for entry in event.get("logprobs") or ()],
        )

    def _check(self, address: Address) -> None:
        if _describe(self.name, address).digest != self.digest:
            raise _differs(self.name, address, "the run's first server")

    def _advice(self) -> str:
        if self.build.is_cloud:
            return (
                "Ollama's cloud enforces no schema. Use a model that runs on your machine (`ollama"
                f" pull {RECOMMENDED_MODEL}`), or a hosted one through --api-base"
            )
        if self.build.is_mlx:
            return (
                "Ollama has not always enforced a schema on MLX models. Pull the same model's tag"
                " without -mlx, or update Ollama"
            )
        if self.build.can_think and self.think == "off":
            return "Some models keep to it only when they think, so try --think on"
        return f"Update Ollama, or use another model: `ollama pull {RECOMMENDED_MODEL}`"

    @classmethod
    def unreachable(cls, address: Address, error: Exception) -> ReaderUnavailableError:
        return ReaderUnavailableError(
            f"no Ollama server answers at {address.url} ({cause(address, error)}). Start one with"
            " `ollama serve` (it is at https://ollama.com/download), or name yours with --host"
        )


def installed_models() -> list[str]:
    """The default server's models. Raises ReaderUnavailableError if it does not answer."""
    return sorted(name.removesuffix(":latest") for name in _listed(Address.of_ollama(None)))


def _think(name: str, build: Build, asked: Think | None) -> Think | None:
    """What was asked for, in the model's own terms. Raises ReaderUnavailableError."""
    if not build.can_think and asked in (None, "off"):
        return "off"
    if not build.can_think:
        raise ReaderUnavailableError(f"{name} cannot think; leave out --think")
    if build.always_thinks and asked == "off":
        raise ReaderUnavailableError(f"{name} always thinks; use --think low, medium or high")
    return "medium" if build.always_thinks and asked == "on" else asked


def _describe(name: str, address: Address) -> Build:
    installed = {own.lower(): entry for own, entry in _listed(address).items()}
    _check_version(address)
    listed = installed.get(name.lower()) or installed.get(f"{name.lower()}:latest")
    if listed is None:
        raise ReaderUnavailableError(
            f"the Ollama server at {address.url} has no model {name}. It has:"
            f" {', '.join(installed) or 'no models'}. Get it with `ollama pull {shlex.quote(name)}`"
        )
    shown = _json(address, "/api/show", {"model": name})
    about, details = shown.get("model_info") or {}, listed.get("details") or {}
    lengths = [length for key, length in about.items() if key.endswith(".context_length")]
    return Build(
        digest=listed.get("digest") or "",
        context_length=min(lengths, default=None),
        can_think="thinking" in (shown.get("capabilities") or []),
        always_thinks="gptoss" in f"{name} {details.get('family')}".replace("-", ""),
        is_cloud=bool(
            listed.get("remote_host") or _CLOUD.search(name) or address.url == _CLOUD_URL
        ),
        is_mlx=bool(_MLX.search(name) or details.get("format") == "safetensors"),
    )


def _check_version(address: Address) -> None:
    """A proxy may not pass the version on, and a build from source has 0.0.0."""
    said = OllamaModel.fetch(address, "/api/version")
    match = re.search(r'"version": ?"(\d+)\.(\d+)\.(\d+)', said.text)
    if match and (0, 0, 0) < tuple(map(int, match.groups())) < OLDEST_VERSION:
        raise ReaderUnavailableError(
            f"the Ollama server at {address.url} is version {'.'.join(match.groups())}, which cuts"
            f" long prompts in silence. Update it to {'.'.join(map(str, OLDEST_VERSION))} or later"
        )


def _listed(address: Address) -> dict[str, Json]:
    entries = _json(address, "/api/tags").get("models") or []
    return {e["model"]: e for e in entries if isinstance(e, dict) and e.get("model")}


def _json(address: Address, path: str, body: Json | None = None) -> Json:
    response = OllamaModel.fetch(address, path, body)
    if response.is_success:
        try:
            return dict(response.json())
        except (ValueError, TypeError):
            pass
    elif response.status_code != 404 or body:
        raise refusal(address, response)
    raise ReaderUnavailableError(
        f"the server at {address.url} is not Ollama, and answered {address.describe(response)}."
        " For an OpenAI-compatible server, use --api-base"
    )


def _differs(name: str, address: Address, other: str) -> ReaderUnavailableError:
    return ReaderUnavailableError(
        f"{name} at {address.url} is not the same model as at {other}. Run `ollama pull"
        f" {shlex.quote(name)}` on each"
    )
