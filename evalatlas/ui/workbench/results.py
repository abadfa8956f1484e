"""A tool's result on the page: notes, downloads, charts and summary."""

from functools import partial
from html import escape
from typing import Any

import pandas as pd
import streamlit as st

from evalatlas import formatting, plots, workbench
from evalatlas.plots import IMAGE_FORMATS
from evalatlas.ui.components import downloads, text
from evalatlas.workbench import Outcome, RubricOutcome, Validation

_TONES = {"yes": "good", "no": "bad"}


def show_outcome(outcome: Outcome, name: str, label: str) -> None:
    _show_notes(outcome)
    downloads.table_buttons(name, label, lambda: outcome.table)
    if isinstance(outcome, RubricOutcome) and outcome.answers is not outcome.table:
        downloads.table_buttons("answers", "Every single answer", lambda: outcome.answers)
    show_parts(outcome.summary)
    _show_charts(outcome)


def show_validation(validation: Validation) -> None:
    """The verdicts and charts come first, and the figures behind them follow."""
    count = len(validation.verdicts)
    with st.container(gap="xsmall"):
        for verdict, part in zip(validation.verdicts["verdict"], validation.summary, strict=False):
            words = f"<b>{escape(part.heading)}.</b> {escape(part.text)}"
            st.html(f'<p class="atlas notice {_TONES.get(verdict, "caution")} verdict">{words}</p>')
    downloads.table_buttons("validation", "Every figure", lambda: validation.table)
    offered = [("LaTeX", "tex", "application/x-tex", validation.latex)]
    downloads.buttons("write-up", "A paragraph and a table for your paper", offered)
    _show_charts(validation)
    text.heading("The figures")
    _show_notes(validation)
    show_parts(validation.summary[count:])


def _show_notes(outcome: Outcome) -> None:
    if outcome.failures:
        count = formatting.count(len(outcome.failures), outcome.what_fails)
        text.notice(f"{count} failed, such as {outcome.failures[0]}.", "bad")
    for note in outcome.notes:
        text.notice(note, "neutral")


def show_parts(parts: list[workbench.Part]) -> None:
    for part in parts:
        with st.container(gap="xsmall"):
            if part.heading:
                text.plain(part.heading[:1].upper() + part.heading[1:], "label")
            if part.text:
                text.note(part.text)
            if part.table is not None:
                text.table(part.table)


def _show_charts(outcome: Outcome) -> None:
    for drawing in plots.of_outcome(outcome):
        text.heading(drawing.title)
        text.note(drawing.caption)
        panels = list(drawing.panels.items())
        for start in range(0, len(panels), drawing.columns):
            places = st.columns(drawing.columns, gap="medium")
            for place, (heading, chart) in zip(places, panels[start:], strict=False):
                with place:
                    if heading:
                        text.plain(heading, "label")
                    st.vega_lite_chart(chart.rows, chart.spec, width="stretch")
        offered: list[downloads.Button] = [
            (suffix.upper(), suffix, mime, partial(drawing.image, suffix))
            for suffix, mime in IMAGE_FORMATS.items()
        ]
        downloads.buttons(f"chart-{drawing.name}", "", offered, drawing.name)


def paged(rows: pd.DataFrame, per_page: int = 10) -> list[dict[str, Any]]:
    """Offers the pages of a long table, and returns the chosen one's rows."""
    pages = max(1, -(-len(rows) // per_page))
    start = per_page * (st.number_input(f"Page, of {pages:,}", 1, pages, width=150) - 1)
    if not len(rows):
        text.note("There are none.")
    return list(rows[start : start + per_page].astype(object).fillna("").to_dict("records"))
