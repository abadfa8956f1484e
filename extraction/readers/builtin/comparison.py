"""Reported values of agreement between a judge and people, from prose and tables.

Precision comes first: a number is taken only when its statistic and both parties are plain.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from extraction.agreement import STATISTICS, ReportedValue, Statistic
from extraction.documents.table import Cell
from extraction.evidence.candidates import JUDGED_BY_LLM
from extraction.evidence.mentions import Mention, mentions_in
from extraction.evidence.numbers import scaled, statistic_values, statistics_in
from extraction.evidence.parties import AMONG_PEOPLE, is_among_people
from extraction.evidence.scan import Line
from extraction.evidence.tables import Result, ResultTable, find_tables
from extraction.readers.builtin.experiments import Item
from extraction.readers.builtin.signals import COMPARISON, Signals

FIELD = "judge_agreement"
_SURE = 0.2
_HUMAN_ROW = re.compile(r"(?i)human|annotator|expert|crowd|worker|\bIAA\b")
_NOT_A_VALUE = re.compile(
    r"(?i)\bp[- ]?val|\bp\b ?[<=]|^p$|\bstd|\bcost|\btime|#|size|\bn\b|Δ|∆|\bIAA\b|inter-|win"
    r"|\(\d ?[-–] ?\d+\)"
)
_VAGUE = ("Correlation", "Agreement")
_NOUN = re.compile(r"(?i)(?:ness|ity|cy|ce|ety)$")
_A_JUDGE = re.compile(r"(?i)\bLLMs?\b(?![- ]?generated)|\bjudge\b|\bAI\b")
_AUTOMATIC = re.compile(r"(?i)automat(?:ic|ed) ")
_NEARBY = 4
_COMPARES = re.compile(
    r"(?i)(?:correlat|agreement|consisten|align|kappa|kendall|spearman|pearson).*(?:human|annotator|expert|manual)"
    r"|(?:human|annotator|expert).*(?:correlat|agreement|kappa)|level .*correlat"
)
_IN_HEADERS = {"r": "Pearson r", "rp": "Pearson r", "rs": "Spearman ρ", "acc": "Accuracy"}


def reported_values(signals: Signals) -> Iterator[Item]:
    seen = set()
    prose = [item for line in signals.best(COMPARISON) for item in _from_prose(signals, line)]
    tabled = [item for table in find_tables(signals.scan) for item in _from_table(table)]
    for reported, cell, caption in tabled:
        seen.add((reported.statistic, reported.value))
        yield Item(FIELD, reported.encode(), (caption,), cell)
    # Prose often repeats a table's value, or the abstract the body's.
    for reported, lines in prose:
        if not any(reported.value == value for _, value in seen):
            seen.add((reported.statistic, reported.value))
            yield Item(FIELD, reported.encode(), lines)


Reported = tuple[ReportedValue, tuple[Line, ...]]


def _from_prose(signals: Signals, line: Line) -> Iterator[Reported]:
    judges, cues = _judges(line.mentions), line.cues
    if line.kind == "table" or line.role == "related" or signals.own(COMPARISON, line) < _SURE:
        return
    other_metric = any(not statistics_in(m.spelling) and m not in judges for m in line.of("metric"))
    others_work = "citation" in cues and "we" not in cues
    before = signals.scan.lines[max(0, line.number - _NEARBY) : line.number]
    # "Automatic" stands for a judge only where one was just spoken of.
    implied = _AUTOMATIC.search(line.text) and any("llm" in x.cues for x in before)
    has_judge = judges or implied or _A_JUDGE.search(line.text)
    if "people" not in cues or others_work or other_metric or not has_judge:
        return
    values = [v for v in statistic_values(line.text) if not is_among_people(line.text, v.end)]
    names = {value.statistic.name for value in values}
    # Beside an agreement, an accuracy is that of a system under test.
    unwanted = {"Precision", "Recall"} | ({"Accuracy"} if len(names) > 1 else set())
    criteria = [m for m in line.mentions if _is_criterion(m) and _NOUN.search(m.spelling)]
    for found in (value for value in values if value.statistic.name not in unwanted):
        yield (
            ReportedValue(
                statistic=found.statistic.name,
                value=found.value,
                criterion=_only(criteria) if len(values) == 1 else None,
                judge_model=_only(judges),
                dataset=_only(line.of("dataset")),
                level=_level(line.text),
            ),
            (line,),
        )


def _from_table(table: ResultTable) -> Iterator[tuple[ReportedValue, Cell, Line]]:
    """Only the caption's first sentence says what the table is; the rest comments on it."""
    opening = table.caption[0]
    if not _COMPARES.search(opening.text) or (
        AMONG_PEOPLE.search(opening.text) and "llm" not in opening.cues
    ):
        return
    headers = {result.column_label for result in table.results}
    if any(re.search(r"\bT\b", header) and statistics_in(header) for header in headers):
        return  # A misread τ: headers have run together, and may stand over the wrong columns.
    for result in table.results:
        in_row, in_column = mentions_in(result.row_label), mentions_in(result.column_label)
        judge = _judge_of(result, in_row, in_column, table)
        statistic = _statistic_of(result, table)
        if judge is None or statistic is None or _NOT_A_VALUE.search(result.column_label):
            continue
        if (
            re.search(r"\d\.\d+ \d", result.row_label)
            or (value := _value_of(result, statistic, table)) is None
        ):
            continue
        places = (in_column + in_row, opening.mentions)
        yield (
            ReportedValue(
                statistic=statistic.name,
                value=value,
                criterion=_first(places, _is_criterion),
                judge_model=judge,
                dataset=_first(places, lambda mention: mention.kind == "dataset"),
                level=_level(f"{result.row_label} {result.column_label}") or _level(opening.text),
            ),
            result.cell,
            opening,
        )


