"""The present or last run: its progress, its failures, and stopping it."""

from datetime import datetime
from pathlib import PurePath

import pandas as pd
import streamlit as st

from backend.pipeline.background import Background, State
from backend.sources.files import DOWNLOAD
from evalatlas.ui import sidebar, text
from evalatlas.ui.frame import Page

_SAFE = "Finished papers are stored."


def show(page: Page) -> bool:
    """Returns whether a run is under way."""
    background = Background(page.view.directory)
    if not (state := background.state()):
        return False
    with st.container(border=True, key="run"):
        if state.is_active:
            _live(background, page.read_only)
        else:
            _report(state)
            _ending(page, background, state)
    return state.is_active


@st.fragment(run_every=1)
def _live(background: Background, read_only: bool) -> None:
    state = background.state()
    if not state or not state.is_active:
        st.rerun()
    _report(state)
    with st.container(horizontal=True, vertical_alignment="center"):
        if not read_only:
            st.button("Stop", on_click=background.stop, disabled=background.is_stopping)
        text.note("Stopping…" if background.is_stopping else "It goes on if you close this tab.")


def _report(state: State) -> None:
    text.plain(f"{'Running' if state.is_active else 'Last run'}: {state.subject}", "label")
    started = datetime.fromtimestamp(state.started)
    text.note(f"Into {state.collection}, started {started:%Y-%m-%d %H:%M}.")
    for label, (done, total) in state.steps.items():
        st.progress(min(done / max(total, 1), 1.0), text.literal(f"{label}: {done:,} of {total:,}"))
    for note in state.notes[:10]:
        text.note(note)
    if state.failures:
        shown = f", the first {len(state.failures)}" * (state.n_failures > len(state.failures))
        text.plain(f"Failures ({state.n_failures:,}{shown})", "label")
        names = [PurePath(f.source).name.removeprefix(DOWNLOAD) for f in state.failures]
        text.table(pd.DataFrame({"Paper": names, "Reason": [f.reason for f in state.failures]}))


def _ending(page: Page, background: Background, state: State) -> None:
    if state.phase == "finished":
        text.notice(f"Finished: {state.outcome}.", "neutral" if state.failures else "good")
    elif state.phase == "stopped":
        text.notice(f"Stopped. {_SAFE}", "neutral")
    elif state.phase == "failed":
        text.problem(state.outcome)
    else:
        text.notice(f"The run's process died; see {background.folder.log}. {_SAFE}", "bad")
    with st.container(horizontal=True, vertical_alignment="center"):
        is_done = state.phase == "finished"
        offer = not page.read_only and (state.failures or not is_done)
        if offer and st.button("Try the failures again" if is_done else "Resume"):
            with text.stopping_on_errors():
                background.resume(retry_failed=is_done)
            st.rerun()
        if state.collection in page.view.collections:
            st.page_link(
                sidebar.PAPERS,
                label="See the papers",
                icon=":material/table_rows:",
                query_params={"collection": state.collection},
            )
