"""A rubric's questions as blinded sheets for people, in the sampler's rounds, and their answers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from backend.workbench import sampling
from backend.workbench.error_spans import Error
from backend.workbench.outcome import Outcome, Part
from backend.workbench.rubrics import answers, probes
from backend.workbench.rubrics.answers import Answer, Names
from backend.workbench.rubrics.grading import RubricOutcome, mean_scores, score_columns
from backend.workbench.rubrics.rubric import Criterion, Rubric
from backend.workbench.rubrics.units import PAIR_COLUMNS, Question, Unit, Units
from backend.workbench.sampling import KEY, ROUND, Design, Pool
from backend.workbench.table import HUMAN, METRIC, RUBRIC, SKIP, TRUTH, Table, label_of
from extraction.errors import UsageError
from extraction.readers.signature import digest
from extraction.schema import NO, YES

ANNOTATOR = "annotator"
ANSWER = "answer"
REASON = "reason"
HOW_TO_MARK = (
    "Write each error on a line of its own: its severity, its type if there are types, a colon,"
    " and the faulty words as the text has them, as in “minor: the the”. An error is major if it"
    " changes the meaning or misleads, and else minor. Write none if there is no error."
)
_PEOPLE = Names(HUMAN, "rater_")
_NEXT_ERROR = re.compile(r"(?i)\n|;(?=\s*(?:major|minor)\b[^:;]*:)")
_ERROR = re.compile(r"(?is)(major|minor)\b[\s,]*([^:]*):(.+)")


class Rater(NamedTuple):
    """An annotator. Those without a name are told apart by their ``turn`` at a question."""

    name: str
    turn: int = 0


class Returned(NamedTuple):
    """What the sheets hold: each rater's answers, the questions that are done, and their rounds."""

    answers: dict[Rater, dict[Question, Answer]]
    done: set[Question]
    rounds: dict[str, int]


def advance(table: Table, rubric: Rubric, design: Design, sheets: Sequence[Table]) -> Outcome:
    """The sheet that is still to fill in, with its round, or else everyone's answers."""
    notes: list[str] = []
    table, rubric = probes.prepared(table, rubric, None, design.seed, notes)
    units = Units.of(table, rubric, notes)
    ids = {question: _row_id(units, question) for question in units.questions()}
    item_of = {q: table.cells.at[units[q][0].rows[0], "item_id"] for q in ids}
    back, pool = _collect(units, ids, item_of, sheets), _pool(units, notes)
    if any(rater.turn > 1 for rater in back.answers):
        notes.append(
            "Several answers to a question that name no annotator count as different people's. If a"
            " sheet copies or corrects another, give only one."
        )
    unfinished = {item_of[question] for question in ids if question not in back.done}
    by_row = {rater: answers.by_row(units, own, _PEOPLE) for rater, own in back.answers.items()}
    rounds = sampling.choose(
        pool,
        design,
        _mean_scores(rubric, by_row).reindex(pool.table.cells.index),
        ~pool.table.cells["item_id"].isin(unfinished),
        {pool.items.get_loc(item): number for item, number in back.rounds.items()},
    )
    round_of = {pool.items[i]: number for number, items in enumerate(rounds, 1) for i in items}
    counts = design.counts(len(pool.items))
    sampling.note_sizes(rounds, counts, notes)
    sampling.note_unused({n for item, n in back.rounds.items() if item not in round_of}, notes)
    waiting = [q for q in ids if item_of[q] in round_of and q not in back.done]
    if not waiting:
        for sheet in sheets:
            if gaps := (sheet.cells[ANSWER] == "").sum():
                notes.append(f"Blank answers in {sheet.name}, which others gave: {gaps:,}.")
        return _finished(units, back, by_row, round_of, notes)

    def order(question: Question) -> tuple[str, str, int]:
        unit = units[question][0]
        return (
            digest(design.seed, item_of[question]),
            digest(design.seed, unit.outputs),
            unit.number,
        )

    waiting.sort(key=order)
    sheet = pd.DataFrame([_row(units, question, ids[question]) for question in waiting])
    sheet.insert(1, ROUND, len(rounds))
    sheet.insert(2, "item", pd.factorize(pd.Series([item_of[q] for q in waiting]))[0] + 1)
    last = [c for c in ("criterion", "instructions", "question", "options") if c in sheet]
    sheet = sheet[[*sheet.columns.drop(last), *last]].replace("", pd.NA).dropna(axis=1, how="all")
    text = (
        f"Items: {len(rounds[-1]):,} of the {sum(counts):,} to rate, from {len(pool.items):,}."
        f" Questions still to answer: {len(waiting):,}. Fill in each {ANSWER}, or write {SKIP}."
        f" Give each rater a copy, and have them put their name under {ANNOTATOR}."
    )
    blank = dict.fromkeys([ANSWER, REASON, ANNOTATOR], pd.Series(dtype="string"))
    part = Part(f"Round {len(rounds)} of {len(counts)}", text)
    return Outcome(sheet.assign(**blank), [part], notes, round=len(rounds))


