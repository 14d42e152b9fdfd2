"""Labels to and from a table."""

import streamlit as st

from evalcore.importers import Upload
from evalcore.importers.label_table import labels_csv, read_labels
from evalcore.store.run_labels import RunLabels
from evalcore.ui import session
from evalcore.ui.elements import explained, plain
from evalcore.ui.internals import download_button


def show_transfer(labels: RunLabels) -> None:
    workspace = session.workspace()
    with st.expander("Import or export labels"), explained():
        download_button(
            "Export as CSV",
            lambda: labels_csv(labels.caught_up(workspace)),  # Others may have labelled since this was drawn.
            "labels.csv",
            "text/csv",
            icon=":material/download:",
        )
        file = st.file_uploader("A table with the columns id and label", ["csv", "tsv", "txt", "xlsx"])
        at_random = st.checkbox("Its cases were drawn at random", help="Only such labels can certify.")
        if st.button("Import", disabled=file is None) and file:
            session.require_owner()
            upload = Upload(file.name, file.getvalue())
            found = read_labels(upload, labels, file.name, "random" if at_random else "picked")
            labels.save(workspace, found.labels)
            st.session_state["labels imported"] = found.sentence
            st.rerun()
        if sentence := st.session_state.pop("labels imported", ""):
            st.success(plain(sentence))
