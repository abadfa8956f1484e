"""What reading one paper would cost, worked out in a worker process."""

from itertools import product
from pathlib import Path
from typing import NamedTuple

from backend.batch.tasks import BUILTIN, parse_file, read_builtin
from extraction.documents import Document
from extraction.readers.cascade import uncertain_questions
from extraction.readers.model.prompts import estimate_tokens
from extraction.readers.model.reader import ModelReader


class Cost(NamedTuple):
    """One pass over one paper. A verifier's has no signature."""

    name: str
    signature: str | None
    calls: int
    tokens: int


def cost_of(
    paper: Path | Document,
    readers: list[ModelReader],
    verifier: ModelReader | None,
    questions: tuple[str, ...],
    custom: list[str],
    only_uncertain: bool,
    uses_builtin: bool,
) -> tuple[str, list[Cost]]:
    """The paper's text hash and costs. The builtin reading stands in for the verifier's draft."""
    document = paper if isinstance(paper, Document) else parse_file(paper, read=False).document
    builtin = read_builtin(document) if only_uncertain or verifier else None
    costs = []
    if uses_builtin:
        costs.append(Cost(BUILTIN.name, BUILTIN.signature(document.hash), 0, 0))
    if builtin and only_uncertain:
        questions = uncertain_questions(builtin, questions)
    passes = [*((reader, None) for reader in readers), (verifier, builtin)]
    for asked, (reader, draft) in product([questions, *((name,) for name in custom)], passes):
        if reader and asked:
            calls = reader.calls(document, asked, draft)
            tokens = sum(estimate_tokens(reader.messages(document, call, draft)) for call in calls)
            name = f"{reader.model.name} (verifier)" if draft else reader.model.name
            signature = None if draft else reader.signature(document.hash, asked)
            costs.append(Cost(name, signature, len(calls), tokens))
    return document.hash, costs
