"""Reported values of agreement between a judge and people, from prose and tables.

Precision comes first: a number is taken only when its statistic and both parties are plain.
"""

import re
from collections.abc import Iterator
from typing import Literal

from extraction.agreement import STATISTICS, ReportedValue, Statistic
from extraction.evidence.candidates import JUDGED_BY_LLM
from extraction.evidence.mentions import Mention, mentions_in
from extraction.evidence.numbers import scaled, statistic_values, statistics_in
from extraction.evidence.parties import AMONG_PEOPLE, is_among_people
from extraction.evidence.scan import Line
from extraction.evidence.tables import Cell, Table, find_tables
from extraction.readers.builtin.experiments import Item
from extraction.readers.builtin.signals import COMPARISON, Signals

FIELD = "judge_agreement"
_SURE = 0.2
_HUMAN_ROW = re.compile(r"(?i)human|annotator|expert|crowd|worker|\bIAA\b")
_NOT_A_VALUE = re.compile(r"(?i)\bp[- ]?val|\bp\b ?[<=]|^p$|\bstd|\bcost|\btime|#|size|\bn\b|Δ|∆")
_IN_HEADERS = {"r": "Pearson r", "rp": "Pearson r", "rs": "Spearman ρ", "acc": "Accuracy"}


def reported_values(signals: Signals) -> Iterator[Item]:
    seen = set()
    prose = [item for line in signals.best(COMPARISON) for item in _from_prose(signals, line)]
    tabled = [item for table in find_tables(signals.scan) for item in _from_table(table)]
    for reported, lines in tabled:
        seen.add((reported.statistic, reported.value))
        yield Item(FIELD, reported.encode(), lines)
    # Prose often repeats a table's value, or the abstract the body's.
    for reported, lines in prose:
        if not any(reported.value == value for _, value in seen):
            seen.add((reported.statistic, reported.value))
            yield Item(FIELD, reported.encode(), lines)


Reported = tuple[ReportedValue, tuple[Line, ...]]


def _from_prose(signals: Signals, line: Line) -> Iterator[Reported]:
    judges = _judges(line.mentions)
    both = "people" in line.cues and (
        judges
        or line.cues & {"llm", "judge"}
        or "automatic" in line.tokens
        or "automated" in line.tokens
    )
    if line.kind == "table" or line.role == "related" or not both:
        return
    if signals.own(COMPARISON, line) < _SURE:
        return
    for found in statistic_values(line.text):
        if is_among_people(line.text, found.end):
            continue
        if found.statistic.name in ("F1", "Precision", "Recall"):
            continue
        criteria = [m for m in line.of("criterion") if _is_criterion(m)]
        yield (
            ReportedValue(
                statistic=found.statistic.name,
                value=found.value,
                criterion=_only(criteria),
                judge_model=_only(judges),
                dataset=_only(line.of("dataset")),
                level=_level(line.text),
            ),
            (line,),
        )


def _from_table(table: Table) -> Iterator[Reported]:
    caption = " ".join(line.text for line in table.caption)
    cues = {cue for line in table.caption for cue in line.cues}
    compares = "compare" in cues and (
        "people" in cues or re.search(r"(?i)(?:summary|system|segment|sample|turn)-level", caption)
    )
    if not compares or (AMONG_PEOPLE.search(caption) and "llm" not in cues):
        return
    described = mentions_in(caption)
    for cell in table.cells:
        in_row, in_column = mentions_in(cell.row_label), mentions_in(cell.column_label)
        labels = f"{cell.row_label} {cell.column_label}"
        judge = _judge_of(cell, in_row, in_column, described)
        statistic = _statistic_of(cell, caption)
        if judge is None or statistic is None or _NOT_A_VALUE.search(cell.column_label):
            continue
        value = scaled(statistic, cell.text, percent=table.is_percent(cell))
        if value is None:
            continue
        near = in_column + in_row
        yield (
            ReportedValue(
                statistic=statistic.name,
                value=value,
                criterion=_only([m for m in near if _is_criterion(m)])
                or _only([m for m in described if _is_criterion(m)]),
                judge_model=judge,
                dataset=_only([m for m in near if m.kind == "dataset"])
                or _only([m for m in described if m.kind == "dataset"]),
                level=_level(labels) or _level(caption),
            ),
            (cell.line, table.caption[0]),
        )


def _judge_of(
    cell: Cell, in_row: list[Mention], in_column: list[Mention], described: list[Mention]
) -> str | None:
    """The one judge that the cell is about. A judge against a judge is not what is sought."""
    row, column = _only(_judges(in_row)), _only(_judges(in_column))
    if row and column:
        return None
    if row or column:
        return row or column
    others = [m for m in in_row + in_column if m.kind in ("metric", "model")]
    labelled = any(_is_criterion(m) for m in in_row + in_column)
    if any(not statistics_in(m.spelling) for m in others) or _HUMAN_ROW.search(cell.row_label):
        return None
    return _only(_judges(described)) if labelled and _is_plain_label(cell, in_row) else None


def _is_plain_label(cell: Cell, in_row: list[Mention]) -> bool:
    """The row names a criterion or a statistic, and so no other evaluator."""
    return bool(statistics_in(cell.row_label)) or any(_is_criterion(m) for m in in_row)


def _statistic_of(cell: Cell, caption: str) -> Statistic | None:
    last = re.sub(r"[\W_]", "", cell.column_label.rpartition(" | ")[2]).lower()
    if last in _IN_HEADERS:
        return STATISTICS[_IN_HEADERS[last]]
    for text in (cell.column_label, cell.row_label, caption):
        named = {
            s.name: s
            for s, _ in statistics_in(text)
            if not (s.name == "Agreement" and "consistency" in text.lower() and text is not caption)
        }
        specific = [s for s in named.values() if s.name not in ("Correlation", "Agreement")]
        if named:
            options = specific or list(named.values())
            return options[0] if len(options) == 1 else None
    return None


def _judges(mentions: list[Mention]) -> list[Mention]:
    models = [m for m in mentions if m.entry.group == "llm"]
    return models or [m for m in mentions if m.kind == "metric" and m.entry.name in JUDGED_BY_LLM]


def _is_criterion(mention: Mention) -> bool:
    vague = mention.spelling.islower() and mention.entry.name in (
        "Consistency", "Accuracy", "Preference", "Quality", "Validity", "Similarity",
    )  # fmt: skip
    return mention.kind == "criterion" and not vague


def _only(mentions: list[Mention]) -> str | None:
    spellings = {mention.spelling.lower(): mention.spelling for mention in mentions}
    return next(iter(spellings.values())) if len(spellings) == 1 else None


def _level(text: str) -> Literal["output", "system"] | None:
    system = re.search(r"(?i)\b(?:system|model)[- ]level", text)
    output = re.search(
        r"(?i)\b(?:segment|summary|sample|instance|sentence|turn|example|output)[- ]level", text
    )
    if bool(system) == bool(output):
        return None
    return "system" if system else "output"
