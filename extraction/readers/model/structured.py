"""Instructor over our own clients, whose calls make the server enforce the schema."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from extraction.errors import AtlasError
from extraction.readers.model.client import (
    InvalidReplyError,
    Model,
    PromptTooLongError,
    Reply,
    ReplyTooLongError,
    Token,
)
from extraction.readers.model.prompts import Message
from extraction.readers.model.streaming import is_looping

_RETRIES = 1
# Tokenizers part words, runs of punctuation and groups of up to three digits.
_TOKEN = re.compile(r"[^\W\d]+|\d{1,3}|[^\w\s]+")
_FEWEST_TOKENS_A_PIECE = 0.85


@dataclass
class Usage:
    """Tokens and seconds spent, on failed attempts too, and the ``latest`` reply's own tokens."""

    prompt_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0
    latest: Sequence[Token] = ()


def ask(
    model: Model, messages: list[Message], form: type[BaseModel], usage: Usage
) -> dict[str, Any]:
    """The model's reply as a valid ``form``. Raises InvalidReplyError once retries are spent."""
    # These take a second to import, which runs without a model should not pay.
    import instructor
    from instructor.core import InstructorRetryException
    from openai.types.chat import ChatCompletion

    logging.getLogger("instructor").setLevel(logging.CRITICAL)

    def create(*, messages: list[dict[str, Any]], response_format: Any, **_: Any) -> ChatCompletion:
        plain = [{"role": m["role"], "content": m["content"]} for m in messages]
        reply = model.chat(plain, response_format["json_schema"]["schema"])
        usage.prompt_tokens += reply.prompt_tokens
        usage.output_tokens += reply.output_tokens
        usage.seconds += reply.seconds
        usage.latest = reply.tokens
        if _was_cut(plain, reply, model.cut_at):
            raise PromptTooLongError(
                f"the server cut the prompt, and read {reply.prompt_tokens:,} tokens of it"
            )
        if not reply.is_complete:
            if is_looping(reply.text):
                raise InvalidReplyError("the answer repeated itself, and was stopped")
            if reply.prompt_tokens + model.reply_tokens > model.window:
                raise PromptTooLongError("the prompt left no room for the answer")
            raise ReplyTooLongError("the answer broke off before its end")
        message = {"role": "assistant", "content": reply.text}
        return ChatCompletion.model_validate(
            {
                "id": "reply",
                "object": "chat.completion",
                "created": 0,
                "model": model.name,
                "choices": [{"index": 0, "finish_reason": "stop", "message": message}],
            }
        )

    patched: Any = instructor.patch(create=create, mode=instructor.Mode.JSON_SCHEMA)
    try:
        # No context= here: it would render the paper's text as a Jinja template.
        answer = patched(response_model=form, messages=list(messages), max_retries=_RETRIES)
    except InstructorRetryException as error:
        raise _cause_of(error) from error
    reply: dict[str, Any] = answer.model_dump()
    return reply


def _was_cut(messages: list[Message], reply: Reply, window: int) -> bool:
    """Whether the server truncated the prompt.

    Some proxies and servers cut a long prompt where they should refuse it. The count
    of tokens then fills the window, or falls short of what any tokenizer would need.
    """
    if not reply.prompt_tokens:
        return False
    pieces = sum(len(_TOKEN.findall(message["content"])) for message in messages)
    is_full = reply.prompt_tokens + reply.output_tokens >= window
    return is_full or reply.prompt_tokens < _FEWEST_TOKENS_A_PIECE * pieces


def _cause_of(error: BaseException) -> AtlasError:
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, AtlasError):
            return cause
        if isinstance(cause, ValidationError):
            first = cause.errors()[0]
            place = ".".join(map(str, first["loc"]))
            return InvalidReplyError(
                f"the answer does not fit the schema ({place} {first['msg']})".replace("( ", "(")
            )
        cause = cause.__cause__
    return InvalidReplyError("the answer is not JSON that fits the schema")
