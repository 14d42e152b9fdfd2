"""Decide: does the gate hold, what does a run need, and the log of what was decided."""

import streamlit as st

from evalcore.analysis.gate import Check, decide
from evalcore.calibration.applied import applied, earlier_guarantees
from evalcore.calibration.evidence import evidence
from evalcore.calibration.progress import credit
from evalcore.policy.verdicts import apply_policy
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
    labelled = evidence(run, policy)
    advice = applied(run, policy, session.aims())
    grounds = advice.findings if session.aims() else earlier_guarantees(run, policy, session.last_decision())
    findings = (*grounds, *labelled.sentences, *labelled.caveats)
    check = Check(apply_policy(run, session.decision() or decide(run, policy, findings=findings)))

    st.header(f"{STATUS_SIGNS[check.status]} {check.status.words}", anchor=False)
    with st.container():
        st.markdown(plain(check.reason))
        show_decision_in_force()
        show_warnings([*check.warnings, *advice.lapsed])
    needs, facts = st.columns(2, gap="large")
    with needs:
        show_needs(check)
        if session.is_owner():
            _show_save_form(findings, advice.aims)
    with facts:
        st.subheader("The evidence", anchor=False)
        st.markdown(plain(f"Under {policy.summary}: {check.counts}."))
        st.markdown(
            bullets(
                line
                for line in dict.fromkeys([*grounds, *labelled.sentences])
                if line not in labelled.caveats
            )
        )
        st.caption(plain(" ".join(labelled.caveats)))
    show_handover(check)
    show_log()


def _show_save_form(findings: tuple[str, ...], aims: tuple[Aim, ...]) -> None:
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
    decision = decide(session.run(), session.policy(), name.strip(), note.strip(), findings)
    if opened := session.entry():
        save_decision(
            session.workspace(), opened.fingerprint, decision, Grounds(credit(session.labels()), aims)
        )
    session.return_to_decision()
    st.toast("Saved in the log below, and in force for this run.", icon=":material/check:")
    st.rerun()
