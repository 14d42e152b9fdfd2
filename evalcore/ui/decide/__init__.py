"""Decide: does the gate hold, what does a run need, and the log of what was decided."""

import streamlit as st

from evalcore.analysis.gate import Check, decide
from evalcore.calibration.evidence import evidence
from evalcore.policy.verdicts import apply_policy
from evalcore.store.decisions import save_decision
from evalcore.ui import session
from evalcore.ui.decide.handover import show_handover
from evalcore.ui.decide.log import show_log
from evalcore.ui.decide.needs import show_needs
from evalcore.ui.elements import bullets, plain, show_warnings
from evalcore.ui.navigation import show_no_run
from evalcore.ui.tune.advice import applied_findings

SIGNS = (":blue[✓]", ":orange[✕]", ":gray[?]")


def show() -> None:
    if session.entry() is None:
        show_no_run()
        return
    run = session.run()
    policy = session.policy()
    labelled = evidence(run, policy)
    grounds = applied_findings(run, policy)
    findings = (*grounds, *labelled.sentences, *labelled.caveats)
    check = Check(apply_policy(run, session.decision() or decide(run, policy, findings=findings)))

    st.header(f"{SIGNS[check.status]} {check.status.words}", anchor=False)
    with st.container():
        st.markdown(plain(check.reason))
        show_warnings(check.warnings)
    needs, facts = st.columns(2, gap="large")
    with needs:
        show_needs(check)
        if session.is_owner():
            _show_save_form(findings)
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


def _show_save_form(findings: tuple[str, ...]) -> None:
    with st.form("save decision", clear_on_submit=False):
        st.markdown("**Save this policy in the log**")
        name = st.text_input("Name", placeholder="Release gate for March", max_chars=120)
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
    save_decision(session.workspace(), decision)
    session.adopt(decision)
    st.toast("Saved in the log below.", icon=":material/check:")
    st.rerun()
