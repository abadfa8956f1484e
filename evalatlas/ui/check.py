"""The Check a paper page."""

from html import escape
from pathlib import Path, PurePath

import streamlit as st

import evalatlas
from evalatlas import File, Report, quote_html
from evalatlas.reading import Finding
from evalatlas.schema import LABELS, YES
from evalatlas.shipped import EXAMPLE_DRAFT
from evalatlas.ui import datasheet
from evalatlas.ui.components import controls, downloads, links, text, url_widgets
from evalatlas.ui.components.frame import Page

_LAST_REPORT = "last report"
_FILES = {
    "text": ("Text", "txt", "text/plain"),
    "markdown": ("Markdown", "md", "text/markdown"),
    "json": ("JSON", "json", "application/json"),
}


def show(page: Page) -> None:
    text.note("Upload a paper or draft, with or without line numbers. It is read, and not stored.")
    upload = controls.paper_picker("Paper", "draft", label_visibility="collapsed")
    if not upload and not url_widgets.switch("Try a fictional example", "example"):
        return
    with text.stopping_on_errors():
        report = _report(page, controls.file_of(upload) if upload else EXAMPLE_DRAFT)
    text.plain(report.title, "heading")
    text.notice(f"{report.verdict} {report.caution}", "neutral")
    findings, measures = st.columns([5, 6], gap="medium")
    with findings:
        for heading, found in (("Flags", report.flags), ("Found", report.found)):
            if found:
                st.subheader(heading, anchor=False)
            for finding in found:
                _finding(finding)
    with measures:
        _measures(report)
    _downloads(page, report)


def _report(page: Page, file: File | Path) -> Report:
    """The file's report. It is kept for this visitor alone, since a draft may be confidential."""
    key = (file, page.atlas.revision)
    if st.session_state.get(_LAST_REPORT, (None,))[0] != key:
        with st.spinner("Reading the paper…"):
            st.session_state[_LAST_REPORT] = key, evalatlas.check(file, page.papers)
    report: Report = st.session_state[_LAST_REPORT][1]
    return report


def _finding(finding: Finding) -> None:
    with st.container(border=finding.is_flag, gap="xsmall"):
        text.plain(finding.title, "label")
        for line, style in zip(Report.explanation(finding), ("", "note"), strict=False):
            text.plain(line, style)
        st.html(quote_html.block(map(quote_html.alone, finding.evidence)))


def _measures(report: Report) -> None:
    if measured := report.measured():
        st.subheader("What it measures", anchor=False)
        st.html(
            quote_html.block(
                f'<div><span class="note">{escape(LABELS[field])}</span> '
                f"{''.join(map(quote_html.chip, values))}</div>"
                for field, values in measured.items()
            )
        )
    st.subheader("What other papers do", anchor=False)
    text.note(report.comparison_note)
    if report.peers.papers:
        text.table(report.comparison(), "peers")


def _downloads(page: Page, report: Report) -> None:
    name = PurePath(report.draft.file).stem
    offered = [(*about, report.render(kind)) for kind, about in _FILES.items()]
    downloads.buttons("check", "The report", offered, f"{name}-check")
    has_people = report.draft.reading.answer("uses_human_eval").value == YES
    if has_people and st.button(
        "Start its datasheet", help="The sheet is saved, with the quotes that it needs."
    ):
        with text.stopping_on_errors():
            sheet = datasheet.add_sheet(page, report.title, evalatlas.datasheets.new(report))
        st.switch_page("pages/Datasheet.py", query_params={**links.filters(), "sheet": sheet})
