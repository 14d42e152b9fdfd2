"""What a person can say of a case wherever it is shown: a verdict, a note, and the host's final verdict."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from evalcore.calibration.labelling import Labelling
from evalcore.run import OVERALL
from evalcore.store.labels import Label, LabelValue
from evalcore.store.run_labels import RunLabels
from evalcore.ui import labeller, session
from evalcore.ui.elements import plain

MAX_NOTE_LENGTH = 2000
VERDICT_ICONS: dict[LabelValue, str] = {"pass": ":material/check:", "fail": ":material/close:"}


def labelling(scope: str = OVERALL) -> Labelling | None:
    """None for whoever cannot label. A blend has no labels of its own, and goes by the overall ones."""
    scope = scope if scope in session.labels().saved.metrics else OVERALL
    name = labeller.name()
    return Labelling(session.labels(), name, scope, session.label_settings()) if name else None


def for_callback(view: Labelling) -> Labelling:
    """A view that can save a label, but holds none.

    Each case has its own controls, and Streamlit keeps their callbacks for as long as the tab is open.
    """
    return replace(view, labels=RunLabels(view.labels.saved, view.labels.keys))


def save(view: Labelling, label: Label) -> None:
    session.require_labeller()
    if label.final:
        session.require_owner()
    view.labels.save(session.workspace(), [label])


def widget_key(view: Labelling, row: int, what: str) -> str:
    """A control belongs to one person and case, so that a second press cannot land on one that nobody saw."""
    return f"{what} {view.labels.keys.of_row[row]} {view.scope} {view.labeller}"


def show_scopes(key: str) -> str:
    """Buttons and not a select box, which would keep the focus and swallow the keys."""
    scope = st.pills(
        "Judging",
        [OVERALL, *session.labels().saved.metrics],
        default=OVERALL,
        required=True,
        format_func=lambda metric: plain(metric or "The whole answer"),
        key=key,
        persist_state="session",
        wrap=True,
    )
    return scope or OVERALL


def show_verdict_buttons(view: Labelling, row: int, place: str) -> None:
    about = f" for {plain(view.scope)}" if view.scope else ""
    st.markdown(f"Your label{about}, as **{plain(view.labeller)}**:", width="content")
    for verdict, icon in VERDICT_ICONS.items():
        given = view.verdict(row) == verdict
        st.button(
            verdict.title(),
            key=widget_key(view, row, f"{place} {verdict}"),
            icon=icon,
            type="primary" if given else "secondary",
            on_click=None if given else save,
            args=[for_callback(view), view.label(row, verdict)],
        )


def show_note_box(view: Labelling, row: int, hint: str) -> None:
    """A note is saved as soon as it is typed, with its own case, whatever is done next."""
    key = widget_key(view, row, "note")
    earlier = view.said.note(row, view.labeller)
    writer = for_callback(view)

    def keep() -> None:
        if (text := st.session_state[key][:MAX_NOTE_LENGTH]) != earlier:
            save(writer, writer.note(row, text))

    with st.container(key="label-note"):
        st.text_input(
            "Note",
            earlier,
            key=key,
            placeholder=hint,
            label_visibility="collapsed",
            on_change=keep,
        )


def show_settling(view: Labelling, row: int, then: Callable[[], None] = lambda: None) -> None:
    """For a case in conflict, or one that was settled. `then` is called after a final verdict."""
    if view.said.votes.at(row).final:
        st.caption("It is settled, so only the final verdict counts.")
        if session.is_owner():
            reopening = [for_callback(view), view.reopen(row)]
            st.button("Open it again", key=widget_key(view, row, "reopen"), on_click=save, args=reopening)
        return
    if not view.labels.in_conflict(view.scope)[row]:
        return
    counts_as = "pass" if view.labels.run.labels[view.scope].values[row] else "fail"
    for_now = f"Until it is settled, it counts as **{counts_as}**."
    if not session.is_owner():
        st.info(f"{for_now} The host gives the final verdict.", icon=":material/forum:")
        return
    key = widget_key(view, row, "reason")
    writer = for_callback(view)

    def settle(verdict: LabelValue) -> None:
        save(writer, writer.settle(row, verdict, st.session_state[key][:MAX_NOTE_LENGTH]))
        then()

    with st.form(widget_key(view, row, "settle"), enter_to_submit=False):
        st.markdown(for_now)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.text_input("Reason for the final verdict", key=key)
            for verdict, icon in VERDICT_ICONS.items():
                st.form_submit_button(f"Settle as {verdict}", icon=icon, on_click=settle, args=[verdict])
