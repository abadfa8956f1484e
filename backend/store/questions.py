"""The user's own questions that a store holds."""

from pathlib import Path

from backend.store.snapshot import Snapshot
from backend.store.writer import Writer
from extraction.questionnaire import CustomQuestion, Questionnaire


def stored_questionnaire(snapshot: Snapshot) -> Questionnaire:
    definitions = snapshot.table("questions").sort_by("seq")["definition"].to_pylist()
    return Questionnaire(map(CustomQuestion.model_validate_json, definitions))


def add_questions(directory: Path, questions: list[CustomQuestion]) -> None:
    """Raises UsageError for one that stored answers would not fit."""
    with Writer(directory) as writer:
        known = stored_questionnaire(writer.snapshot())
        known.extended(questions)
        changed = [q for q in questions if known.custom.get(q.name) != q]
        writer.add(*({"questions": [{"definition": q.model_dump_json()}]} for q in changed))
