"""A heatmap of associations, for the Associations page and the task guide."""

from functools import partial

import pandas as pd
import streamlit as st

from evalatlas import figures
from evalatlas.schema import field_label, term_label
from evalatlas.ui.charts.grids import heatmap
from evalatlas.ui.components import captions, downloads, text
from evalatlas.ui.components.figure import empty, show_figure

CO_USE = (
    "The likelihood ratio (LR) says how many times likelier a column's term is in papers with the"
    " row's term than in those without. It means co-use, not that a metric measures a criterion."
)
_KEY = (
    "Similar rows and columns are placed side by side. A faint cell may be chance"
    " (q ≥ 0.05). 0 means no paper, and a blank that none on that side has the term."
)
_TASK_KEY = (
    "In a dashed cell task explains the link: at least half of the log LR goes when only papers on"
    " the same tasks are compared."
)
_HEADINGS = {
    "side": "Side", "row": "Row", "column": "Column", "n_both": "Both", "n_a": "With row",
    "n_b": "With column", "n": "Papers", "lr": "LR", "lr_task": "Task-adjusted LR",
    "task_explains": "Task explains", "lr_low": "LR from", "lr_high": "LR to", "g2": "G²", "q": "q",
    "lr_task_low": "Adjusted from", "lr_task_high": "Adjusted to", "smoothed": "Zero smoothed",
}  # fmt: skip


def show_heatmap(figure: figures.Heatmap, name: str, title: str, adjusted: bool = False) -> None:
    sides, cells = figure.sides, figure.table
    groups = {
        heading: f"that {captions.population(figure.field, side.field, among=figure.among)}"
        for heading, side in sides.items()
    }
    counted = "; ".join(
        f"{len(sides[heading].papers):,} {words}" for heading, words in groups.items()
    )
    which = f"({counted})" if len(sides) > 1 else "".join(groups.values())
    if cells.empty:
        st.subheader(title, anchor=False)
        least = min(side.min_papers for side in sides.values())
        empty(f"{which}, with terms in {least:,} or more of them")
        return
    tested = " and ".join(
        f"{len(side.pairs):,} pairs of terms in {side.min_papers:,} or more papers{_of(heading)}"
        for heading, side in sides.items()
    )
    column_fields = [side.field for side in sides.values()]
    is_adjustable = "tasks" not in (figure.field, *column_fields)
    row_name, column_name = partial(term_label, figure.field), partial(term_label, column_fields[0])
    named = cells.assign(row=cells["a"].map(row_name), column=cells["b"].map(column_name))
    labels = [
        f"{r.row} with {r.column}{_of(r.side)}: {captions.count(r.n_both, 'paper')}."
        f" Of {r.n:,} counted, {r.n_a:,} have the first and {r.n_b:,} the second."
        f" {captions.ratio(r)}"
        for r in named.itertuples()
    ]
    show_figure(
        figure,
        name=name,
        title=title,
        drawn={"row": named["row"], "column": named["column"], "label": labels},
        chart=partial(
            heatmap,
            rows=[*map(row_name, figure.row_order)],
            columns=[*map(column_name, figure.column_order)],
            adjusted=adjusted,
        ),
        which=which,
        reading=captions.sentences(_KEY, is_adjustable and _TASK_KEY, f"q is over {tested}."),
    )
    _table(named, len(sides) > 1, is_adjustable)
    with st.expander("Every pair, for download"):
        for side in sides.values():
            downloads.table_buttons(
                f"associations-{side.field}", field_label(side.field), side.pairs.copy
            )


def _of(heading: str) -> str:
    return f" ({heading})" if heading else ""


def _table(cells: pd.DataFrame, has_sides: bool, is_adjustable: bool) -> None:
    beside = ", with the task-adjusted LR beside the pooled one" if is_adjustable else ""
    text.plain(f"The same cells, strongest evidence first{beside}", "label")
    config = {
        name: st.column_config.NumberColumn(heading, format="%.3f" if name == "q" else "%.2f")
        if cells[name].dtype == float
        else heading
        for name, heading in _HEADINGS.items()
    }
    rows = cells.sort_values("g2", ascending=False)[
        [n for n in list(_HEADINGS)[not has_sides :] if is_adjustable or "task" not in n]
    ]
    st.dataframe(
        rows,
        hide_index=True,
        height=min(35 * len(rows) + 38, 283),
        column_config=config,
        placeholder="–",
    )
