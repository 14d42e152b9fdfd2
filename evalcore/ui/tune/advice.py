"""A recommendation, applied with one click."""

from dataclasses import replace

import numpy as np
import streamlit as st

from evalcore.calibration.applied import advise
from evalcore.calibration.recommendation import Recommendation
from evalcore.store.decisions import Aim
from evalcore.ui import navigation, session
from evalcore.ui.cases import show_cases
from evalcore.ui.elements import bullets, plain

BALANCE, COST, LIMIT = GOALS = ("Best balance", "Lowest cost", "Certified limit")


def _ask(aim: Aim, start: Aim) -> Aim:
    """`start` is what was applied last, so that a reload comes back to it."""
    first = LIMIT if start.max_false_pass else COST if start.cost else BALANCE
    goal = st.segmented_control(
        "Recommend",
        GOALS,
        default=first,
        required=True,
        key="goal",
        label_visibility="collapsed",
        width="stretch",
        persist_state="session",
    )
    if goal == COST:
        label = "A false pass costs as much as this many false blocks"
        cost = float(np.clip(start.cost or 5, 0.01, 1e6))
        cost = st.number_input(label, 0.01, 1e6, cost, 1.0, "%g", key="cost", persist_state="session")
        return replace(aim, cost=cost)
    if goal == LIMIT:
        left, right = st.columns(2, vertical_alignment="bottom")
        limit = left.number_input(
            "False-pass limit (%)",
            0.1,
            99.0,
            _percent(start.max_false_pass or 0.2, 0.1, 99),
            5.0,
            "%g",
            key="limit",
            persist_state="session",
        )
        sure = right.number_input(
            "Confidence (%)",
            50.0,
            99.9,
            _percent(start.confidence, 50, 99.9),
            1.0,
            "%g",
            key="sure",
            persist_state="session",
        )
        return replace(aim, max_false_pass=limit / 100, confidence=sure / 100)
    return aim


def _percent(share: float, low: float, high: float) -> float:
    return float(np.clip(round(share * 100, 7), low, high))


def _tuned_metrics(scope: str) -> tuple[str, ...]:
    if scope:
        return (scope,)
    gating = session.verdicts().gating_metrics
    # A metric that the applied advice left out stays in the question, or Apply would change the answer.
    joint = (aim.metrics for aim in session.aims() if aim.whole_gate and set(gating) <= set(aim.metrics))
    return next(joint, tuple(gating or session.run().metrics))


def show_advice(scope: str) -> None:
    with st.container(border=True):
        aim = Aim(_tuned_metrics(scope), whole_gate=not scope)
        aim = _ask(aim, (aim, *session.aims())[-1])
        advice = advise(session.run(), session.policy(), aim)
        finding, *detail = advice.sentences
        if not advice.tuned:
            st.markdown(f"**No recommendation.** {plain(finding)}\n\n{plain(' '.join(detail))}")
            if advice.rows and st.button("Read these cases"):
                _show_full_marks(advice.rows)
            if (labels := session.run().labels_for(scope)) is None or not labels.known.all():
                show_label_link("Label more answers")
            return
        st.markdown(f"**{plain(finding)}**\n{bullets(detail)}")
        if advice.current_note:
            st.caption(plain(advice.current_note))
        with st.container(horizontal=True):
            done = advice.tuned == session.policy() and aim in session.aims()
            st.button(
                "Applied" if done else "Apply",
                key="apply",
                type="primary",
                icon=":material/check:",
                disabled=done,
                on_click=_apply,
                args=[aim, advice],
            )
            if advice.bound:
                st.popover("What it assumes", type="tertiary").markdown(bullets(advice.caveats))


def show_label_link(words: str) -> None:
    if session.may_label() and not session.presenting():
        st.page_link(navigation.page("label"), label=words, icon=":material/checklist:")


@st.dialog("Bad answers with full marks", width="large")
def _show_full_marks(rows: tuple[int, ...]) -> None:
    show_cases(np.array(rows), "full marks")


def _apply(aim: Aim, advice: Recommendation) -> None:
    if advice.tuned:
        session.set_policy(advice.tuned)
        session.set_aims([*(other for other in session.aims() if not {*other.metrics} & {*aim.metrics}), aim])
