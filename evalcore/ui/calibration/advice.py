"""A recommendation, applied with one click."""

import numpy as np
import streamlit as st

from evalcore.analysis.calibration import Recommendation, recommend
from evalcore.analysis.calibration.labelled import label_caveats
from evalcore.policy.rules import Policy
from evalcore.run import Run
from evalcore.ui import session
from evalcore.ui.calibration.notes import show_notes
from evalcore.ui.case_table import show_cases
from evalcore.ui.text import plain

BALANCE, COST, LIMIT = GOALS = ("Best balance", "Lowest cost", "Certified limit")
APPLIED = "applied recommendations"


def _ask(metric: str | None) -> Recommendation:
    run, policy = session.run(), session.policy()
    goal = st.segmented_control(
        "Recommend",
        GOALS,
        default=BALANCE,
        required=True,
        key="goal",
        label_visibility="collapsed",
        width="stretch",
        persist_state="session",
    )
    if goal == COST:
        label = "A false pass costs as much as this many false blocks"
        cost = st.number_input(label, 0.01, 1e6, 5.0, 1.0, "%g", key="cost", persist_state="session")
        return recommend(run, metric, cost=cost, policy=policy)
    if goal == LIMIT:
        left, right = st.columns(2)
        limit = left.number_input(
            "Bad answers passed, at most (%)",
            0.1,
            99.0,
            20.0,
            5.0,
            "%g",
            key="limit",
            persist_state="session",
        )
        sure = right.number_input(
            "Confidence (%)", 50.0, 99.9, 95.0, 1.0, "%g", key="sure", persist_state="session"
        )
        return recommend(run, metric, max_false_pass=limit / 100, confidence=sure / 100, policy=policy)
    return recommend(run, metric, policy=policy)


def show_advice(scope: str) -> None:
    with st.container(border=True):
        advice = _ask(scope or None)
        finding, *detail = advice.sentences
        st.markdown(f"**{'' if advice.policy else 'No recommendation. '}{plain(finding)}**")
        st.write(plain(" ".join(detail)))
        if advice.policy:
            done = advice.policy == session.policy()
            st.button(
                "Applied" if done else "Apply",
                key="apply",
                type="primary",
                icon=":material/check:",
                disabled=done,
                on_click=_apply,
                args=[advice],
            )
            told_below = label_caveats(session.run(), scope)
            show_notes([caveat for caveat in advice.caveats if caveat not in told_below])
        elif advice.rows and st.button("Read these cases"):
            _show_full_marks(advice.rows)


@st.dialog("Bad answers with full marks", width="large")
def _show_full_marks(rows: tuple[int, ...]) -> None:
    show_cases(np.array(rows), "full marks")


def _apply(advice: Recommendation) -> None:
    if advice.policy:
        session.set_policy(advice.policy)
        st.session_state.setdefault(APPLIED, {})[advice.metrics] = (session.run(), advice)


def applied_findings(run: Run, policy: Policy) -> list[str]:
    """The words of the recommendations that were applied to this run and still stand, for a decision."""
    return [
        sentence
        for tuned, advice in st.session_state.get(APPLIED, {}).values()
        if tuned is run and all(policy.rule(name) == advice.policy.rule(name) for name in advice.metrics)
        for sentence in (*advice.sentences, *advice.caveats)
    ]
