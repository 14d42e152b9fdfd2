"""Label: one case at a time, by keyboard or on a phone, with the judge's score hidden."""

import time
from functools import partial

import streamlit as st

from evalcore.calibration.labelling import Labelling, NextCase, Queue
from evalcore.conversation import conversation_in
from evalcore.store.votes import RULE
from evalcore.ui import browser, case_labels, labeller, session
from evalcore.ui.cases import show_case, show_case_finder
from evalcore.ui.elements import plain
from evalcore.ui.internals import rerun_every
from evalcore.ui.label.controls import close_case, show_keys
from evalcore.ui.label.progress import show_progress, show_settings, show_settled
from evalcore.ui.label.transfer import show_transfer
from evalcore.ui.navigation import show_no_run
from evalcore.wording import counted, listed

HOST_SECONDS = 3  # Between two looks at what the others have done.
GUEST_SECONDS = 6
ABOUT = {
    Queue.RANDOM: "A random draw, which can certify a threshold. The judge's score is hidden.",
    Queue.DOUBTFUL: "Cases where judge and label disagree, then those nearest the threshold. They help to"
    " place it, but **cannot certify** one. Change a label only if it was wrong.",
    Queue.SECOND_OPINION: "Cases that others have labelled and you have not. Their labels are hidden.",
    Queue.CONFLICTS: f"Each stays here until it is settled, or everyone agrees. {RULE}",
}
NONE_WAITING = {
    Queue.RANDOM: "Every case is labelled or skipped. The other queues offer a second look.",
    Queue.DOUBTFUL: "No doubtful case is left.",
    Queue.SECOND_OPINION: "No case has a label that you have yet to check.",
    Queue.CONFLICTS: "No conflict is open.",
}


def show() -> None:
    if session.entry() is None:
        show_no_run()
        return
    with st.container(key="label-screen"):
        if (name := labeller.name()) is None:
            labeller.ask_for_name()
            return
        with st.container():
            labeller.show_request()
        title = st.container()
        scope, queue = _choose(name)
        subject = "conversation" if conversation_in(session.run().texts.page([0])[0]) else "answer"
        title.header(f"Is this {subject} good{f' for {plain(scope)}' if scope else ''}?", anchor=False)
        _label(name, scope, queue, _choices())


def _choices() -> list[object]:
    return [session.run_id(), *(st.session_state.get(key) for key in ("labeller", "queue", "label scope"))]


def _view(name: str, scope: str) -> Labelling:
    if session.role() is None:
        st.rerun()
    session.catch_up_with_labels()
    return Labelling(session.labels(), name, scope, session.label_settings())


@st.fragment
def _label(name: str, scope: str, queue: Queue, choices: list[object]) -> None:
    """A press redraws this much and no more."""
    if choices != _choices():  # A tap that leaves the note for one of these reruns only the note's fragment.
        st.rerun()
    view = _view(name, scope)
    turn = view.turn(queue, session.policy(), session.open_cases())
    work, side = st.columns([5, 2], gap="large")
    with work, st.container(key="label-work"):
        st.caption(f"**{plain(name)}** · {counted(turn.waiting, 'case')} waiting. {ABOUT[queue]}")
        _show_turn(view, queue, turn)
    with side:
        _keep_up(view, queue, turn)
        show_case_finder("stretch")
        show_settled(view)
        if session.is_owner():
            show_settings()
            show_transfer(view.labels)


def _choose(name: str) -> tuple[str, Queue]:
    last_queue = next((queue for queue in Queue if queue == browser.setting("queue")), Queue.RANDOM)
    with st.container(key="label-choices", horizontal=True):
        with st.container(horizontal=True, vertical_alignment="bottom", width="content"):
            labeller.show_name_box(name)
        queue = st.segmented_control(
            "Queue", list(Queue), default=last_queue, required=True, key="queue", persist_state="session"
        )
        scope = case_labels.show_scopes("label scope")
    browser.remember("queue", queue)
    return scope, Queue(queue)


def _show_turn(view: Labelling, queue: Queue, turn: NextCase) -> None:
    show_keys(view, turn.row, queue)
    if turn.row is None:
        _show_no_case(view, queue, turn)
        return
    if view.labels.saved.texts.empty:
        st.caption(":material/info: This run has no texts, so look each case up by its id.")
    if not queue.blind:
        with st.container(key="label-settling"):
            close = partial(close_case, case_labels.for_callback(view), queue)
            case_labels.show_settling(view, turn.row, close)
    show_case(turn.row, scores=False, opinions=not queue.blind)


def _show_no_case(view: Labelling, queue: Queue, turn: NextCase) -> None:
    seat = view.seat(queue)
    cases = session.open_cases()
    others = {name: row for name, row in cases.with_others(seat, time.monotonic()).items() if turn.waiting}
    if not others:
        st.success(NONE_WAITING[queue], icon=":material/done_all:")
        return
    st.info(
        f"What is left is open with {plain(listed(list(others)))}. A case that they leave comes to you.",
        icon=":material/hourglass_top:",
    )
    if row := [row for row in others.values() if view.wanted(queue, session.policy())[row]]:
        st.button("Take one now", on_click=lambda: cases.hold(seat, row[0], time.monotonic()))


@st.fragment
def _keep_up(shown: Labelling, queue: Queue, turn: NextCase) -> None:
    """It also tells the others that this labeller is still there."""
    view = _view(shown.labeller, shown.scope)
    cases = session.open_cases()
    if turn.row is not None and not cases.keep(view.seat(queue), turn.row, time.monotonic()):
        st.rerun()  # It was dealt with in another tab.
    # A case that is being read is left alone. A conflict is talked over, so it follows the talk.
    if turn.row is None or (queue is Queue.CONFLICTS and view.labels is not shown.labels):
        now = view.turn(queue, session.policy(), cases)
        if now != turn or (now.row is not None and view.opinions(now.row) != shown.opinions(now.row)):
            st.rerun()
    show_progress(view)
    rerun_every(HOST_SECONDS if session.is_owner() else GUEST_SECONDS, "label")
