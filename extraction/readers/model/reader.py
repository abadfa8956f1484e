"""The model reader, which is also the verifier when it is given a draft."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Self

from extraction.consistency import harmonise
from extraction.documents import Document
from extraction.evidence.numbers import NUMBER, statistic_values
from extraction.readers.base import Context, Cost, Reader, ReaderOptions
from extraction.readers.ensemble import changes_between, merge_parts
from extraction.readers.model import prompts
from extraction.readers.model.grounding import Grounding
from extraction.readers.model.ollama_client import (
    SAMPLING,
    Hosts,
    InvalidReplyError,
    Model,
    PromptTooLongError,
)
from extraction.readers.model.passages import Call, custom_call, evidence_calls, full_calls
from extraction.readers.model.response_schema import response_schema
from extraction.readers.model.structured import Usage, ask
from extraction.readers.signature import file_parts, questions_part, short_digest, signature_of
from extraction.schema import QUESTIONS, Answer, Question, Reading

VERIFIED = "verified"
# The most tokens that a call asks the server to hold. Memory grows with it.
WINDOWS: dict[Context, int] = {"evidence": 8192, "full": 32768}
_INSTRUCTION_TOKENS = 900
# Tables take more tokens than prose, so parts are planned with room to spare.
_CAUTIOUS_CHARACTERS_A_TOKEN = 3.2


class ModelReader(Reader):
    """Asks an Ollama model about numbered sentences, and copies the ones that it cites."""

    takes_instructions = True

    def __init__(self, model: Model, options: ReaderOptions) -> None:
        self.name = model.name
        self.model = model
        self.context = options.context
        self.questionnaire = options.questionnaire

    @classmethod
    def create(cls, name: str, options: ReaderOptions) -> Self:
        return cls(Model.find(name, options.hosts, WINDOWS[options.context]), options)

    @classmethod
    def without_server(cls, name: str, options: ReaderOptions) -> Self:
        """A reader that can only give costs. No stored reading has its signature."""
        return cls(Model(name, Hosts(), "", WINDOWS[options.context]), options)

    @property
    def servers(self) -> int:
        return len(self.model.hosts.urls)

    def prepared(self) -> Self:
        self.model.probe()
        return self

    def cost(
        self, document: Document, questions: Sequence[str], draft: Reading | None = None
    ) -> Cost:
        calls = self.calls(document, questions, draft)
        tokens = (prompts.estimate_tokens(self.messages(document, call, draft)) for call in calls)
        return Cost(len(calls), sum(tokens))

    def signature(
        self, text_hash: str, questions: Sequence[str], draft: Reading | None = None
    ) -> str:
        asked = self._asked(questions)
        parts = {
            "model": self.name,
            "build": self.model.digest[:12],
            "context": self.context,
            "sampling": short_digest(SAMPLING),
            "questions": questions_part(asked),
            "prompts": short_digest(prompts.instructions(asked, is_verifying=bool(draft))),
            **file_parts("calls", "grounding", "merging", "evidence", "terms"),
        }
        if draft:
            parts["draft"] = short_digest([draft.answer(name).model_dump() for name in questions])
        return signature_of(VERIFIED if draft else "model", text_hash, **parts)

    def calls(
        self, document: Document, questions: Sequence[str], draft: Reading | None = None
    ) -> list[Call]:
        if self.context == "evidence":
            own = [
                question for question in self._asked(questions) if question.name not in QUESTIONS
            ]
            return [
                *evidence_calls(document, questions, draft),
                *(custom_call(document, q, draft) for q in own),
            ]
        room = self.model.window - self.model.reply_tokens - _INSTRUCTION_TOKENS
        return full_calls(document, questions, int(max(room, 300) * _CAUTIOUS_CHARACTERS_A_TOKEN))

    def messages(
        self, document: Document, call: Call, draft: Reading | None
    ) -> list[prompts.Message]:
        return prompts.messages(document, call.numbers, self._asked(call.questions), draft)

    def _asked(self, questions: Sequence[str]) -> list[Question]:
        return [self.questionnaire.questions[name] for name in questions]

    def read(
        self, document: Document, questions: Sequence[str], draft: Reading | None = None
    ) -> Reading:
        """The model's reading of the document, or its verification of a ``draft``.

        An invalid reply fails its questions. A failed server raises ReaderUnavailableError.
        """
        started, usage = time.perf_counter(), Usage()
        parts = defaultdict(list)
        for call in self.calls(document, questions, draft):
            for answer in self._answers(document, call, draft, usage):
                parts[answer.question].append(answer)
        answers = harmonise(merge_parts(found, self.questionnaire) for found in parts.values())
        changes = (
            [
                c
                for a in answers
                for c in changes_between(draft.answer(a.question), a, self.questionnaire)
            ]
            if draft
            else []
        )
        return Reading(
            reader=VERIFIED if draft else self.model.name,
            kind="verified" if draft else "model",
            signature=self.signature(document.hash, questions, draft),
            text_hash=document.hash,
            answers=answers,
            changes=tuple(changes),
            credit=f"{self.model.name} checked the reading by {draft.reader}" if draft else None,
            seconds=time.perf_counter() - started,
            prompt_tokens=usage.prompt_tokens,
            output_tokens=usage.output_tokens,
        )

    def _answers(
        self, document: Document, call: Call, draft: Reading | None, usage: Usage
    ) -> Iterator[Answer]:
        questions, numbers = call
        messages = self.messages(document, call, draft)
        has_statistics = any(_has_value(document, number) for number in numbers)
        try:
            reply = ask(
                self.model,
                messages,
                response_schema(self._asked(questions), len(numbers), has_statistics, draft),
                usage,
            )
        except InvalidReplyError as error:
            if isinstance(error, PromptTooLongError) and len(numbers) > 1:
                middle = len(numbers) // 2
                for half in (numbers[:middle], numbers[middle:]):
                    yield from self._answers(document, Call(questions, half), draft, usage)
            else:
                note = f"invalid answer from {self.model.name}: {error}"
                yield from (Answer(question=q, status="failed", note=note) for q in questions)
            return
        grounding = Grounding(document, numbers, self.questionnaire)
        yield from (grounding.answer(question, reply[question]) for question in questions)


def _has_value(document: Document, number: int) -> bool:
    """Whether the sentence may hold a statistic's value.

    In a table's row any number will do, since the header or caption names the statistic.
    """
    is_row = document.sentences[number].kind == "table"
    quote = document.quote(number)
    return bool(NUMBER.search(quote)) if is_row else any(statistic_values(quote))
