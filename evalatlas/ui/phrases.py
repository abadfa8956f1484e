"""Figures and fields in words, the same on every page."""

from typing import Any

import pandas as pd

from backend.analysis.shares import is_criteria
from backend.annotation.corrected_shares import LEAST_LABELS
from backend.annotation.samples import sample_named
from backend.records.selection import QCET_FIELDS, Papers
from backend.records.view import View
from extraction.schema import LABELS, QUESTION_OF
from extraction.terms.qcet import qcet_labels

FEW_PAPERS = 30


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def label(field: str) -> str:
    return f"{LABELS[QCET_FIELDS[field]]} by QCET" if field in QCET_FIELDS else LABELS[field]


def term(field: str, name: str) -> str:
    if field in QCET_FIELDS and name in qcet_labels():
        return f"{qcet_labels()[name]} ({name})"
    return LABELS[field] if name == field else name  # A yes is named after its question.


def share(yes: int, n: int, low: float, high: float) -> str:
    if not n:
        return "no papers"
    return f"{yes:,} of {n:,} papers, {yes / n:.1%} (95%: {low:.1%}–{high:.1%})"


def share_of(row: Any) -> str:
    return share(row.n_yes, row.n, row.low, row.high)


def ratio(row: Any, prefix: str = "") -> str:
    """A row's LR with all that qualifies it."""

    def get(name: str) -> Any:
        return getattr(row, prefix + name, None)

    if pd.isna(get("lr")):
        return "No LR: there are no papers to compare with."
    q = "q < 0.001" if get("q") < 0.001 else f"q = {get('q'):.3f}"
    q = "too rare for a q" if pd.isna(get("q")) else q
    words = f"LR {_interval(get, 'lr', get('smoothed'))}, G² {get('g2'):.2f}, {q}."
    if pd.notna(get("lr_task")):
        words += f" Task-adjusted {_interval(get, 'lr_task', get('task_smoothed'))}."
    elif get("lr_task") is not None:
        words += " No comparison within a task."
    return words + " Task explains it." * bool(get("task_explains"))


def _interval(get: Any, name: str, smoothed: bool) -> str:
    value, low, high = (get(name + end) for end in ("", "_low", "_high"))
    return f"{value:.2f} (95%: {low:.2f}–{high:.2f}{', a zero count smoothed' * bool(smoothed)})"


def population(*fields: str, among: str = "default") -> str:
    """Completes "the papers that ..." for ``backend.analysis.population``."""
    named = [QCET_FIELDS.get(f, f) for f in fields if is_criteria(f) and among == "default"]
    if named:
        return f"name {' and '.join(LABELS[field].lower() for field in dict.fromkeys(named))}"
    return f"have an answer on {' and '.join(dict.fromkeys(map(_topic, fields)))}"


def _topic(field: str) -> str:
    field = QCET_FIELDS.get(field, field)
    topic = LABELS[QUESTION_OF.get(field, field)]
    return "LLM judges" if topic.startswith("LLM") else topic.lower()


def correction(row: Any) -> str:
    """What a sample's labels make of a row's share, if anything."""
    if pd.isna(getattr(row, "corrected", None)):
        return ""
    interval = f"{row.corrected_low:.1%}–{row.corrected_high:.1%}"
    return f". Corrected by {row.n_labelled:,} labels: {row.corrected:.1%} (95%: {interval})"


def corrections_note(view: View, table: pd.DataFrame) -> str:
    if not len(names := table["sample"].dropna()):
        return ""
    used = (sample_named(view.directory, name) for name in names.unique())
    listed = ", ".join(
        f"“{s.name}”"
        + " (unfinished)" * (s.settled_papers(s.labels(view.questionnaire)) < len(s.papers))
        for s in used
    )
    return (
        " A ring beside a point is its share corrected for the reader's errors by the labels of"
        f" {listed}. A year needs {LEAST_LABELS}."
    )


def cautions(papers: Papers, smallest: int | None = None) -> str:
    """Says so where a view mixes readers or rests on few papers."""
    notes = []
    if len(papers) < FEW_PAPERS:
        notes.append("That is too few papers to rely on.")
    elif smallest is not None and smallest < FEW_PAPERS:
        notes.append(f"Some parts rest on fewer than {FEW_PAPERS} papers.")
    readers = papers.counts("reader").drop("unknown", errors="ignore")
    if len(readers) > 1 or "mixed" in readers:
        listed = ", ".join(f"{name} ({n:,})" for name, n in readers.items())
        notes.append(f"This view mixes readers: {listed}.")
    return " ".join(notes)
