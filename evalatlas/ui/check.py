"""The report on an uploaded paper."""

from html import escape
from pathlib import PurePath

import streamlit as st

from backend.checks import report
from backend.checks.findings import Finding
from backend.checks.report import CAUTION, WRITERS, Report
from backend.pipeline.tasks import File, load_file
from evalatlas import checkup
from evalatlas.shipped import EXAMPLE_DRAFT
from evalatlas.ui import downloads, linked, sidebar, text, uploads
from evalatlas.ui.datasheet import shelving
from evalatlas.ui.frame import Page
from evalatlas.ui.paper import quoting
from extraction.schema import LABELS, YES

_FILES = {
    "text": ("Text", "txt", "text/plain"),
    "markdown": ("Markdown", "md", "text/markdown"),
    "json": ("JSON", "json", "application/json"),
}


def show(page: Page) -> None:
    text.note("Upload a paper or draft, with or without line numbers. It is read, and not stored.")
    upload = uploads.paper_picker("Paper", "draft", label_visibility="collapsed")
    if not upload and not linked.switch("Try a fictional example", "example"):
        return
    with text.stopping_on_errors():
        file = File(upload.name, upload.getvalue()) if upload else load_file(EXAMPLE_DRAFT)
        report = checkup.report(uploads.draft_of(file), page.view, page.filters)
    text.plain(report.title, "heading")
    text.notice(f"{report.verdict} {CAUTION}", "neutral")
    findings, figures = st.columns([5, 6], gap="medium")
    with findings:
        for heading, found in (("Flags", report.flags), ("Found", report.found)):
            if found:
                st.subheader(heading, anchor=False)
            for finding in found:
                _finding(finding)
    with figures:
        _measures(report)
    _taking_away(page, report)


def _finding(finding: Finding) -> None:
    with st.container(border=finding.is_flag, gap="xsmall"):
        text.plain(finding.title, "label")
        for line, style in zip(report.explanation(finding), ("", "note"), strict=False):
            text.plain(line, style)
        st.html(quoting.block(map(quoting.alone, finding.evidence)))


def _measures(report: Report) -> None:
    if measured := report.measured():
        st.subheader("What it measures", anchor=False)
        st.html(
            quoting.block(
                f'<div><span class="note">{escape(LABELS[field])}</span> '
                f"{''.join(map(quoting.chip, values))}</div>"
                for field, values in measured.items()
            )
        )
    st.subheader("What other papers do", anchor=False)
    text.note(report.comparison_note)
    if report.peers.papers:
        text.table(report.comparison(), "peers")


def _taking_away(page: Page, report: Report) -> None:
    name = PurePath(report.draft.file).stem
    files = [(*about, WRITERS[kind](report)) for kind, about in _FILES.items()]
    downloads.buttons("check", "The report", files, f"{name}-check")
    has_people = report.draft.reading.answer("uses_human_eval").value == YES
    if has_people and st.button(
        "Start its datasheet", help="The sheet is saved, with the quotes that it needs."
    ):
        with text.stopping_on_errors():
            sheet = shelving.prefilled(shelving.shelf(page), report.draft)
        st.switch_page(sidebar.DATASHEET, query_params={"sheet": sheet})
