"""Answers that a paper suggests. They wait in the sheet, under a key of ours, until accepted."""

import re
from collections.abc import Iterable, Iterator, Sequence

from pydantic import TypeAdapter, ValidationError, model_validator

from backend.datasheet import sheet
from backend.datasheet.sheet import NO_SLOT, QUESTIONS, Answer, Question, Sheet
from extraction.errors import UsageError
from extraction.schema import Evidence, Frozen, Reading, Term
from extraction.terms import identity, normalise
from extraction.terms.qcet import qcet_ids

UNNAMED = "Unnamed criterion"
KEY = "evalatlas-suggestions"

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


class Suggestion(Frozen):
    """A suggested answer to one question, with the quotes that support it."""

    number: str
    slot: str = NO_SLOT
    text: str = ""
    ticked: tuple[int, ...] = ()
    evidence: tuple[Evidence, ...]

    @model_validator(mode="after")
    def _fits_the_form(self) -> "Suggestion":
        question = QUESTIONS.get(self.number)
        if (
            not question
            or question.is_per_criterion != bool(self.slot)
            or not set(self.ticked) <= set(question.positions)
        ):
            raise ValueError("the form has no such place")
        return self

    @property
    def question(self) -> Question:
        return QUESTIONS[self.number]

    @property
    def answer(self) -> Answer:
        return Answer(self.text, self.ticked)

    def describe(self) -> str:
        return "; ".join(self.question.lines(self.answer))


_LIST = TypeAdapter(list[Suggestion])


def pending(sheet: Sheet) -> list[Suggestion]:
    try:
        return _LIST.validate_json(str(sheet.part(KEY).get(NO_SLOT) or "[]"))
    except ValidationError as error:
        raise UsageError(f"its entry {KEY} is damaged; remove that") from error


def keep(sheet: Sheet, suggestions: Iterable[Suggestion]) -> None:
    """Stores the pending suggestions in the sheet.

    They are saved as one text answer, a shape that the official form carries along untouched.
    """
    if kept := list(suggestions):
        text = _LIST.dump_json(kept, exclude_defaults=True).decode()
        sheet.entries[KEY] = {"data": {NO_SLOT: text}, "control": {}}
    else:
        sheet.entries.pop(KEY, None)


def dismiss(sheet: Sheet, unwanted: Iterable[Suggestion]) -> None:
    gone = set(unwanted)
    keep(sheet, (suggestion for suggestion in pending(sheet) if suggestion not in gone))


def accept(sheet: Sheet, wanted: Iterable[Suggestion], replace: bool = False) -> list[Suggestion]:
    """Adds these suggestions to the sheet's answers, and returns those that were taken.

    The user's own text and ticks stay. A suggestion that conflicts with them is taken only with
    ``replace``.
    """
    taken = [s for s in wanted if replace or not conflicts(sheet, s)]
    for suggestion in taken:
        question, slot = suggestion.question, slot_for(sheet, suggestion.slot)
        if slot and slot not in sheet.criteria:
            slot = sheet.add_criterion(slot)
        own = sheet.answer(question, slot)
        kept = "" if _takes_one_number(suggestion, own) else own.text.rstrip()
        text = kept if suggestion.text in kept.splitlines() else f"{kept}\n{suggestion.text}"
        ticked = {*own.ticked, *suggestion.ticked}
        if question.kind == "radio":
            ticked = set(suggestion.ticked or own.ticked)
        sheet.set(question, slot, Answer(text.strip("\n"), tuple(sorted(ticked))))
    dismiss(sheet, taken)
    return taken


def conflicts(sheet: Sheet, suggestion: Suggestion) -> bool:
    """Whether the question takes one option or number, and the user has given another."""
    own = sheet.answer(suggestion.question, slot_for(sheet, suggestion.slot))
    if suggestion.question.kind == "radio":
        return bool(own.ticked and suggestion.ticked) and own.ticked != suggestion.ticked
    return _takes_one_number(suggestion, own) and own.text.strip() not in ("", suggestion.text)


def _takes_one_number(suggestion: Suggestion, own: Answer) -> bool:
    are_numbers = suggestion.text.isdecimal() and own.text.strip().isdecimal()
    return suggestion.question.kind == "integer" or are_numbers


def unanswered(sheet: Sheet) -> list[Suggestion]:
    """The pending suggestions whose questions have no answer yet."""
    return [s for s in pending(sheet) if not sheet.answer(s.question, slot_for(sheet, s.slot))]


def slot_for(sheet: Sheet, suggested: str) -> str:
    """The sheet's own name for a suggested criterion, if it has one."""
    names = sheet.criteria
    if not suggested or suggested in names:
        return suggested
    if suggested == UNNAMED and len(names) == 1:
        return names[0]
    wanted = identity("criterion", suggested)
    return next((name for name in names if identity("criterion", name) == wanted), suggested)


def follow(sheet: Sheet, old: str, new: str | None) -> None:
    """Moves a criterion's suggestions to its new name, or drops them if ``new`` is None.

    Call it before the criterion is renamed or deleted.
    """
    moved = (
        s.model_copy(update={"slot": new}) if slot_for(sheet, s.slot) == old else s
        for s in pending(sheet)
    )
    keep(sheet, (suggestion for suggestion in moved if suggestion.slot is not None))


def suggest(reading: Reading) -> list[Suggestion]:
    """The answers that a reading suggests, in the order of the form."""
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
    """The answer that ticks these names. A name without an option goes under Other, the last."""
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
            ids = [node for node in qcet_ids(slot) if node in sheet.qcet_criteria()]
            answers = sheet.qcet_answers(ids[0]) if len(ids) == 1 else {}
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
    """Suggests the agreement statistics and value for one criterion.

    A value is offered only where its sentence leaves no doubt about its criterion.
    """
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
            text = stated[0].value + (" (not given by criterion)" if len(named) > 1 else "")
            yield _suggestion("4.3.11.2", Answer(text), stated, slot)
