"""The form that starts a run."""

import re
from dataclasses import replace
from datetime import date

import streamlit as st

from backend.pipeline.background import Background
from backend.pipeline.job import Job
from backend.pipeline.tasks import File
from backend.records.catalogue import DEFAULT_COLLECTION, Collection
from backend.records.filters import Filters
from backend.sources.files import ANTHOLOGY, is_in_anthology
from backend.sources.values import collection_name
from evalatlas.ui import controls, text, uploads
from evalatlas.ui.frame import Page
from evalatlas.ui.models import offered_models
from extraction.errors import UsageError

_FILES, _VOLUMES, _CONFERENCES = "Upload files", "Name volumes", "Whole conferences"
_VENUES = ("ACL", "EMNLP", "NAACL", "INLG", "EACL", "AACL", "COLING", "TACL")
_BUILTIN, _MODELS = "The builtin reader", "Ollama models"
_STARTS = "runs started"


def show(page: Page, is_running: bool) -> None:
    if page.read_only:
        text.notice("This dashboard is read-only, so it starts no runs.", "neutral")
        return
    st.subheader("A new run", anchor=False)
    kinds = {kind: kind for kind in (_FILES, _VOLUMES, _CONFERENCES)}
    kind = controls.segments("Papers", "source", kinds, label_visibility="collapsed")
    files, job, subject = [], Job(), ""
    if kind == _FILES:
        key = f"papers-{st.session_state.get(_STARTS, 0)}"  # A new key empties the picker.
        files = uploads.paper_picker("Papers", key, accept_multiple_files=True)
        subject = files[0].name if len(files) == 1 else f"{len(files):,} files"
    elif kind == _VOLUMES:
        subject = st.text_input(
            "ACL Anthology volumes, papers or their links",
            placeholder="2024.inlg-main 2023.acl-long.25",
            max_chars=5000,
        )
        job = Job(sources=tuple(re.findall(r"[^\s,;]+", subject)))
    else:
        job, subject = _conferences()
    with controls.row():
        collection = st.text_input("Collection", DEFAULT_COLLECTION, max_chars=100, width=260)
        limit = st.number_input(
            "Only a random sample of", 1, None, None, placeholder="All", width=200
        )
    readers = _readers(replace(job, limit=limit))
    if (
        not st.button("Start", type="primary", disabled=is_running or readers is None)
        or not readers
    ):
        return
    with text.stopping_on_errors():
        if not files and not job.sources:
            raise UsageError("choose the papers first")
        if kind == _VOLUMES and (wrong := [s for s in job.sources if not is_in_anthology(s)]):
            raise UsageError(f"“{wrong[0]}” is not an ACL Anthology volume or paper")
        Background(page.view.directory).start(
            replace(readers, destination=Collection(collection_name(collection))),
            [File(file.name, file.getvalue()) for file in files],
            subject,
        )
    st.session_state[_STARTS] = st.session_state.get(_STARTS, 0) + 1
    st.rerun()


def _conferences() -> tuple[Job, str]:
    this_year = date.today().year
    with controls.row():
        venues = st.multiselect("Venues", _VENUES, accept_new_options=True, select_all=False)
        first = st.number_input("From", 1965, this_year + 1, 2020, width=150)
        last = st.number_input("To", 1965, this_year + 1, this_year, width=150)
    with controls.row():
        short, findings = st.checkbox("Short papers too"), st.checkbox("Findings too")
    text.note("One paper a second is downloaded, so a large conference takes about 20 minutes.")
    first, last = sorted((first, last))
    filters = Filters.of(venue=venues, year=f"{first}-{last}")
    job = Job((ANTHOLOGY,) if venues else (), filters=filters, short=short, findings=findings)
    return job, f"{', '.join(venues)} {first}" + f"–{last}" * (last > first)


def _readers(job: Job) -> Job | None:
    """None until the choice is complete. Ollama is not contacted unless it is chosen."""
    if st.radio("Read with", (_BUILTIN, _MODELS), horizontal=True) == _BUILTIN:
        return job
    if (installed := offered_models()) is None:
        return None
    with controls.row():
        models = st.multiselect("Models", installed, select_all=False, help="Several vote.")
        verifier = st.selectbox("Verifier", installed, None, placeholder="None", width=260)
    with controls.row():
        unsure = st.checkbox("Ask only what the builtin reader is unsure of")
        whole = st.checkbox("Send whole papers")
    if not models and not verifier:
        return None
    return replace(
        job,
        models=tuple(models),
        verifier=verifier,
        only_uncertain=unsure,
        context="full" if whole else "evidence",
    )
