"""A model call for each row. Answers are kept in the store, so a second run resumes."""

import json
import logging
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel
from scipy.special import logsumexp

from backend.pipeline import workers
from backend.pipeline.job import Progress
from backend.store.manifest import read_manifest
from backend.store.sqlite import Database
from extraction.readers.base import ServerOptions
from extraction.readers.model import structured
from extraction.readers.model.client import InvalidReplyError, Model, Token
from extraction.readers.model.prompts import Message
from extraction.readers.model.reader import find_model
from extraction.readers.signature import digest

_SCHEMA = """
CREATE TABLE IF NOT EXISTS replies (signature TEXT PRIMARY KEY, reply TEXT, failure TEXT);
"""
LOG_ODDS = "log_odds"
_BEFORE_ANSWER = re.compile(r'"answer"\s*:\s*"?$')
_LOG = logging.getLogger(__name__)


class Call(NamedTuple):
    """A prompt, and the form of its answer."""

    prompt: list[Message]
    form: type[BaseModel]


class Reply(NamedTuple):
    """A model's reply to one prompt: a ``value``, or the reason why there is none."""

    value: dict[str, Any] | None
    failure: str | None


@dataclass(frozen=True)
class Caller:
    """Sends prompts to a model in parallel, and caches the replies in the store."""

    store: Path
    model: str
    progress: Progress
    server: ServerOptions
    workers: int | None = None
    retry_failed: bool = False

    def ask(
        self, verb: str, prompts: Sequence[list[Message]], form: type[BaseModel]
    ) -> list[Reply]:
        """As ``send``, for prompts that all have one form."""
        return self.send(verb, [Call(prompt, form) for prompt in prompts])

    def send(self, verb: str, calls: Sequence[Call], with_odds: bool = False) -> list[Reply]:
        """The model's reply to each call, from the cache where possible.

        An invalid answer fails its row. A failed server raises ReaderUnavailableError.
        ``with_odds`` adds LOG_ODDS to an answer of yes or no, if the server gives probabilities.
        """
        read_manifest(self.store)
        database = Database(self.store / "replies.sqlite", _SCHEMA, is_cache=True)
        model = find_model(self.model, self.server)
        model.wants_probabilities = with_odds
        # Replies that were cached with neither option keep their signature.
        settings = [option for option in (self.server.think, with_odds) if option]
        stamps = {
            form: digest(model.name, model.digest, form.model_json_schema(), *settings)
            for form in {call.form for call in calls}
        }
        signatures = [digest(stamps[call.form], call.prompt) for call in calls]
        known = {
            signature: Reply(json.loads(reply), failure)
            for signature, reply, failure in database.select("SELECT * FROM replies")
            if not (failure and self.retry_failed)
        }
        waiting = {s: call for s, call in zip(signatures, calls, strict=True) if s not in known}

        def take(signature: str, future: Future[Reply]) -> None:
            reply = known[signature] = future.result()
            with database.writing() as connection:
                row = (signature, json.dumps(reply.value), reply.failure)
                connection.execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", row)

        if waiting:
            if model.destination:
                _LOG.warning("%s", model.destination)
            model.probe()
            self.progress.start(f"{verb} with {model.name}", len(waiting))
            hosts, local = model.hosts, workers.Local(self.workers)
            with local.callers(len(hosts.addresses), hosts.calls_wanted) as pool:
                started = ((s, pool.submit(_ask, model, call)) for s, call in waiting.items())
                workers.drain(started, take, self.progress.advance, pool, in_order=False)
        return [known[signature] for signature in signatures]


def _ask(model: Model, call: Call) -> Reply:
    usage = structured.Usage()
    try:
        value = structured.ask(model, call.prompt, call.form, usage)
    except InvalidReplyError as error:
        return Reply(None, str(error))
    odds = log_odds(usage.latest)
    return Reply(value if odds is None else value | {LOG_ODDS: odds}, None)


def log_odds(tokens: Sequence[Token]) -> float | None:
    """log P(yes) - log P(no) where the reply's answer starts, over each word's spellings.

    A word that is not among the listed tokens gets the probability of the last of them.
    """
    written = ""
    for token in tokens:
        if _BEFORE_ANSWER.search(written) and _word(token.text) in ("yes", "no"):
            if not token.alternatives:
                return None
            least = min(chance for _, chance in token.alternatives)
            yes, no = (
                logsumexp([p for text, p in token.alternatives if _word(text) == word] or [least])
                for word in ("yes", "no")
            )
            return round(float(yes - no), 4)
        written += token.text
    return None


def _word(token: str) -> str:
    return token.strip(' "').lower()


def quoted(name: str, text: str) -> str:
    """A named text as one line of a prompt, quoted so that it cannot pose as another."""
    return f"{name}: {json.dumps(text, ensure_ascii=False)}"


def chat(instructions: str, lines: Iterable[str]) -> list[Message]:
    return [
        {"role": "system", "content": instructions},
        {"role": "user", "content": "\n".join(lines)},
    ]


def prompt(instructions: str, **fields: str) -> list[Message]:
    """The chat messages for one row. Each field that has text gets a line."""
    shown = {name: text for name, text in fields.items() if text or name == "output"}
    return chat(instructions, (quoted(name.capitalize(), text) for name, text in shown.items()))