def _pool(units: Units, notes: list[str]) -> Pool:
    """The rows that are asked about, in the form that the sampler takes."""
    table = units.table
    cells = table.cells.loc[sorted({row for unit in units.units for row in unit.rows})]
    columns = [c for c in ("output", *PAIR_COLUMNS, *units.units[0].context) if c in table]
    columns = ["output"] if not units.is_split and "output" in table else columns
    outputs = cells[columns].agg(" ".join, axis=1)
    cells = cells.assign(system=table.texts("system") + " " + outputs.map(digest), output=outputs)
    table = replace(table, cells=cells.drop_duplicates(["item_id", "system"]))
    if not table.scores(METRIC, []) and "reference" not in table:
        notes.append("The table has no metrics or references, so items are spread by their length.")
        lengths = table.cells["output"].str.len().astype("str")
        table = replace(table, cells=table.cells.assign(metric_length=lengths))
    return Pool.of(table, notes)


def _row_id(units: Units, question: Question) -> str:
    """An opaque id. It starts with a letter, so that no spreadsheet reads it as a number."""
    (unit, criterion), cells = units[question], units.table.cells
    names = [[cells.at[row, c] for c in ("item_id", "system") if c in cells] for row in unit.rows]
    texts = [text.split() for text in (*unit.outputs, *unit.context.values(), unit.sentence)]
    asked = [question.criterion, criterion.question.split(), criterion.options.split()]
    return f"r{digest(asked, names, texts, unit.number)[:12]}"


def _is_swapped(row_id: str) -> bool:
    """Whether a pair's second output is shown first, which is so for a random half."""
    return int(row_id[-1], 16) % 2 == 1


def options_for_people(criterion: Criterion) -> str:
    how = [HOW_TO_MARK] if criterion.answer == "spans" else []
    why = [f"Under {REASON}, write: {criterion.reason}"] if criterion.reason else []
    return "\n".join(filter(None, [*how, criterion.options, *why]))


def _row(units: Units, question: Question, row_id: str) -> dict[str, str]:
    unit, criterion = units[question]
    if unit.kind == "pair":
        outputs = unit.outputs[::-1] if _is_swapped(row_id) else unit.outputs
        shown = dict(zip(("first", "second"), outputs, strict=True))
    else:
        shown = {"output": unit.outputs[0], "sentence": unit.sentence}
    asked = {
        "criterion": question.criterion,
        "instructions": units.rubric.instructions,
        "question": criterion.question,
        "options": options_for_people(criterion),
    }
    taken = {*asked, *shown, KEY, ROUND, "item", ANSWER, REASON, ANNOTATOR}
    context = {f"{c}_text" if c in taken else c: text for c, text in unit.context.items()}
    return {KEY: row_id, **context, **shown, **asked}


def _collect(
    units: Units, ids: dict[Question, str], item_of: dict[Question, str], sheets: Sequence[Table]
) -> Returned:
    """Reads the returned sheets. Raises UsageError, with its place, for a bad answer."""
    sampling.check_names(sheets)
    questions: dict[str, list[Question]] = {}
    for question, row_id in ids.items():
        questions.setdefault(row_id, []).append(question)
    back, turns = Returned({}, set(), {}), Counter[Question]()
    for sheet in sheets:
        if ANSWER not in sheet.cells:
            raise UsageError(
                f"{sheet.name} has no column {ANSWER}; was it made without the rubric?"
            )
        numbers, names, reasons = sampling.rounds_of(sheet), _annotators(sheet), sheet.texts(REASON)
        for row, row_id, written in sheet.cells[[KEY, ANSWER]].itertuples():
            if (row_id := row_id.lower()) not in questions:
                message = (
                    f"no question on {units.table.name} has it; was that or the rubric changed?"
                )
                raise sheet.error(row, KEY, message)
            question = questions[row_id][0]
            if back.rounds.setdefault(item_of[question], numbers[row]) != numbers[row]:
                raise sheet.error(row, ROUND, "another row has this item in another round")
            back.done.update(questions[row_id] if written else [])
            if written.lower() in ("", SKIP):
                continue
            try:
                answer = parse_answer(written, *units[question], _is_swapped(row_id))
            except UsageError as error:
                raise sheet.error(row, ANSWER, str(error)) from error
            turns[question] += not names[row]
            own = back.answers.setdefault(
                Rater(names[row], 0 if names[row] else turns[question]), {}
            )
            if own.get(question, answer)._replace(reason="") != answer:
                message = f"{names[row]} has another answer to it; give only the corrected sheet"
                raise sheet.error(row, ANSWER, message)
            own |= dict.fromkeys(questions[row_id], answer._replace(reason=reasons[row]))
    _check_annotators(sheets)
    return back


