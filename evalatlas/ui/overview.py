"""The Overview page."""

from functools import partial
from typing import Any

import streamlit as st

from evalatlas import Selection, figures, findings
from evalatlas.findings import Finding
from evalatlas.schema import LABELS, METHODS, UNKNOWN
from evalatlas.ui import judges
from evalatlas.ui.charts import shares as charts
from evalatlas.ui.charts.lines import lines
from evalatlas.ui.charts.style import METHOD_COLOURS, colour_of, every_year
from evalatlas.ui.components import captions, downloads, frame, links, text, url_widgets
from evalatlas.ui.components.figure import show_figure
from evalatlas.ui.components.frame import Page

_TILE: dict[str, Any] = {"border": True, "delta_color": "off", "delta_arrow": "off"}
_ABOUT = (
    "Eval Atlas records how NLP papers evaluate generated text (with automatic metrics, LLM judges"
    " or people), and the sentence that shows it. Click any bar or point to list its papers."
)
_FINDING = (
    "This is one of three findings of the study, Yang et al. 2026, whose questions Eval Atlas asks."
    " Here it is computed anew from the selected papers."
)


def show(page: Page) -> None:
    text.plain(_ABOUT, "about")
    if not page.papers:
        _study_offer(page)
    page.require_papers()
    with st.container(key="findings"):
        for column, card in zip(
            st.columns(3, border=True), (_tasks, _metrics, _judges), strict=True
        ):
            with column:
                card(page.papers)
    _totals(page)
    _adoption_by_year(page)
    _study_offer(page)
    _venue_counts(page)
    _provenance(page)


def _card(finding: Finding, method: str, **drawing: Any) -> None:
    about = f"{_FINDING} {method}"
    show_figure(
        finding.figure, title=finding.headline, lead=finding.sentence, method=about, **drawing
    )


def _tasks(papers: Selection) -> None:
    finding = findings.tasks_diverge(papers)
    rows = list(finding.figure.table.itertuples())
    _card(
        finding,
        "Tasks diverge if the 95% intervals of the highest and the lowest share do not overlap.",
        name="finding-tasks",
        drawn={
            "name": [f"{row.share:.0%} {row.task}" for row in rows],
            "length": finding.figure.table["share"],
            "colour": colour_of("uses_llm_judge"),
            "label": [f"With a judge, on {row.task}: {captions.share_of(row)}" for row in rows],
        },
        chart=charts.captioned_bars,
        which="of recent years on the commonest tasks",
    )
    links.show_link(links.to("Trends", view="methods"), "See each task by year")


def _metrics(papers: Selection) -> None:
    finding = findings.old_metrics(papers)
    table = finding.figure.table
    years, colour = every_year(table["year"]), colour_of("metrics")
    _card(
        finding,
        "BLEU (2002) and ROUGE (2004) persist if a quarter or more of the latest papers use one.",
        name="finding-metrics",
        drawn={
            "label": [
                f"BLEU or ROUGE, {r.year}: {captions.share_of(r)}" for r in table.itertuples()
            ]
        },
        chart=partial(charts.columns, years=years, colour=colour, value="share", form=".0%"),
        which="with automatic metrics",
        over_years=True,
    )
    links.show_link(links.to("Trends", view="terms-by-year"), "See each metric by year")


def _judges(papers: Selection) -> None:
    finding = findings.judges_validated(papers)
    _card(
        finding,
        "A judge is validated if its paper compares its verdicts with people's.",
        name="finding-judges",
        **judges.funnel_drawing(finding.figure),
    )
    links.show_link(links.to("Judges"), "See how well they agree")


def _totals(page: Page) -> None:
    read = page.papers.read()
    everyone = page.papers.but(generation_only=False)
    if len(read) < len(everyone.read()):
        tiles(read, "Generation papers read", f"of {len(everyone.read()):,} on any topic")
    else:
        tiles(read, "Papers read", f"{len(read.having('is_nlg')):,} generate text")
    if missing := len(everyone) - len(everyone.read()):
        text.note(
            f"Failed or unread, and in no share: {missing:,}. Run evalatlas status to see why."
        )


def tiles(papers: Selection, label: str, detail: str) -> None:
    """The number of papers, and each method's share of them."""
    first, *columns = st.container(key="tiles").columns(1 + len(METHODS))
    first.metric(label, f"{len(papers):,}", detail, height="stretch", **_TILE)
    found = {row.method: row for row in figures.totals(papers).itertuples()}
    for column, method in zip(columns, METHODS, strict=True):
        if row := found.get(method):
            interval = f"{100 * row.low:.0f}–{row.high:.0%}"
            column.metric(
                LABELS[method],
                f"{row.share:.0%} :gray[:small[({interval})]]",
                f"{row.n_yes:,} of {row.n:,}",
                help="The brackets give the range in which the share probably lies (95%).",
                **_TILE,
            )
        else:
            column.metric(LABELS[method], "–", "no answers", **_TILE)


def _adoption_by_year(page: Page) -> None:
    is_mixed = bool(figures.uneven_collections(page.papers))
    is_apart = is_mixed and url_widgets.is_on("apart")
    figure = (figures.adoption_by_collection if is_apart else figures.adoption)(page.papers)
    table = figure.table
    years, names = table["year"].astype("string").fillna(UNKNOWN), table["method"].map(LABELS)
    places = " in " + table["collection"] if is_apart else ""
    show_figure(
        figure,
        name="adoption",
        title="How papers evaluate, by year",
        drawn={
            **({"panel": table["collection"]} if is_apart else {}),
            "year": years,
            "series": names,
            "label": [
                f"{subject}: {captions.share_of(row)}{captions.correction(row)}"
                for subject, row in zip(
                    names + places + ", " + years, table.itertuples(), strict=True
                )
            ],
        },
        chart=partial(
            lines,
            years=every_year(years),
            colours={LABELS[method]: colour for method, colour in METHOD_COLOURS.items()},
            height=340,
        ),
        which="that were read" if page.filters.generation_only else "on any topic that were read",
        reading=captions.corrections_note(page.atlas, table),
        method=captions.PALE_BARS,
        columns=2 if is_apart else 1,
        over_years=not is_apart,
    )
    if is_mixed:
        url_widgets.switch("One chart per collection", "apart")


def _study_offer(page: Page) -> None:
    if frame.STUDY not in page.atlas.collections and not page.read_only:
        frame.offer_study(page.atlas)


def _venue_counts(page: Page) -> None:
    st.subheader("Papers by venue and year", anchor=False)
    counts = figures.venues(page.papers)
    text.table(counts.rename(columns={"venue": "Venue"}), "venues", wraps=False)
    text.note("Where the mix of venues changes from year to year, so can the shares above.")
    downloads.table_buttons("venues", "This table", lambda: counts)


def _provenance(page: Page) -> None:
    present = set(page.papers.commonest("collections"))
    collections = page.atlas.collections.values()
    chosen = present.intersection(page.filters.collection or present)
    described = [c for c in collections if c.description and c.name in chosen]
    if described:
        st.subheader("Where these papers come from", anchor=False)
    for collection in described:
        text.plain(collection.name, "label")
        text.plain(collection.description)
    for collection in collections:
        if collection.fictional and collection.name not in present:
            address = links.address("Papers", {"collection": collection.name})
            links.show_link(address, "See quotes in the fictional example papers")
