"""The answers of a datasheet's Section 4 that follow from a rubric."""

from backend.datasheet.sheet import QUESTIONS, Answer, Sheet
from backend.workbench.rubrics.rubric import Criterion, Rubric
from backend.workbench.rubrics.sheets import options_for_people

_NOT_APPLICABLE = "N/A"
# The options of 4.3.8, the kind of response.
_DIRECT = 2
_RELATIVE = 3
_ANNOTATION = 6
_LABELLING = 7
_AGGREGATES = {"mean": "mean", "sum": "sum", "min": "lowest", "max": "highest"}


def prefill(sheet: Sheet, rubric: Rubric) -> None:
    """Adds each criterion as the rubric's sheets put it to people. Nothing is guessed."""
    for name, criterion in rubric.criteria.items():
        slot = sheet.add_criterion(name)
        for number, answer in _answers(rubric, name, criterion).items():
            sheet.set(QUESTIONS[number], slot, answer)


def _answers(rubric: Rubric, name: str, criterion: Criterion) -> dict[str, Answer]:
    is_spans, options = criterion.answer == "spans", options_for_people(criterion)
    wording = "\n".join(filter(None, [rubric.instructions, criterion.question, options]))
    answers = {
        "4.2.2": Answer(ticked=(2 if criterion.unit == "pair" else 1,)),
        "4.2.3": Answer(ticked=(1,)),
        "4.3.1.1": Answer(name),
        "4.3.2": Answer(criterion.question),
        "4.3.5": Answer(ticked=(4,)) if is_spans else Answer("Typed into a spreadsheet.", (5,)),
        "4.3.6": Answer(options if is_spans else _NOT_APPLICABLE),
        "4.3.7": Answer(wording),
        "4.3.8": Answer(ticked=(_kind_of_response(criterion),)),
        "4.3.9": Answer(_aggregation(rubric, criterion)),
    }
    if is_spans:
        return answers | dict.fromkeys(("4.3.3", "4.3.4"), Answer(_NOT_APPLICABLE))
    if criterion.choices:
        listed = " to ".join(map(str, criterion.scale or ())) or ", ".join(criterion.choices)
        answers |= {"4.3.3": Answer(str(len(criterion.choices))), "4.3.4": Answer(listed)}
    return answers


def _kind_of_response(criterion: Criterion) -> int:
    if criterion.answer == "spans":
        return _ANNOTATION
    if criterion.is_preference:
        return _RELATIVE
    return _DIRECT if criterion.answer == "scale" else _LABELLING


def _aggregation(rubric: Rubric, criterion: Criterion) -> str:
    if not criterion.has_scores:
        return "The labels are kept as they were given."
    sentences = []
    if criterion.is_preference:
        sentences.append(
            "The preferred output of a pair scores 1, the other 0, and a tie 0.5 each."
        )
    elif not criterion.scale:
        is_spans = criterion.answer == "spans"
        points = criterion.penalties if is_spans else criterion.choices
        listed = ", ".join(f"{label} {score:g}" for label, score in points.items())
        sentences.append(
            f"{'Errors add up' if is_spans else 'Answers score'} as follows: {listed}."
        )
    if criterion.unit != "output" and rubric.pairs == "item":
        how = _AGGREGATES[criterion.aggregate]
        sentences.append(f"An output's score is the {how} of those of its {criterion.unit}s.")
    if rubric.total:
        sentences.append(f"An output's total is the {rubric.total} of all the criteria's scores.")
    return " ".join(sentences) or "An output's score is its rating."
