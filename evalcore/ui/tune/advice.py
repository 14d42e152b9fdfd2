"""A recommendation, applied with one click."""

from dataclasses import replace

import numpy as np
import streamlit as st

from evalcore.calibration import forms
from evalcore.calibration.applied import advise
from evalcore.calibration.forms import FormResult
from evalcore.calibration.recommendation import Recommendation
from evalcore.store.decisions import Aim
from evalcore.ui import navigation, session
from evalcore.ui.cases import show_cases
from evalcore.ui.elements import bullets, plain

BALANCE, COST, LIMIT = GOALS = ("Best balance", "Lowest cost", "Certified limit")
FALSE_PASSES, BAD_SHARE = LIMITS = (
    "Of the bad answers, how many pass",
    "Of those that pass, how many are bad",
)
FIGURES = {
    forms.FALSE_PASS: "**{}** of bad answers pass",
    forms.FALSE_BLOCK: "**{}** of good answers are blocked",
    forms.BAD_SHARE: "**{}** of what passes is bad",
    forms.UNSCORED: "**{}** of answers are unscored",
    forms.NAMED_FIRST: ":small[:gray[Had you chosen it before seeing the labels, it would block {}.]]",
}


def _ask(aim: Aim, start: Aim) -> Aim:
    """`start` is what was applied last, so that a reload comes back to it."""
    first = LIMIT if start.max_false_pass or start.max_bad_share else COST if start.cost else BALANCE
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
    return _ask_for_a_limit(aim, start) if goal == LIMIT else aim


def _ask_for_a_limit(aim: Aim, start: Aim) -> Aim:
    if offered := st.session_state.pop("offered share", None):
        st.session_state.update({"limit on": BAD_SHARE, "share limit": offered * 100.0})
    # Defaults go through the state, since an offer sets it too.
    st.session_state.setdefault("limit on", BAD_SHARE if start.max_bad_share else FALSE_PASSES)
    kind = st.radio("Limit on", LIMITS, key="limit on", label_visibility="collapsed", persist_state="session")
    label, key, first = ("False-pass limit (%)", "limit", start.max_false_pass or 0.2)
    if kind == BAD_SHARE:
        label, key, first = ("Bad-share limit (%)", "share limit", start.max_bad_share or 0.1)
    st.session_state.setdefault(key, _percent(first, 0.1, 99))
    left, right = st.columns(2, vertical_alignment="bottom")
    limit = left.number_input(label, 0.1, 99.0, step=5.0, format="%g", key=key, persist_state="session")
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
    aim = replace(aim, confidence=sure / 100)
    return (
        replace(aim, max_bad_share=limit / 100)
        if kind == BAD_SHARE
        else replace(aim, max_false_pass=limit / 100)
    )


def _percent(share: float, low: float, high: float) -> float:
    return float(np.clip(round(share * 100, 7), low, high))


def _subject(scope: str) -> Aim:
    """What is tuned, and in which form."""
    if scope:
        return Aim((scope,))
    run = session.run()
    gating = session.verdicts().gating_metrics
    parts = session.policy().parts(gating)
    blended = len(gating) == 1 < len(run.blends.get(gating[0], ()))
    # A metric that the applied advice left out stays in the question, or Apply would change the answer.
    for aim in session.aims():
        if (
            aim.whole_gate
            and set(parts) <= set(aim.metrics) <= set(run.metrics)
            and (aim.form == "blend") == blended
        ):
            return Aim(aim.metrics, whole_gate=True, form=aim.form, compared=aim.compared)
    if blended:
        return Aim(tuple(run.blends[gating[0]]), whole_gate=True, form="blend")
    return Aim(tuple(gating or run.scored_metrics), whole_gate=True)


def show_advice(scope: str) -> tuple[Aim, Recommendation]:
    with st.container(border=True):
        aim = _subject(scope)
        aim = _ask(aim, (aim, *session.aims())[-1])
        advice = advise(session.run(), session.policy(), aim)
        better = advice.forms.advised if advice.forms and not advice.forms.is_taken else None
        chosen = aim.compared or aim.form != "gate"
        if better and not (chosen and advice.tuned):  # One recommendation, unless the user has taken a form.
            aim = replace(aim, form=better.form, compared=True)
            advice = advise(session.run(), session.policy(), aim)
        elif better:
            st.caption(plain(f"This keeps the form that you chose. Below, {better.name} does better."))
        if advice.tuned:
            _show_recommendation(aim, advice)
        else:
            _show_refusal(advice)
        if advice.offer:
            limit, sentence = advice.offer
            st.markdown(plain(sentence))
            st.button(
                "Certify that instead", on_click=st.session_state.update, args=[{"offered share": limit}]
            )
    return aim, advice


def _show_recommendation(aim: Aim, advice: Recommendation) -> None:
    finding, *detail = advice.sentences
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
            args=[aim],
        )
        if advice.bound:
            st.popover("What it assumes", type="tertiary").markdown(bullets(advice.caveats))


def _show_refusal(advice: Recommendation) -> None:
    st.markdown(f"**No recommendation.** {plain(advice.reason)}\n\n{plain(advice.sentences[-1])}")
    if advice.rows and st.button("Read these cases"):
        _show_full_marks(advice.rows)
    if (labels := session.run().labels_for(advice.scope)) is None or not labels.known.all():
        show_label_link("Label more answers")


def show_forms(aim: Aim, advice: Recommendation) -> None:
    if (compared := advice.forms) is None:
        return
    with st.container(gap=None):
        st.markdown(f"**Which form of gate?** {plain(compared.sentence)}")
        st.caption(plain(compared.note))
    for column, result in zip(st.columns(len(compared.results), border=True), compared.results, strict=True):
        with column:
            _show_form(result, replace(aim, form=result.form, compared=True), best=result is compared.advised)


def _show_form(result: FormResult, aim: Aim, best: bool) -> None:
    st.markdown(f"**{plain(result.title)}**" + (" :blue-badge[Take this]" if best else ""))
    figures = result.figures
    if result.found.expected is None:
        st.caption(plain(result.found.reason))
    st.markdown("  \n".join(FIGURES[heading].format(plain(share)) for heading, share in figures.items()))
    if result.found.expected is None:
        return
    policy = session.policy()
    done = aim in session.aims() and advise(session.run(), policy, aim).tuned == policy
    st.button(
        "In use" if done else "Use this form",
        key=f"form {result.form}",
        disabled=done,
        on_click=_apply,
        args=[aim],
    )


def show_label_link(words: str) -> None:
    if session.may_label() and not session.presenting():
        st.page_link(navigation.page("label"), label=words, icon=":material/checklist:")


@st.dialog("Bad answers with full marks", width="large")
def _show_full_marks(rows: tuple[int, ...]) -> None:
    show_cases(np.array(rows), "full marks")


def _apply(aim: Aim) -> None:
    advice = advise(session.run(), session.policy(), aim)
    if advice.tuned:
        tuned = {*advice.metrics, *advice.tuned.parts(advice.metrics)}
        session.set_policy(advice.tuned)
        session.set_aims([*(other for other in session.aims() if not tuned & {*other.metrics}), aim])
