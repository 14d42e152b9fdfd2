"""Beside the case: how labellers agree, and labels to and from a table."""

import streamlit as st

from evalcore.analysis.calibration.label_table import labels_csv, read_labels
from evalcore.analysis.calibration.queues import Labelling
from evalcore.importers import Upload
from evalcore.store.labels import add_labels
from evalcore.ui import session
from evalcore.ui.download import download_button
from evalcore.ui.text import plain
from evalcore.wording import counted

MOST_CONFLICTS = 200


def show_agreement(labelling: Labelling) -> None:
    agreement = labelling.agreement
    if not agreement.sentences:
        return
    with st.container(border=True):
        st.markdown("**Agreement**")
        for sentence in agreement.sentences:
            st.write(plain(sentence))
        if len(agreement.conflicts):
            shown = agreement.conflicts.head(MOST_CONFLICTS).fillna("")
            with st.expander(counted(len(agreement.conflicts), "conflict")):
                st.dataframe(shown.set_axis(labelling.run.ids.iloc[shown.index].rename("case")))
                st.caption("The Conflicts queue offers them for another look.")


def show_transfer(labelling: Labelling) -> None:
    with st.expander("Import or export labels"):
        download_button(
            "Export as CSV",
            lambda: labels_csv(labelling.saved, labelling.standing),
            "labels.csv",
            "text/csv",
            icon=":material/download:",
            disabled=labelling.standing.empty,
        )
        file = st.file_uploader("A table with the columns id and label", ["csv", "tsv", "txt", "xlsx"])
        at_random = st.checkbox("Its cases were drawn at random", help="Only such labels can certify.")
        if st.button("Import", disabled=file is None) and file:
            session.require_owner()
            upload = Upload(file.name, file.getvalue())
            found = read_labels(
                upload, labelling.saved, labelling.standing, file.name, "random" if at_random else "picked"
            )
            add_labels(session.workspace(), found.labels)
            st.session_state["labels imported"] = found.sentence
            st.rerun()
        if sentence := st.session_state.pop("labels imported", ""):
            st.success(plain(sentence))
