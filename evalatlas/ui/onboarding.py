"""What to show while a store is empty."""

import streamlit as st

from backend.store.view import View
from evalatlas.shipped import load_starter
from evalatlas.ui import text


def empty_store(view: View, read_only: bool) -> None:
    st.subheader("This store has no papers yet", anchor=False)
    text.note(str(view.directory))
    if not read_only and st.button("Load the starter collection", type="primary"):
        with st.spinner("Loading"):
            load_starter(view.directory)
        st.rerun()
    st.markdown("Or read your own papers in a terminal, then reload this page:")
    st.code("evalatlas extract path/to/papers", language="bash")
