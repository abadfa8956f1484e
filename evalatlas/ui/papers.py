"""The Papers page."""

from functools import partial

import streamlit as st

from evalatlas.schema import LABELS, METHODS, NO, UNKNOWN, YES
from evalatlas.ui.components import actions, captions, downloads, figure, text
from evalatlas.ui.components.frame import Page

_PAGE_SIZE = 2000
_SHORT = dict(zip(METHODS, ("Metrics", "Judge", "Human"), strict=True))
_LISTS = ("tasks", "metrics", "judge_models", "human_criteria")
_MORE = {
    "evidence": "Evidence quotes",
    "judge-agreement": "Judge-human agreement",
    "stated-pairs": "Stated metric-criterion pairs",
    "terms": "Terms and spellings",
    "corrections": "Corrections",
}


def show(page: Page) -> None:
    _table(page)
    _more_tables(page)


def _table(page: Page) -> None:
    total = len(page.papers)
    text.note(f"{captions.count(total, 'paper')}. Click one to see its evidence.")
    start = figure.paged(total, _PAGE_SIZE, "papers")
    papers = page.papers[start : start + _PAGE_SIZE].records()
    rows = papers[
        ["title", "venue", "year", *METHODS, *_LISTS, "status", "reader", "paper_id"]
    ].assign(
        title=papers["title"].fillna(papers["paper_id"]),
        venue=papers["venue"].fillna(UNKNOWN),
        year=papers["year"].astype("string").fillna(UNKNOWN),
        **{name: papers[name].tolist() for name in _LISTS},
        **{method: papers[method].map({True: YES, False: NO}) for method in METHODS},
    )
    config = st.column_config
    event = st.dataframe(
        rows,
        hide_index=True,
        height=min(35 * len(rows) + 38, 493),
        placeholder="–",
        on_select="rerun",
        selection_mode="single-cell",
        # A selection is a position, so it must not outlive the rows that it was made in.
        key=f"papers-{actions.stable_key(rows['paper_id'].tolist())}",
        column_config={
            "title": config.TextColumn("Title", width=390),
            "venue": config.TextColumn("Venue", width=72),
            "year": config.TextColumn("Year", width=68),
            **{
                name: config.TextColumn(label, width=62, help=LABELS[name])
                for name, label in _SHORT.items()
            },
            **{name: config.ListColumn(LABELS[name], width=220) for name in _LISTS},
            "status": "Status",
            "reader": "Reader",
            "paper_id": "Id",
        },
    )
    for row, _ in event.selection.cells:
        page.open_paper(rows["paper_id"].iloc[row])
    downloads.table_buttons(
        "papers",
        "These papers, with every field",
        page.papers.table,
        page.papers,
    )


def _more_tables(page: Page) -> None:
    with st.expander("More tables for these papers"):
        for name, label in _MORE.items():
            downloads.table_buttons(name, label, partial(page.papers.table, name))
