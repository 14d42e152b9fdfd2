"""Beside the case: how near the goal is, who has done what, the conflicts, and the host's settings."""

import time
from dataclasses import replace
from typing import Any

import streamlit as st

from evalcore.calibration.evidence import label_count
from evalcore.calibration.labelling import Labelling
from evalcore.calibration.labels import borrowed_labels, label_scope
from evalcore.calibration.progress import next_goal, team
from evalcore.report.rendering import render
from evalcore.run import OVERALL
from evalcore.store.labels import save_label_settings
from evalcore.ui import navigation, session
from evalcore.ui.cases import show_case_link
from evalcore.ui.elements import plain
from evalcore.wording import counted

MOST_LISTED = 20
GROWING = (
    "These labels are a finished set. Adding to it from the random queue makes it a growing one, whose"
    " certificates take about a third more bad answers."
)


def show_progress(view: Labelling) -> None:
    with st.container(border=True, gap="small"):
        _show_goal(view)
    people = team(view.labels, view.scope)
    present = session.open_cases().present(time.monotonic())
    if {each.name for each in people.labellers} | present <= {view.labeller} and not people.agreement:
        return
    conflicts = len(view.labels.conflicts(view.scope))
    settled = len(view.said.settled)
    sentences = list(people.agreement)
    if conflicts or settled:
        sentences.append(f"{counted(conflicts, 'conflict')} open, {settled:,} settled.")
    newcomers = sorted(present - {each.name for each in people.labellers})
    st.html(str(render("team.html", team=people, present=present, newcomers=newcomers, sentences=sentences)))


def _show_goal(view: Labelling) -> None:
    run = session.run()
    scope = view.scope
    used = label_scope(run, scope)
    count = label_count(run, used) if used is not None else None
    st.markdown(f"**{f'{count.good:,} good, {count.bad:,} bad' if count else 'No labels yet'}**")
    metrics = [scope] if scope else session.verdicts().gating_metrics or list(run.scored_metrics)
    goal = next_goal(run, scope, tuple(metrics))
    if goal.progress is None:
        st.markdown(f":small[{plain(goal.sentence)}]")
    else:
        st.progress(goal.progress, plain(goal.sentence))
    remarks = []
    if own := view.labels.saved.labels_for(scope):
        remarks.append(f"The file's labels: {own.source}." if own.source else "")
    if count and count.picked:
        remarks.append(
            f"{count.picked:,} cannot certify until the cases before them in the draw are labelled."
        )
    if used not in (None, scope) or borrowed_labels(run, scope):
        remarks.append("Overall labels stand in on the cases that have none for this metric.")
    if (labels := run.labels_for(scope)) and not labels.growing and labels.at_random.any():
        remarks.append("" if scope in run.labels and run.labels[scope].known.all() else GROWING)
    if view.last:
        remarks.append(f"Your last label ({view.last[1].verdict}) is saved.")
    if any(remarks):
        st.caption(plain(" ".join(remarks)))
    if used is not None:
        st.page_link(navigation.page("tune"), label="See what the labels say", icon=":material/tune:")


def show_settled(view: Labelling) -> None:
    if not (settled := view.said.settled):
        return
    with st.expander(counted(len(settled), "settled conflict"), key="settled", on_change="rerun") as box:
        if box.open:
            latest = sorted(settled, key=lambda case: -settled[case].id)
            for case in latest[:MOST_LISTED]:
                case_id = view.labels.saved.ids.iloc[int(view.labels.keys.first_rows[case])]
                show_case_link(case_id, f"{case_id}: {settled[case].verdict}")
            if len(latest) > MOST_LISTED:
                st.caption("Open an earlier one by its id, or search for its reason on Tune.")


def _set(**changes: Any) -> None:
    session.require_owner()
    save_label_settings(session.workspace(), session.run_id(), replace(session.label_settings(), **changes))


def show_settings() -> None:
    settings = session.label_settings()
    st.session_state["double share"] = round(settings.double_share * 100)
    st.session_state["own labels"] = settings.own_labels_only
    with st.container(border=True, gap="small"):
        st.number_input(
            "Random cases given to two people (%)",
            0,
            100,
            step=5,
            key="double share",
            help="They measure agreement. Every other case goes to one person.",
            on_change=lambda: _set(double_share=st.session_state["double share"] / 100),
        )
        if len(session.run().labels) > 1 and OVERALL in session.run().labels:
            st.checkbox(
                "A metric with labels of its own uses only those",
                key="own labels",
                help="Otherwise overall labels stand in on its other cases.",
                on_change=lambda: _set(own_labels_only=st.session_state["own labels"]),
            )
