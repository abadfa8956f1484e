"""The paper's title, metadata and links, and fetching its text."""

import subprocess
import sys
from html import escape

import streamlit as st

from backend.sources.anthology import page_url
from backend.sources.values import UNKNOWN
from evalatlas.paths import child_environment
from evalatlas.ui import actions, text
from evalatlas.ui.paper import editing
from evalatlas.ui.paper.state import Paper

_FETCH_TIMEOUT = 600


def show(paper: Paper) -> None:
    record = paper.record
    st.html(f'<h1 class="atlas">{escape(record["title"] or paper.id)}</h1>')
    facts = [
        paper.id,
        record["venue"] or f"venue {UNKNOWN}",
        str(record["year"] or f"year {UNKNOWN}"),
        f"in {', '.join(record['collections'])}",
        record["status"] + (f" by {record['reader']}" if record["reader"] else ""),
    ]
    text.note(" · ".join(facts))
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        if record["anthology_id"]:
            st.link_button(
                "ACL Anthology",
                page_url(record["anthology_id"]),
                icon=":material/open_in_new:",
                type="tertiary",
            )
        for field in ("title", "venue", "year"):
            editing.editor(paper, field, f"Correct {field}")
    actions.show_outcome()
    collections = paper.page.view.collections
    if all(collections[name].fictional for name in record["collections"]):
        st.info("This paper is fictional. It and its results were made up as an example.")
    for failure in paper.page.view.failures:
        if failure["paper_id"] == paper.id:
            text.notice(
                f"Failed ({failure['source'] or failure['reader']}): {failure['reason']}", "bad"
            )
    if not record["text_hash"] and record["anthology_id"]:
        offer_fetch(paper)


def offer_fetch(paper: Paper) -> None:
    with st.container(border=True):
        st.markdown("The store does not have this paper's text, so it has no quotes from it.")
        if paper.page.read_only or not st.button(
            "Fetch the paper and show its evidence", type="primary", icon=":material/download:"
        ):
            return
        with st.spinner("Downloading from the ACL Anthology and reading"):
            problem = _fetch(paper)
        if problem:
            text.notice(problem, "bad")
        else:
            st.rerun()


def _fetch(paper: Paper) -> str | None:
    """Runs the command in a process of its own, since PDFium is not safe in a server's threads."""
    command = [
        *(sys.executable, "-P", "-m", "evalatlas", "extract"),
        f"--store={paper.page.view.directory}",
        f"--collection={paper.record['collections'][0]}",
        paper.record["anthology_id"],
    ]
    try:
        result = subprocess.run(
            command,
            capture_output=True,
            text=True,
            timeout=_FETCH_TIMEOUT,
            env=child_environment(),
        )
    except subprocess.TimeoutExpired:
        return "The download took too long. Try again later."
    lines = result.stderr.splitlines()
    reasons = [line for line in lines if line.startswith(("Failed", "Error"))] or lines[-1:]
    return " ".join(reasons) if result.returncode else None
