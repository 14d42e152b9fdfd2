"""Label: one case at a time, by keyboard, with the judge's score hidden."""

import os

import streamlit as st

from evalcore.calibration.evidence import label_count
from evalcore.calibration.labelling import Labelling, Queue, next_goal
from evalcore.calibration.labels import label_scope
from evalcore.run import OVERALL
from evalcore.store.labels import latest_labels
from evalcore.ui import browser, cache, navigation, session
from evalcore.ui.cases import show_case
from evalcore.ui.elements import plain
from evalcore.ui.label.controls import show_agreement, show_keys, show_transfer
from evalcore.ui.navigation import show_no_run
from evalcore.wording import counted

ABOUT = {
    Queue.RANDOM: "A random draw, which can certify a threshold. The judge's score is hidden.",
    Queue.DOUBTFUL: "Cases where judge and label disagree, then those nearest the threshold. They help to"
    " place it, but **cannot certify** one. Change a label only if it was wrong.",
    Queue.SECOND_OPINION: "Cases that others have labelled and you have not. Their labels are hidden.",
    Queue.CONFLICTS: "Cases on which labellers disagree. The majority counts, and a tie counts as fail.",
}
NONE_WAITING = {
    Queue.RANDOM: "Every case is labelled or skipped. The other queues offer a second look.",
    Queue.DOUBTFUL: "No doubtful case is left.",
    Queue.SECOND_OPINION: "No case has a label that you have yet to check.",
    Queue.CONFLICTS: "No conflict is waiting for you.",
}


def show() -> None:
    if (entry := session.entry()) is None:
        show_no_run()
        return
    title = st.container()
    scope, queue, labeller = _settings()
    saved = cache.saved_run(session.workspace(), entry)
    labelling = Labelling(saved, session.run(), latest_labels(session.workspace(), saved), scope, labeller)
    title.header(f"Is this answer good{f' for {plain(scope)}' if scope else ''}?", anchor=False)
    waiting = labelling.waiting(queue, session.policy())
    row = int(waiting[0]) if len(waiting) else None

    work, progress = st.columns([5, 2], gap="large")
    with work:
        st.caption(f"{counted(len(waiting), 'case')} waiting. {ABOUT[queue]}")
        show_keys(labelling, row, queue)
        if row is None:
            st.success(NONE_WAITING[queue], icon=":material/done_all:")
        else:
            if saved.texts.empty:
                st.warning(
                    "This run holds scores but no texts. Look each case up by its id, or import labels."
                )
            show_case(row, scores=False)
    with progress:
        _show_progress(labelling)
        show_agreement(labelling)
        show_transfer(labelling)


def _settings() -> tuple[str, Queue, str]:
    """Buttons and not a select box, which would keep the focus and swallow the keys."""
    last_name = browser.setting("labeller") or os.environ.get("USER") or os.environ.get("USERNAME") or "me"
    last_queue = next((queue for queue in Queue if queue == browser.setting("queue")), Queue.RANDOM)
    with st.container(horizontal=True, gap="medium"):
        name = st.text_input(
            "Labelling as",
            last_name,
            key="labeller",
            placeholder=last_name,
            width=170,
            persist_state="session",
        )
        queue = st.segmented_control(
            "Queue", list(Queue), default=last_queue, required=True, key="queue", persist_state="session"
        )
        scope = st.pills(
            "Judging",
            [OVERALL, *session.run().metrics],
            default=OVERALL,
            required=True,
            format_func=lambda metric: plain(metric or "The whole answer"),
            key="label scope",
            persist_state="session",
        )
    labeller = name.strip() or last_name
    browser.remember("labeller", labeller)
    browser.remember("queue", queue)
    return scope or OVERALL, Queue(queue), labeller


def _show_progress(labelling: Labelling) -> None:
    run = labelling.run
    scope = labelling.scope
    mine = labelling.mine
    with st.container(border=True):
        used = label_scope(run, scope)
        count = label_count(run, scope) if used == scope else None
        st.markdown(f"**{f'{count.good:,} good, {count.bad:,} bad' if count else 'No labels yet'}**")
        st.progress(*next_goal(run, scope))
        if count and count.source:
            st.caption(f"Source: {plain(count.source)}.")
        if count and count.picked:
            st.caption(f"{count.picked:,} cannot certify until the random queue reaches them.")
        if used not in (None, scope):
            st.caption("The overall labels stand in for this metric until it has one of its own.")
        if not mine.empty:
            st.caption(f"Your last, **{mine['verdict'].iloc[-1]}**, is saved.")
        if used is not None:
            st.page_link(navigation.page("tune"), label="See what the labels say", icon=":material/tune:")