def _annotators(sheet: Table) -> pd.Series:
    """Each row's annotator. A sheet's only name holds for all of its rows."""
    names = sheet.texts(ANNOTATOR)
    given = names[names != ""].unique()
    return names.mask(names == "", given[0]) if len(given) == 1 else names


def _check_annotators(sheets: Sequence[Table]) -> None:
    first: dict[str, str] = {}
    for sheet in sheets:
        for row, name in sheet.texts(ANNOTATOR).drop_duplicates().items():
            if (other := first.setdefault(label_of(name).rstrip("."), name)) != name:
                raise sheet.error(
                    row, ANNOTATOR, f"“{name}” looks like “{other}”; spell them alike"
                )


def parse_answer(written: str, unit: Unit, criterion: Criterion, is_swapped: bool) -> Answer:
    """A person's answer, however a spreadsheet has saved it. Raises UsageError."""
    if criterion.answer == "spans":
        answer = answers.marked(criterion, unit, list(_errors(written, criterion)), by_person=True)
        if absent := [error for error in answer.errors if error.problem == "location_absent"]:
            raise UsageError(f"“{absent[0].location}” is not in the text; copy the faulty words")
        return answer
    choices = {label_of(label): label for label in criterion.choices}
    if criterion.answer == "yes/no":
        choices |= {word: YES if value == "1" else NO for word, value in TRUTH.items()}
        choices |= {"1": YES, "0": NO}
    plain = label_of(written)
    for spelled in (plain, re.sub(r"(?<=\d)[.,]0+$|\.$", "", plain).replace("−", "-")):
        if spelled in choices:
            return answers.chosen(criterion, choices[spelled], is_swapped)
    raise UsageError(f"“{written[:80]}” is no answer. {criterion.options.splitlines()[0]}")


def _errors(written: str, criterion: Criterion) -> Iterator[Error]:
    if label_of(written).rstrip(".") in ("none", "no_error", "no_errors", "0"):
        return
    types = {label_of(label): label for label in criterion.choices}
    for line in filter(str.strip, _NEXT_ERROR.split(written)):
        if not (parts := _ERROR.fullmatch(line.strip())):
            raise UsageError(f"“{line[:80]}” is no error. {HOW_TO_MARK}")
        kind, words = label_of(parts[2]), parts[3].strip()
        if kind and types and kind not in types:
            raise UsageError(f"“{parts[2]}” is no type. {criterion.options.splitlines()[0]}")
        is_major = parts[1].lower() == "major"
        yield Error(types.get(kind, kind), "major" if is_major else "minor", words, "", (words,))


def _mean_scores(rubric: Rubric, by_row: dict[Rater, pd.DataFrame]) -> pd.DataFrame:
    """Each row's scores, averaged over the raters, from which the next round is chosen."""
    scores = [HUMAN + name for name in rubric.criteria]
    numbers = [own.filter(scores).select_dtypes("number").astype(float) for own in by_row.values()]
    return pd.concat([pd.DataFrame(), *numbers]).groupby(level=0).mean()


def _finished(
    units: Units,
    back: Returned,
    by_row: dict[Rater, pd.DataFrame],
    round_of: dict[str, int],
    notes: list[str],
) -> Outcome:
    """The chosen rows, once for each rater who answered about them."""
    if not back.answers:
        raise UsageError("every question was skipped, so there are no ratings")
    rubric, numbers = units.rubric, units.table.cells["item_id"].map(round_of).astype("Int64")
    is_kept = numbers.notna() & (units.same_as == units.same_as.index)
    taken = {ANNOTATOR, ROUND, *(column for frame in by_row.values() for column in frame)}
    table = rubric.making_room(units.table, sorted(taken), notes).typed()
    base = table.assign(**{ROUND: numbers})[is_kept]
    scored = answered = _by_rater(base, by_row)
    if units.has_parts:
        by_unit = {r: answers.by_unit(units, own, _PEOPLE) for r, own in back.answers.items()}
        is_chosen = [is_kept[unit.rows[0]] for unit in units.units]
        answered = _by_rater(units.frame()[is_chosen], by_unit).assign(**{RUBRIC: rubric.signature})
        scored = scored if len(scored) else answered
    scores = score_columns(rubric, _PEOPLE, scored)
    text = f"The table has a row for each rater of each output, on {len(round_of):,} items."
    summary = [Part("Every round is rated", text), *mean_scores(scored, scores)]
    return RubricOutcome(
        scored,
        summary,
        notes,
        rubric=rubric,
        answers=answered,
        scores=scores,
    )


def _by_rater(base: pd.DataFrame, frames: dict[Rater, pd.DataFrame]) -> pd.DataFrame:
    parts = []
    for rater, frame in sorted(frames.items()):
        rows = base.index.intersection(frame.filter(regex=f"^{HUMAN}").dropna(how="all").index)
        named = {ANNOTATOR: rater.name or pd.NA} if any(r.name for r in frames) else {}
        parts.append(base.loc[rows].assign(**named, **frame.loc[rows]))
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True).convert_dtypes()
