"""The workspace's runs: open, rename, delete."""

import streamlit as st

from evalcore.store.runs import RunEntry, delete_run, rename_run
from evalcore.ui import session
from evalcore.ui.cases import current_page, show_pages
from evalcore.ui.elements import plain
from evalcore.wording import counted, shortened


def show_runs() -> None:
    entries = session.runs()[::-1]
    st.subheader(f"{counted(len(entries), 'run')} in the workspace", anchor=False)
    with st.container(border=True):
        for entry in entries[current_page(len(entries), "runs")]:
            _show_run(entry)
    show_pages(len(entries), "runs")


def _show_run(entry: RunEntry) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key=f"run-{entry.id}"):
        metrics = shortened(", ".join(entry.metrics), 90) or "not scored yet"
        about = [entry.source, counted(entry.cases, "case"), metrics, f"saved {entry.created[:16]} UTC"]
        st.markdown(
            f"**{plain(entry.name)}**  \n:gray[:small[{plain(' · '.join(filter(None, about)))}]]",
            width="stretch",
        )
        if entry == session.entry():
            st.badge("Open now", icon=":material/check:")
        elif entry.metrics:
            st.button("Open", key=f"open {entry.id}", on_click=session.open_run, args=[entry.id])
        # The name is in the key, so that a rename closes the popover.
        with (
            st.popover("Rename", key=f"rename {entry.id} {entry.name}"),
            st.form(f"name {entry.id}", border=False),
        ):
            st.text_input("New name", entry.name, key=f"new name {entry.id}")
            st.form_submit_button("Save the name", on_click=_rename, args=[entry])
        with st.popover("Delete", key=f"delete {entry.id}"):
            st.write("Its file, its labels and the judge's cached answers stay.")
            st.button(
                "Delete this run", type="primary", key=f"confirm {entry.id}", on_click=_delete, args=[entry]
            )


def _rename(entry: RunEntry) -> None:
    session.require_owner()
    rename_run(session.workspace(), entry.id, st.session_state[f"new name {entry.id}"])


def _delete(entry: RunEntry) -> None:
    session.require_owner()
    delete_run(session.workspace(), entry.id)
