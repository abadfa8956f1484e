"""The model reader, which is also the verifier when it is given a draft."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from extraction.documents import Document
from extraction.evidence.numbers import NUMBER, statistic_values
from extraction.questionnaire import STANDARD, Questionnaire
from extraction.readers.ensemble import changes_between, harmonise, merge_parts
from extraction.readers.model import prompts
from extraction.readers.model.grounding import Grounding
from extraction.readers.model.ollama_client import InvalidReplyError, Model, PromptTooLongError
from extraction.readers.model.passages import Call, custom_call, evidence_calls, full_calls
from extraction.readers.model.response_schema import response_schema
from extraction.readers.model.structured import Usage, ask
from extraction.readers.signature import digest, digest_files, vocabulary_digest
from extraction.schema import QUESTIONS, Answer, Question, Reading

Context = Literal["evidence", "full"]
VERIFIED = "verified"
# The most tokens that a call asks the server to hold. Memory grows with it.
WINDOWS: dict[Context, int] = {"evidence": 8192, "full": 32768}
# Raise this when a change to this package's code should make models read papers again.
_REVISION = 2
_INSTRUCTION_TOKENS = 900
# Tables take more tokens than prose, so parts are planned with room to spare.
_CAUTIOUS_CHARACTERS_A_TOKEN = 3.2
_PROMPT_DIGEST = digest_files([prompts.PATH])


@dataclass(frozen=True)
class ModelReader:
    model: Model
    context: Context = "evidence"
    questionnaire: Questionnaire = STANDARD

    def signature(
        self, text_hash: str, questions: Sequence[str], draft: Reading | None = None
    ) -> str:
        checked = draft and [draft.answer(question).model_dump() for question in questions]
        return digest(
            *(_REVISION, _PROMPT_DIGEST, vocabulary_digest()),
            *(self.model.name, self.model.digest, self.context),
            *(text_hash, [q.model_dump() for q in self._asked(questions)], checked),
        )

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
        """An invalid reply fails its questions. A failed server raises ReaderUnavailableError."""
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
    """A table's row leaves the name of its statistic to the header or caption."""
    is_row = document.sentences[number].kind == "table"
    quote = document.quote(number)
    return bool(NUMBER.search(quote)) if is_row else any(statistic_values(quote))
