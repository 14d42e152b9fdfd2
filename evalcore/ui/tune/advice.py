"""A recommendation, applied with one click."""

import numpy as np
import streamlit as st

from evalcore.calibration.labels import labels_for
from evalcore.calibration.recommendation import Recommendation, recommend
from evalcore.policy.rules import Policy
from evalcore.run import Run
from evalcore.ui import navigation, session
from evalcore.ui.cases import show_cases
from evalcore.ui.elements import bullets, plain

BALANCE, COST, LIMIT = GOALS = ("Best balance", "Lowest cost", "Certified limit")
APPLIED = "applied recommendations"


def _ask(metric: str | tuple[str, ...] | None) -> Recommendation:
    run = session.run()
    policy = session.policy()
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
        left, right = st.columns(2, vertical_alignment="bottom")
        limit = left.number_input(
            "False-pass limit (%)",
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
        # A metric that the applied advice left out stays in the question, or Apply would change the answer.
        policy = session.policy()
        joint = (
            applied.metrics
            for applied in _standing(session.run(), policy)
            if len(applied.metrics) > 1 and set(policy.gating) <= set(applied.metrics)
        )
        advice = _ask(scope or next(joint, None))
        finding, *detail = advice.sentences
        if not advice.tuned:
            st.markdown(f"**No recommendation.** {plain(finding)}\n\n{plain(' '.join(detail))}")
            if advice.rows and st.button("Read these cases"):
                _show_full_marks(advice.rows)
            if (labels := labels_for(session.run(), scope)) is None or np.isnan(labels.values).any():
                show_label_link("Label more answers")
            return
        st.markdown(f"**{plain(finding)}**\n{bullets(detail)}")
        if advice.current_note:
            st.caption(plain(advice.current_note))
        with st.container(horizontal=True):
            done = advice.tuned == session.policy()
            st.button(
                "Applied" if done else "Apply",
                key="apply",
                type="primary",
                icon=":material/check:",
                disabled=done,
                on_click=_apply,
                args=[advice],
            )
            if advice.bound:
                st.popover("What it assumes", type="tertiary").markdown(bullets(advice.caveats))


def show_label_link(words: str) -> None:
    if session.is_owner() and not session.presenting():
        st.page_link(navigation.page("label"), label=words, icon=":material/checklist:")


@st.dialog("Bad answers with full marks", width="large")
def _show_full_marks(rows: tuple[int, ...]) -> None:
    show_cases(np.array(rows), "full marks")


def _apply(advice: Recommendation) -> None:
    if advice.tuned:
        session.set_policy(advice.tuned)
        st.session_state.setdefault(APPLIED, {})[advice.metrics] = (session.run(), advice)


def applied_findings(run: Run, policy: Policy) -> list[str]:
    """The words of the recommendations that were applied to this run and still stand, for a decision."""
    return [
        sentence for advice in _standing(run, policy) for sentence in (*advice.sentences, *advice.caveats)
    ]


def _standing(run: Run, policy: Policy) -> list[Recommendation]:
    return [
        advice
        for tuned, advice in st.session_state.get(APPLIED, {}).values()
        if tuned is run and all(policy.rule(name) == advice.tuned.rule(name) for name in advice.metrics)
    ]
