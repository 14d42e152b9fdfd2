"""The keys that label a case, how labellers agree, and labels to and from a table."""

import streamlit as st

from evalcore.calibration.labelling import Labelling, Queue
from evalcore.importers import Upload
from evalcore.importers.label_table import labels_csv, read_labels
from evalcore.store.labels import Label, LabelValue, add_labels
from evalcore.ui import session
from evalcore.ui.elements import plain
from evalcore.ui.internals import download_button, static_text
from evalcore.wording import counted

VERDICT_KEYS: list[tuple[LabelValue, str, str]] = [
    ("pass", "P", ":material/check:"),
    ("fail", "F", ":material/close:"),
    ("skip", "S", ":material/skip_next:"),
]

_keys_script = st.components.v2.component("evalcore_label_keys", js=static_text("label_keys.js"))


def _save(label: Label) -> None:
    session.require_owner()
    add_labels(session.workspace(), [label])


def _give(labelling: Labelling, row: int, verdict: LabelValue, queue: Queue) -> None:
    _save(labelling.label(row, verdict, queue, st.session_state.get("label-note", "").strip()))
    st.session_state["label-note"] = ""


def _undo(labelling: Labelling, taking_back: Label) -> None:
    _save(taking_back)
    st.session_state["label-note"] = labelling.mine["note"].iloc[-1]


def show_keys(labelling: Labelling, row: int | None, queue: Queue) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if row is not None:
            for verdict, key, icon in VERDICT_KEYS:
                # A button belongs to one case, so a key pressed twice cannot label one that nobody saw.
                st.button(
                    verdict.title(),
                    key=f"{verdict} {row}",
                    shortcut=key,
                    icon=icon,
                    on_click=_give,
                    args=[labelling, row, verdict, queue],
                )
        undo = labelling.undo()
        st.button(
            "Undo",
            shortcut="U",
            icon=":material/undo:",
            disabled=undo is None,
            on_click=_undo,
            args=[labelling, undo],
        )
        if row is not None:
            hint = "Press N for a note, then Enter. It is saved with the label."
            st.text_input("Note", key="label-note", placeholder=hint, label_visibility="collapsed")
    _keys_script(key="label keys", data={"row": row}, height=0)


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
            lambda: labels_csv(labelling.saved, labelling.latest),
            "labels.csv",
            "text/csv",
            icon=":material/download:",
            disabled=labelling.latest.empty,
        )
        file = st.file_uploader("A table with the columns id and label", ["csv", "tsv", "txt", "xlsx"])
        at_random = st.checkbox("Its cases were drawn at random", help="Only such labels can certify.")
        if st.button("Import", disabled=file is None) and file:
            session.require_owner()
            upload = Upload(file.name, file.getvalue())
            found = read_labels(
                upload, labelling.saved, labelling.latest, file.name, "random" if at_random else "picked"
            )
            add_labels(session.workspace(), found.labels)
            st.session_state["labels imported"] = found.sentence
            st.rerun()
        if sentence := st.session_state.pop("labels imported", ""):
            st.success(plain(sentence))
