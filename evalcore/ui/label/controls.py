"""The keys that label the case on show."""

import time

import streamlit as st

from evalcore.calibration.labelling import Labelling, Queue
from evalcore.store.labels import Label, LabelValue
from evalcore.ui import session
from evalcore.ui.case_labels import VERDICT_ICONS, for_callback, save, show_note_box, widget_key
from evalcore.ui.internals import static_text

ICONS: dict[LabelValue, str] = VERDICT_ICONS | {"skip": ":material/skip_next:"}

_keys_script = st.components.v2.component("evalcore_label_keys", js=static_text("label_keys.js"))


def close_case(view: Labelling, queue: Queue) -> None:
    session.open_cases().hold(view.seat(queue), None, time.monotonic())


def _give(view: Labelling, label: Label | None, queue: Queue) -> None:
    if label:
        save(view, label)
    close_case(view, queue)


def _undo(view: Labelling, queue: Queue) -> None:
    if view.last and (taking_back := view.undo()):
        save(view, taking_back)
        # In a blind queue, a case that was picked elsewhere must not come back as if it had been drawn.
        row, last = view.last
        back = (last.draw == "queue") == queue.blind
        session.open_cases().hold(view.seat(queue), row if back else None, time.monotonic())


def show_keys(view: Labelling, row: int | None, queue: Queue) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(key="label-buttons", horizontal=True, width="content"):
            if row is not None:
                for verdict, icon in ICONS.items():
                    is_news = queue is not Queue.CONFLICTS or verdict not in ("skip", view.verdict(row))
                    label = view.label(row, verdict, queue) if is_news else None
                    st.button(
                        verdict.title(),
                        key=widget_key(view, row, verdict),
                        shortcut=verdict[0].upper(),
                        icon=icon,
                        on_click=_give,
                        args=[for_callback(view), label, queue],
                    )
            st.button(
                "Undo",
                shortcut="U",
                icon=":material/undo:",
                disabled=view.last is None,
                on_click=_undo,
                args=[view, queue],
            )
        if row is not None:
            show_note_box(view, row, "A note on this case (N)")
    _keys_script(key="label keys", data={"row": row}, height=0)
