"""The Reader protocol: all that the pipeline knows of a reader."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, Self

from extraction.documents import Document
from extraction.questionnaire import STANDARD, Questionnaire
from extraction.schema import Answer, ReaderKind, Reading

# What a model is sent: the best sentences, or the whole paper.
Context = Literal["evidence", "full"]


@dataclass(frozen=True)
class ReaderOptions:
    """The options of a run that a reader may need."""

    hosts: tuple[str, ...] = ()
    context: Context = "evidence"
    questionnaire: Questionnaire = STANDARD


class Cost(NamedTuple):
    """The calls to a server that one reading takes, and the tokens in their prompts."""

    calls: int = 0
    tokens: int = 0


class Reader(Protocol):
    """Answers questions about a document. It is sent to workers, so it must be picklable.

    A subclass needs ``name``, ``signature`` and ``read``. ``draft`` is a reading to verify, which
    only a reader that ``takes_instructions`` is given.
    """

    name: str
    kind: ReaderKind = "model"
    # Whether it can answer a user's own questions, and verify another reader's answers.
    takes_instructions: bool = False

    @classmethod
    def create(cls, name: str, options: ReaderOptions) -> Self:
        """The reader for a run. Raises ReaderUnavailableError if it cannot work."""
        return cls()

    @property
    def servers(self) -> int:
        """The number of servers that it calls. With none, it runs in worker processes."""
        return 0

    def prepared(self) -> Self:
        """The reader after any slow checks, which are made only if there are papers to read."""
        return self

    def cost(
        self, document: Document, questions: Sequence[str], draft: Reading | None = None
    ) -> Cost:
        return Cost()

    def signature(
        self, text_hash: str, questions: Sequence[str], draft: Reading | None = None
    ) -> str:
        """The signature that ``read`` will give its reading. A stored one is not read again."""

    def read(
        self, document: Document, questions: Sequence[str], draft: Reading | None = None
    ) -> Reading:
        """The answers to at least these questions, each yes and term with its evidence."""


def failed_reading(
    reader: Reader, text_hash: str, questions: Sequence[str], signature: str, reason: str
) -> Reading:
    """The reading that stands for a reader's crash or hang on one paper."""
    return Reading(
        reader=reader.name,
        kind=reader.kind,
        signature=signature,
        text_hash=text_hash,
        answers=tuple(Answer(question=q, status="failed", note=reason) for q in questions),
    )
