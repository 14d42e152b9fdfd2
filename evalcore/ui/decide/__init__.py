"""Decide: does the gate hold, what does a run need, and the log of what was decided."""

from dataclasses import replace

import streamlit as st

from evalcore.analysis.gate import Check, decide
from evalcore.calibration.applied import applied, earlier_grounds
from evalcore.calibration.evidence import Findings, findings_on, why_outdated
from evalcore.calibration.progress import credit
from evalcore.calibration.recorded import with_grounds
from evalcore.policy.blends import blend_sentences
from evalcore.policy.decision import Decision
from evalcore.policy.evidence import ExpectedErrors
from evalcore.policy.verdicts import apply_policy
from evalcore.report.rendering import render
from evalcore.store.decisions import Aim, Grounds, save_decision
from evalcore.ui import session
from evalcore.ui.decide.handover import show_handover
from evalcore.ui.decide.log import MAX_NAME_LENGTH, show_log
from evalcore.ui.decide.needs import show_needs
from evalcore.ui.elements import STATUS_SIGNS, bullets, plain, show_warnings
from evalcore.ui.in_force import show_decision_in_force
from evalcore.ui.navigation import show_no_run


def show() -> None:
    if session.entry() is None:
        show_no_run()
        return
    run = session.run()
    policy = session.policy()
    advice = applied(run, policy, session.aims())
    expected = advice.expected or _expected_before()
    grounds = advice.tunings if session.aims() else earlier_grounds(run, policy, session.last_decision())
    fresh = with_grounds(decide(run, policy, expected=expected), run, grounds)
    check = Check(apply_policy(run, session.decision() or fresh))
    found = findings_on(Check(apply_policy(run, fresh)) if session.aims() else check)

    st.header(f"{STATUS_SIGNS[check.status]} {check.status.words}", anchor=False)
    with st.container():
        rules = [f"An answer passes with {policy.summary}."] if policy.gating else []
        st.markdown(plain(" ".join([check.reason, *rules, *blend_sentences(policy)])))
        show_decision_in_force()
        show_warnings([*check.warnings, *advice.lapsed, *filter(None, [why_outdated(check)])])
        _show_findings(found)
    needs, saving = st.columns(2, gap="large")
    with needs:
        show_needs(check)
    with saving:
        _show_details(found)
        if session.is_owner():
            _show_save_form(fresh, advice.aims)
    show_handover(check)
    show_log()


def _show_findings(found: Findings) -> None:
    if found.cards:
        st.html(str(render("cards.html", cards=found.cards)))
        st.caption(plain(found.cards_note))
    for guarantee in found.guarantees:
        st.markdown(f":material/verified: {plain(guarantee)}")
    show_warnings(found.doubts)


def _show_details(found: Findings) -> None:
    if sentences := found.labelled.details:
        st.expander("The labels, and each metric's errors").markdown(bullets(sentences))
    if found.tuning:
        st.expander("How the thresholds were chosen").markdown(bullets(found.tuning))


def _expected_before() -> ExpectedErrors | None:
    """Those of a decision that was chosen on this run, while it gives the verdicts that are on show."""
    if (earlier := session.last_decision()) is None:
        return None
    return Check(replace(session.verdicts(), decision=replace(earlier, policy=session.policy()))).expected


def _show_save_form(unnamed: Decision, aims: tuple[Aim, ...]) -> None:
    with st.form("save decision", clear_on_submit=False):
        st.markdown("**Save this policy in the log**")
        name = st.text_input("Name", placeholder="Release gate for March", max_chars=MAX_NAME_LENGTH)
        note = st.text_area(
            "Note", placeholder="Why these thresholds? The report shows this.", max_chars=4000
        )
        if not st.form_submit_button("Save the decision", type="primary"):
            return
        if not name.strip():
            st.error("Give the decision a name.")
            return
    session.require_owner()
    decision = replace(unnamed, name=name.strip(), note=note.strip())
    if opened := session.entry():
        save_decision(
            session.workspace(), opened.fingerprint, decision, Grounds(credit(session.labels()), aims)
        )
    session.return_to_decision()
    st.toast("Saved in the log below, and in force for this run.", icon=":material/check:")
    st.rerun()
