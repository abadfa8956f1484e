"""The Terms page: spellings and counts, and the edits that apply to every record."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from backend.records import corrections
from backend.store.log import Operation
from evalatlas.formatting import term_edit
from evalatlas.ui import actions, controls, linked, phrases, queries, text
from evalatlas.ui.downloads import downloads
from evalatlas.ui.frame import Page
from evalatlas.ui.paper import history
from extraction.schema import LABELS

_SHOWN, _SUGGESTED = 2000, 15


@dataclass(frozen=True)
class Field:
    page: Page
    name: str

    @property
    def version(self) -> str | None:
        """The last edit of these terms when the page was drawn."""
        return next(
            (entry.id for entry in reversed(corrections.edits_of(self.page.view, self.name))), None
        )

    @property
    def spellings(self) -> pd.DataFrame:
        return self.page.view.spellings(self.page.filters, self.name).counts(self.page.papers)

    def edit(self, op: Operation, sources: Sequence[str], target: str) -> str:
        entry = corrections.edit_terms(
            self.page.view, op, self.name, sources, target, who=actions.who(), follows=self.version
        )
        return f"{term_edit(entry)} Every chart and export now uses it."


def show(page: Page) -> None:
    actions.show_outcome()
    with controls.row():
        name = controls.field(
            "Terms", "field", corrections.term_fields(page.view.questionnaire), "metrics"
        )
        view = controls.segments("View", "view", VIEWS, label_visibility="collapsed")
    related = ", ".join(
        LABELS[f].lower() for f in corrections.related_fields(name, page.view.questionnaire)
    )
    text.note(f"An edit holds for all papers' {related}, now and later, and can be undone.")
    view(Field(page, name))


def _all_terms(field: Field) -> None:
    counts, spellings = field.page.papers.counts(field.name), field.spellings
    words = linked.words("Find a term or spelling", "term")
    if words:
        hits = [
            spellings[c].str.contains(words.strip(), case=False, regex=False)
            for c in ("term", "spelling")
        ]
        counts = counts[counts.index.isin(spellings["term"][hits[0] | hits[1]])]
    shown = spellings[spellings["term"].isin(counts.index[:_SHOWN])]
    listed: dict[str, list[str]] = {}
    for term, spelling, n in zip(
        *(shown[c].tolist() for c in ("term", "spelling", "n")), strict=True
    ):
        listed.setdefault(term, []).append(f"{spelling} ({n:,})")
    table = counts[:_SHOWN].rename("Papers").rename_axis("Term").reset_index()
    table["Spellings"] = table["Term"].map(lambda term: "; ".join(listed[term]))
    st.dataframe(
        table,
        hide_index=True,
        height=min(35 * len(table) + 38, 353),
        column_config={"Spellings": st.column_config.TextColumn(width=560)},
    )
    downloads(
        "spellings",
        f"{phrases.count(len(counts), 'term')} in the selected papers",
        lambda: spellings,
    )
    if not field.page.read_only:
        left, right = st.columns(2, gap="medium")
        with left:
            _form(field, "merge", "Merge or rename", "Terms", list(table["Term"]))
        with right:
            several = shown[shown.duplicated("term", keep=False)].sort_values("n", ascending=False)
            _form(
                field,
                "split",
                "Split off",
                "Spellings",
                list(several["spelling"].unique()[:_SHOWN]),
            )


def _form(field: Field, op: Operation, title: str, label: str, options: list[str]) -> None:
    key = f"{op}-{field.name}-{field.version}"

    def save() -> str:
        sources, target = st.session_state[f"{key}-from"], st.session_state[f"{key}-to"]
        return field.edit(op, sources, target or next(iter(sources), ""))

    with st.container(key=f"form-{op}"), st.form(key):
        st.multiselect(label, options, key=f"{key}-from", select_all=False)
        st.text_input("Name", key=f"{key}-to", placeholder="Default: the first one chosen")
        st.form_submit_button(title, on_click=actions.attempt, args=(save,))


def _suggestions(field: Field) -> None:
    table = queries.near_duplicates(field.page.view, field.page.reader, field.name)
    text.plain(
        f"{phrases.count(len(table), 'pair')} of terms that look alike in the whole store, the"
        " commonest first."
    )
    for number, row in enumerate(table.head(_SUGGESTED).itertuples()):
        words, buttons = st.columns([3, 2], vertical_alignment="center")
        with words:
            text.plain(f"{row.term} ({row.n:,}) → {row.like} ({row.n_like:,})")
        choices: dict[Operation, str] = (
            {} if field.page.read_only else {"merge": "Merge", "distinct": "Keep apart"}
        )
        with buttons, st.container(horizontal=True):
            for op, label in choices.items():
                edit = partial(field.edit, op, [row.term], row.like)
                st.button(
                    label, f"{op}-{number}-{field.version}", on_click=actions.attempt, args=(edit,)
                )
    downloads("near-duplicates", "All of them", lambda: table)


def _history(field: Field) -> None:
    log = corrections.edits_of(field.page.view, field.name)
    if not log:
        text.plain("Nobody has edited these terms.")
    history.entries(field.page, log)


VIEWS: dict[str, Callable[[Field], None]] = {
    "All terms": _all_terms,
    "Near-duplicates": _suggestions,
    "History": _history,
}
