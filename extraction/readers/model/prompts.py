"""The messages of one call."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from extraction.agreement import ReportedValue
from extraction.documents import Document
from extraction.schema import Answer, Question, Reading

PATH = Path(__file__).with_name("prompts.toml")
_PROMPTS = tomllib.loads(PATH.read_text(encoding="utf-8"))
# SmolLM2's tokenizer on conference papers; larger vocabularies need fewer tokens.
CHARACTERS_A_TOKEN = 3.9

# The terms that the prompts give as examples, which a small model may merely repeat.
EXAMPLES = re.findall(r"\(such as ([^)]+)\)", " ".join(_PROMPTS["questions"].values()))

Message = dict[str, str]


def messages(
    document: Document, numbers: Sequence[int], questions: Sequence[Question], draft: Reading | None
) -> list[Message]:
    """The chat messages of one call.

    The sentences are numbered from 1, in the order of ``numbers``.
    """
    lines, section = [], None
    for shown, number in enumerate(numbers, 1):
        sentence = document.sentences[number]
        if sentence.section != section and sentence.section and sentence.kind != "heading":
            lines.append(f"# {document.sections[sentence.section].title[:50]}")
        section = sentence.section
        lines.append(f"[{shown}] {document.quote(number)}")
    asked = [f"{question.name}: {_asking(question)}" for question in questions]
    parts = ["\n".join(lines), "\n".join(asked)]
    if draft:
        parts.append(
            "\n".join([_PROMPTS["draft"], *(_summary(q, draft.answer(q.name)) for q in questions)])
        )
    return [
        {"role": "system", "content": _PROMPTS["system"]},
        {"role": "user", "content": "\n\n".join(parts)},
    ]


def instructions(questions: Sequence[Question], is_verifying: bool) -> list[str]:
    """All the wording of ours that decides the answers to these questions."""
    wording = [_PROMPTS["system"], *map(_asking, questions), *EXAMPLES]
    return [*wording, _PROMPTS["draft"]] if is_verifying else wording


def estimate_tokens(call: list[Message]) -> int:
    return round(sum(len(message["content"]) for message in call) / CHARACTERS_A_TOKEN) + 15


def _asking(question: Question) -> str:
    if question.name in _PROMPTS["questions"]:
        return str(_PROMPTS["questions"][question.name])
    if question.details:
        detail = question.details[0]
        return f"{question.text} {_PROMPTS['custom'][detail.kind].format(field=detail.name)}"
    choices = _PROMPTS["custom"]["choice"].format(choices="; ".join(question.choices))
    return question.text if question.is_yes_no else f"{question.text} {choices}"


def _summary(question: Question, answer: Answer) -> str:
    parts = [f"{answer.question}: {answer.value or 'unanswered'}"]
    for detail in question.details:
        values = [_shown(t.field, t.value) for t in answer.terms if t.field == detail.name]
        if values and detail.kind != "pair":
            parts.append(f"  {detail.name}: {'; '.join(values)}")
    return "\n".join(parts)


def _shown(field: str, value: str) -> str:
    if field == "judge_agreement":
        return ReportedValue.model_validate_json(value).describe()
    return value[:200]
