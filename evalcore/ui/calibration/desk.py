"""One case with the judge's score hidden, and the keys that label it."""

from pathlib import Path

import streamlit as st

from evalcore.analysis.calibration.queues import Labelling, Queue
from evalcore.store.labels import Label, Verdict, add_labels
from evalcore.ui import session

VERDICT_KEYS: list[tuple[Verdict, str, str]] = [
    ("pass", "P", ":material/check:"),
    ("fail", "F", ":material/close:"),
    ("skip", "S", ":material/skip_next:"),
]

_desk_script = st.components.v2.component(
    "evalcore_desk", js=Path(__file__).with_name("desk.js").read_text(encoding="utf-8")
)


def _save(label: Label) -> None:
    session.require_owner()
    add_labels(session.workspace(), [label])


def _give(labelling: Labelling, row: int, verdict: Verdict, queue: Queue) -> None:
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
    _desk_script(key="desk", data={"row": row}, height=0)