def _value_of(result: Result, statistic: Statistic, table: ResultTable) -> float | None:
    """None unless the whole column is on one scale, and that suits the statistic."""
    column = table.column_of(result)
    large = [abs(number) > 1 for number in column]
    percent = result.percent or 2 * sum(large) > len(column)
    if any(scaled(statistic, str(number), percent) is None for number in column):
        return None
    is_large = abs(float(result.number.replace("−", "-"))) > 1
    return (
        scaled(statistic, result.number, percent) if result.percent or is_large == percent else None
    )


def _judge_of(
    result: Result, in_row: list[Mention], in_column: list[Mention], table: ResultTable
) -> str | None:
    """The one judge that the cell is about. A judge against a judge is not what is sought."""
    labelled, described = _judges(in_row + in_column), _judges(table.caption[0].mentions)
    if labelled:
        # Where the caption names the judge, other models in the table are the ones judged.
        families = {mention.entry.name for mention in described if mention.kind == "model"}
        listed = {
            m.entry.name for row in table.rows for m in row.mentions if m.entry.group == "llm"
        }
        judged = families and labelled[0].kind == "model" and not listed <= families
        return None if judged else _only(labelled)
    others = [m for m in in_row + in_column if m.kind in ("metric", "model")]
    if any(not statistics_in(m.spelling) for m in others) or _HUMAN_ROW.search(result.row_label):
        return None
    if any(AMONG_PEOPLE.search(line.text) for line in table.caption):
        return None
    # The row names a criterion or a statistic, and so no other evaluator.
    is_plain = statistics_in(result.row_label) or any(map(_is_criterion, in_row))
    return _only(described) if is_plain else None


def _statistic_of(result: Result, table: ResultTable) -> Statistic | None:
    last = re.sub(r"[\W_]", "", result.column_label.rpartition(" | ")[2]).lower()
    if last in _IN_HEADERS:
        return STATISTICS[_IN_HEADERS[last]]
    described = {s.name: s for line in table.caption for s, _ in statistics_in(line.text)}
    for text in (result.column_label, result.row_label, table.caption[0].text):
        if named := {s.name: s for s, _ in statistics_in(text)}:
            options = [s for name, s in named.items() if name not in _VAGUE] or list(named.values())
            if options[0].name == "Correlation":  # A later sentence may say which.
                specific = [s for name, s in described.items() if name not in _VAGUE]
                options = [s for s in specific if s.family == "correlation"] or specific or options
            # F1 heads many a column that the caption does not speak of.
            is_meant = options[0].family != "share" or options[0].name in described
            return options[0] if len(options) == 1 and is_meant else None
    return None


def _first(places: Iterable[list[Mention]], wanted: Callable[[Mention], bool]) -> str | None:
    return next(filter(None, (_only([m for m in place if wanted(m)]) for place in places)), None)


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
