"""Tune: the live board, what the labels say, and the cases behind it all."""

import streamlit as st

from evalcore.analysis.gate import Check
from evalcore.policy.rules import Policy
from evalcore.ui import navigation, session
from evalcore.ui.elements import plain, show_warnings
from evalcore.ui.in_force import show_decision_in_force
from evalcore.ui.navigation import show_no_run
from evalcore.ui.tune.board import AdviceCard, fill_advice_card, has_labels, offer_blend, show_board
from evalcore.wording import listed


def show() -> None:
    if session.entry() is None:
        show_no_run()
        return
    with st.container():
        show_decision_in_force()
        _offer_file_policy()
    show_board()
    with st.container():
        offer_blend()
        _show_remarks()

    session.server().let_the_first_board_mount()
    with st.container():
        if not has_labels():
            _ask_for_labels()
    from evalcore.ui.tune.calibration import show_calibration
    from evalcore.ui.tune.cases import show_case_section
    from evalcore.ui.tune.strict import show_graded_against_strict

    with st.container():
        show_graded_against_strict()
    with st.container():
        show_calibration()
    with st.container():
        show_case_section()


def _ask_for_labels() -> None:
    card = AdviceCard(
        "None yet, since no answer has a label.",
        "Once ten or more answers are marked good or bad, a recommended threshold appears here.",
        "Start labelling" if session.may_label() and not session.presenting() else "",
    )
    if fill_advice_card(card) and card.button:
        navigation.go_to("label")


def _offer_file_policy() -> None:
    if session.presenting() or session.decision_in_force() or not session.differs_from_file():
        return
    others = plain(listed([entry.name for entry in session.tuned_with()]))
    whose = f"are shared with **{others}**" if others else "differ from the file that you brought"
    counts = session.verdicts(session.file_policy()).counts
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f":material/info: The sliders {whose}. At the file's own, **{counts}**.", width="content")
        st.button("Use the file's thresholds", icon=":material/history:", on_click=session.use_file_policy)


def _offer_last_decision() -> None:
    run = session.run()
    if session.decision_in_force() or session.decision() or session.policy() != Policy.of(run):
        return
    last = next((each for each in session.past_decisions() if not each[1].missing_metrics), None)
    if last and last[1].policy != session.policy():
        name = plain(last[0].decision.name)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"The last decision on these metrics is **{name}**, on another run.", width="content")
            st.button("Try it here", icon=":material/history:", on_click=session.adopt_logged, args=[last[0]])


def _show_remarks() -> None:
    run = session.run()
    policy = session.policy()
    check = Check(session.verdicts())
    if check.missing_evidence and policy.gating:
        st.warning(f"**{check.status.words}.** {plain(check.reason)}", icon=":material/help:")
    if missing := check.verdicts.missing_metrics:
        unworkable = [name for name in policy.blends if name not in run.metrics]
        st.button(
            "Take what is missing out of the policy",
            on_click=session.set_policy,
            args=[policy.without([*missing, *unworkable])],
        )
    show_warnings(check.warnings)
    if session.presenting():
        return
    _offer_last_decision()
    for note in run.notes:
        st.caption(f":material/info: {plain(note)}")
    can_ask = any(
        metric.strict_kind == "estimate"
        and metric.info.definition.get("type") == "geval"
        and policy.rule(name).strict
        for name, metric in run.metrics.items()
    )
    if can_ask and session.is_owner():
        st.page_link(
            navigation.page("score"), label="Fetch the judge's strict answers, to replace the estimate"
        )
