"""The Datasheet page."""

from html import escape

import streamlit as st

from backend.datasheet.form import CREDIT, OFFICIAL_FORM
from evalatlas.ui.datasheet import comparing, editing, starting
from evalatlas.ui.frame import Page

VIEWS = {"Fill in": editing.show, "New or open": starting.show, "Compare": comparing.show}


def credit(page: Page) -> None:
    saving = (
        "This dashboard is read-only, so your sheets last only until you reload. Download them."
        if page.read_only
        else "Each answer is saved in the store as you leave its box."
    )
    st.html(
        f'<p class="atlas note">{escape(CREDIT)} Files work in their <a href="{OFFICIAL_FORM}"'
        f' target="_blank" rel="noopener">official form</a>; the wording here is ours. {saving}</p>'
    )
