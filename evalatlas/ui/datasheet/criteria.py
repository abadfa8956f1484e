"""Choosing, adding, renaming, copying and deleting the criteria of Section 4."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from backend.datasheet import sheet, suggestions
from backend.datasheet.sheet import MAX_NAME, Sheet, checked_name, choose_qcet
from evalatlas.ui import controls, linked, text
from evalatlas.ui.datasheet.shelving import Open, follow_store
from evalatlas.ui.paper import quoting

_KEY = "for_criterion"


def show(opened: Open) -> str | None:
    """Returns the criterion whose questions to show."""
    names, slot = opened.sheet.criteria, None
    with controls.row():
        if names:
            if st.query_params.get(_KEY) not in names:  # It was another sheet's.
                st.query_params[_KEY] = names[0]
            options = {name: name for name in names}
            slot = linked.one(st.selectbox, "Criterion", _KEY, options, names[0], width=320)
        _naming(opened, "Add", "", Sheet.add_criterion)
        if slot:
            _naming(opened, "Rename", slot, partial(_rename, slot))
            _naming(opened, "Copy", f"{slot} (copy)", lambda s, new: s.copy_criterion(slot, new))
            with st.popover("Delete", key=opened.key("delete", slot)):
                st.button(
                    "Delete it with its answers",
                    on_click=opened.change,
                    args=(partial(_delete, slot),),
                )
    _suggested(opened)
    if not slot:
        text.note("Add each quality that the evaluators assessed. It gets its own 21 questions.")
        return None
    _qcet(opened, slot)
    return str(slot)


def _rename(old: str, sheet: Sheet, new: str) -> str:
    suggestions.follow(sheet, old, checked_name(new, "a criterion"))
    return sheet.rename_criterion(old, new)


def _delete(name: str, sheet: Sheet) -> None:
    suggestions.follow(sheet, name, None)
    sheet.delete_criterion(name)


def _naming(opened: Open, verb: str, default: str, edit: Callable[[Sheet, str], str]) -> None:
    # The key changes with the criteria, which closes the form once it has done its work.
    key = opened.key(f"criterion-{verb.lower()}", default, *opened.sheet.criteria)

    def apply(sheet: Sheet) -> None:
        st.query_params[_KEY] = edit(sheet, st.session_state[key])

    with st.popover(verb, key=f"popover-{key}"), st.form(f"form-{key}", border=False):
        st.text_input("Name of the criterion", default[:MAX_NAME], MAX_NAME, key)
        st.form_submit_button(verb, on_click=opened.change, args=(apply,))


def _suggested(opened: Open) -> None:
    """The paper's criteria that the sheet lacks. Their answers are offered once they are added."""
    pending = [s for s in suggestions.pending(opened.sheet) if s.slot]
    for name, first in reversed({s.slot: s for s in reversed(pending)}.items()):
        if suggestions.slot_for(opened.sheet, name) in opened.sheet.criteria:
            continue

        def add(sheet: Sheet, name: str = name) -> None:
            st.query_params[_KEY] = sheet.add_criterion(name)

        with st.container(border=True, gap="xsmall"):
            text.plain(f"Suggested criterion: {name}", "label")
            st.html(quoting.block(map(quoting.alone, first.evidence)))
            with st.container(horizontal=True):
                st.button(
                    "Add it", opened.key("add-suggested", name), on_click=opened.change, args=(add,)
                )
                st.button(
                    "Dismiss",
                    opened.key("drop-suggested", name),
                    on_click=opened.change,
                    args=(partial(suggestions.follow, old=name, new=None),),
                )


def _qcet(opened: Open, slot: str) -> None:
    key, names = opened.key("qcet", slot), sheet.qcet_criteria()

    def choose(sheet: Sheet) -> None:
        if node := st.session_state[key]:
            choose_qcet(sheet, slot, node)

    follow_store(key, sheet.chosen_qcet(opened.sheet, slot))
    st.selectbox(
        "Its match in the QCET taxonomy, which fills in 4.1.1 to 4.1.3 and 4.3.1.2",
        sorted(names, key=names.__getitem__),
        format_func=names.__getitem__,
        key=key,
        on_change=opened.change,
        args=(choose,),
        placeholder="Search 111 criteria",
        width=560,
    )
