"""Answers that a paper's reading suggests, each with the sentences that it rests on."""

import re
from collections.abc import Iterator, Sequence

from backend.datasheet import qcet
from backend.datasheet.form import NO_SLOT, QUESTIONS, Answer
from backend.datasheet.suggestions import UNNAMED, Suggestion
from extraction.schema import Reading, Term
from extraction.terms import normalise
from extraction.terms.criteria import qcet_ids

# The option of 2.3 for each of our tasks that has one.
_TASKS = {
    "Referring expression generation": ["Referring Expression Generation"],
    "Surface realisation (SLR to text)": ["Surface Realisation"],
    "Feature-controlled text generation": [
        "Controlled Text Generation", "Text Style Transfer", "Detoxification",
    ],
    "Data-to-text generation": ["Data-to-Text Generation", "Table-to-Text Generation"],
    "Dialogue turn generation": ["Dialogue Generation"],
    "Question generation": ["Question Generation"],
    "Question answering": [
        "Question Answering", "Open Domain Question Answering", "Long Form Question Answering",
        "Visual Question Answering", "Video Question Answering",
    ],
    "Paraphrasing/lossless simplification": ["Paraphrase Generation"],
    "Compression/lossy simplification": ["Sentence Compression", "Text Simplification"],
    "Machine translation": ["Machine Translation", "Speech Translation"],
    "Summarisation (text-to-text)": ["Text Summarization", "Headline Generation"],
    "Image/video description": ["Image Captioning", "Video Captioning"],
    "Post-editing/correction": ["Grammatical Error Correction", "Text Editing"],
}  # fmt: skip
_OPTION_OF_TASK = {task: option for option, tasks in _TASKS.items() for task in tasks}
_EVALUATORS = {
    "crowd": "Crowd workers.",
    "expert": "Experts.",
    "student": "Students.",
    "author": "Authors of the paper.",
    "mixed": "Crowd workers and others.",
}
_YES = Answer(ticked=(1,))


def suggest(reading: Reading) -> list[Suggestion]:
    """In the order of the form."""
    terms: dict[str, list[Term]] = {}
    for answer in reading.answers:
        for term in answer.terms:
            terms.setdefault(term.field, []).append(term)
    return [*_systems(terms), *_people(terms), *_criteria(terms)]


def _suggestion(
    number: str, answer: Answer, terms: Sequence[Term], slot: str = NO_SLOT
) -> Suggestion:
    quotes = tuple(dict.fromkeys(quote for term in terms for quote in term.evidence[:1]))
    return Suggestion(number=number, slot=slot, evidence=quotes, **answer._asdict())


def _ticking(number: str, names: Sequence[str]) -> Answer:
    """A name without an option goes under Other, which is the last."""
    question = QUESTIONS[number]
    positions = {
        name.strip(): position
        for position in reversed(question.positions)
        for name in question.label(position).split(",")
    }
    others = [name for name in names if name not in positions]
    ticked = {positions.get(name, len(question.options)) for name in names}
    return Answer(", ".join(others), tuple(sorted(ticked)))


def _systems(terms: dict[str, list[Term]]) -> Iterator[Suggestion]:
    tasks = [normalise("task", term.value) for term in terms.get("tasks", [])]
    if tasks:
        options = [_OPTION_OF_TASK.get(task, task) for task in tasks]
        yield _suggestion("2.3", _ticking("2.3", options), terms["tasks"])
    # Of a translation, the reader gives only the target.
    for number in ("2.5",) if any("Translation" in task for task in tasks) else ("2.4", "2.5"):
        if found := terms.get("languages"):
            names = [normalise("language", term.value) for term in found]
            yield _suggestion(number, _ticking(number, names), found)


def _people(terms: dict[str, list[Term]]) -> Iterator[Suggestion]:
    for number, field in (("3.1.1", "human_items"), ("3.2.1", "human_evaluators")):
        for term in terms.get(field, [])[:1]:
            yield _suggestion(number, Answer(term.value), [term])
    for term in terms.get("human_evaluator_type", [])[:1]:
        if kind := {"expert": "3.2.2.1", "author": "3.2.2.4"}.get(term.value):
            yield _suggestion(kind, _YES, [term])
        yield _suggestion("3.2.5", Answer(_EVALUATORS[term.value]), [term])


def _criteria(terms: dict[str, list[Term]]) -> Iterator[Suggestion]:
    as_written = sorted(
        terms.get("human_criteria", []),
        key=lambda term: (term.evidence[0].start, term.evidence[0].quote.find(term.value)),
    )
    named = {normalise("criterion", term.value): term for term in as_written}
    for slot in named or [UNNAMED]:
        if term := named.get(slot):
            ids = [node for node in qcet_ids(slot) if node in qcet.criteria()]
            answers = qcet.answers(ids[0]) if len(ids) == 1 else {}
            answers[QUESTIONS["4.3.1.1"]] = Answer(term.value)
            for question in sorted(answers, key=lambda question: question.number):
                yield _suggestion(question.number, answers[question], [term], slot)
        for scale in terms.get("human_scale", [])[:1]:
            yield from _scale(scale, slot)
        yield from _agreement(terms.get("human_agreement", []), slot, named)


def _scale(term: Term, slot: str) -> Iterator[Suggestion]:
    if points := re.fullmatch(r"(\d+)-point", term.value):
        yield _suggestion("4.3.3", Answer(points[1]), [term], slot)
    elif ends := re.fullmatch(r"(\d+) to (\d+)", term.value):
        if (ends[1], ends[2]) != ("0", "1"):  # That may be two values, or any between them.
            yield _suggestion("4.3.3", Answer(str(int(ends[2]) - int(ends[1]) + 1)), [term], slot)
        yield _suggestion("4.3.4", Answer(term.value), [term], slot)


def _agreement(values: list[Term], slot: str, named: dict[str, Term]) -> Iterator[Suggestion]:
    """A value is offered only where its sentence leaves no doubt about its criterion."""
    if not values:
        return
    statistics = dict.fromkeys(term.value.partition(" = ")[0] for term in values)
    yield _suggestion("4.3.11.1", Answer(", ".join(statistics)), values, slot)
    for quote in dict.fromkeys(term.evidence[0].quote for term in values):
        stated = [term for term in values if term.evidence[0].quote == quote]
        places = {name: quote.lower().find(term.value.lower()) for name, term in named.items()}
        about = sorted((name for name in named if places[name] >= 0), key=places.__getitem__)
        if slot in about and len(about) == len(stated):
            term = stated[about.index(slot)]
            yield _suggestion("4.3.11.2", Answer(term.value), [term], slot)
            return
        if not about and len(values) == 1:
            text = stated[0].value + " (not given by criterion)" * (len(named) > 1)
            yield _suggestion("4.3.11.2", Answer(text), stated, slot)
