"""Decide: does the gate hold, what does a run need, and the log of what was decided."""

from dataclasses import replace

import streamlit as st

from evalcore.analysis.gate import Check, decide
from evalcore.calibration.applied import applied, earlier_guarantees
from evalcore.calibration.evidence import evidence
from evalcore.calibration.headline import cards
from evalcore.calibration.progress import credit
from evalcore.policy.blends import blend_sentences
from evalcore.policy.decision import Decision, ExpectedErrors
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
    labelled = evidence(run, policy, expected)
    grounds = advice.findings if session.aims() else earlier_guarantees(run, policy, session.last_decision())
    findings = (*grounds, *labelled.sentences, *labelled.caveats)
    fresh = decide(run, policy, findings=findings, expected=expected)
    check = Check(apply_policy(run, session.decision() or fresh))

    st.header(f"{STATUS_SIGNS[check.status]} {check.status.words}", anchor=False)
    with st.container():
        st.markdown(plain(check.reason))
        show_decision_in_force()
        show_warnings([*check.warnings, *advice.lapsed])
        if figures := cards(Check(apply_policy(run, fresh))):
            st.html(str(render("cards.html", cards=figures)))
    needs, facts = st.columns(2, gap="large")
    with needs:
        show_needs(check)
        if session.is_owner():
            _show_save_form(fresh, advice.aims)
    with facts:
        st.subheader("The evidence", anchor=False)
        st.markdown(plain(" ".join([f"Under {policy.summary}: {check.counts}.", *blend_sentences(policy)])))
        st.markdown(
            bullets(
                line
                for line in dict.fromkeys([*grounds, *labelled.sentences])
                if line not in (*labelled.caveats, *blend_sentences(policy))
            )
        )
        st.caption(plain(" ".join(labelled.caveats)))
    show_handover(check)
    show_log()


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
