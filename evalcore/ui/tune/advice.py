"""A recommendation, applied with one click."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from evalcore.calibration import forms
from evalcore.calibration.applied import advise
from evalcore.calibration.forms import FormResult
from evalcore.calibration.recommendation import Recommendation
from evalcore.policy.thresholds import setting_text, threshold_text
from evalcore.store.decisions import Aim
from evalcore.ui import navigation, session
from evalcore.ui.cases import show_cases
from evalcore.ui.elements import bullets, plain
from evalcore.ui.tune.board import AdviceCard, fill_advice_card
from evalcore.ui.view import keep, kept, value
from evalcore.wording import counted, listed, percent

BALANCE, COST, LIMIT = GOALS = ("Best balance", "Lowest cost", "Certified limit")
FALSE_PASSES, BAD_SHARE = LIMITS = (
    "Of the bad answers, how many pass",
    "Of those that pass, how many are bad",
)
CARD_LETTERS = 55  # Of thresholds, that fit on the card beside the counts.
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
    control = partial(st.segmented_control, required=True, width="stretch")
    goal = _ask_for_one(control, "Recommend", "goal", first, GOALS)
    if goal == COST:
        label = "A false pass costs as much as this many false blocks"
        return replace(aim, cost=_ask_for_number(label, "cost", start.cost or 5, (0.01, 1e6)))
    return _ask_for_a_limit(aim, start) if goal == LIMIT else aim


def _ask_for_a_limit(aim: Aim, start: Aim) -> Aim:
    applied = BAD_SHARE if start.max_bad_share else FALSE_PASSES
    kind = _ask_for_one(st.radio, "Limit on", "limit on", applied, LIMITS)
    label, key, first = ("False-pass limit (%)", "limit", start.max_false_pass or 0.2)
    if kind == BAD_SHARE:
        label, key, first = ("Bad-share limit (%)", "share limit", start.max_bad_share or 0.1)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        limit = _ask_for_number(label, key, first * 100, (0.1, 99.0), step=5.0) / 100
        sure = _ask_for_number("Confidence (%)", "sure", start.confidence * 100, (50.0, 99.9)) / 100
    aim = replace(aim, confidence=sure)
    return replace(aim, max_bad_share=limit) if kind == BAD_SHARE else replace(aim, max_false_pass=limit)


def _ask_for_one(
    control: Callable[..., object], label: str, key: str, first: str, options: tuple[str, ...]
) -> str:
    """Present has no controls, and goes by what was chosen before."""
    if not session.presenting():
        control(label, options, label_visibility="collapsed", **kept(key, first, options))
    return value(key, first, options)


def _ask_for_number(
    label: str, key: str, first: float, ends: tuple[float, float], step: float = 1.0
) -> float:
    first = float(np.clip(round(first, 7), *ends))
    if not session.presenting():
        st.number_input(label, *ends, step=step, format="%g", **kept(key, first, between=ends))
    return value(key, first, between=ends)


def _take_offer(limit: float) -> None:
    keep("limit on", BAD_SHARE)
    keep("share limit", limit * 100.0)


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
    """Fills the card beside the counts and, except in Present, shows the whole recommendation in place."""
    aim = _subject(scope)
    aim = _ask(aim, (aim, *session.aims())[-1])
    advice = advise(session.run(), session.policy(), aim)
    better = advice.forms.advised if advice.forms and not advice.forms.is_taken else None
    chosen = aim.compared or aim.form != "gate"
    if better and not (chosen and advice.tuned):  # One recommendation, unless the user has taken a form.
        aim = replace(aim, form=better.form, compared=True)
        advice = advise(session.run(), session.policy(), aim)
        better = None
    fill_advice_card(_card(aim, advice), lambda: _apply(aim))
    if session.presenting():
        return aim, advice
    if better:
        st.caption(plain(f"This keeps the form that you chose. Below, {better.name} does better."))
    if advice.tuned:
        _show_recommendation(aim, advice)
    else:
        _show_refusal(advice)
    if advice.offer:
        limit, sentence = advice.offer
        st.markdown(plain(sentence))
        st.button("Certify that instead", on_click=_take_offer, args=[limit])
    return aim, advice


def _is_applied(aim: Aim, advice: Recommendation) -> bool:
    return advice.tuned == session.policy() and aim in session.aims()


def _card(aim: Aim, advice: Recommendation) -> AdviceCard:
    if not advice.tuned:
        return AdviceCard("The labels support none yet.", link="" if session.presenting() else "See why")
    link = "" if session.presenting() else "Caveats" if advice.caveats else "Details"
    return AdviceCard(
        _setting(advice), _outlook(advice), "Use these thresholds", link, _is_applied(aim, advice)
    )


def _setting(advice: Recommendation) -> str:
    if advice.weights and advice.threshold is not None:
        parts = sum(weight > 0 for weight in advice.weights.values())
        threshold = threshold_text(advice.run.metric(advice.metrics[0]), advice.threshold)
        return f"Require a blend of {counted(parts, 'metric')} at {threshold.removeprefix('at ')}."
    settings = [
        setting_text(advice.run.metric(name), threshold)
        for name, threshold in advice.thresholds.items()
        if threshold is not None
    ]
    if len(settings) > 1 and len(listed(settings)) > CARD_LETTERS:
        return f"Set a threshold on each of {len(settings):,} metrics."
    dropped = any(at is None and session.policy().rule(name).gates for name, at in advice.thresholds.items())
    return f"Require {'only ' if dropped else ''}{listed(settings)}."


def _outlook(advice: Recommendation) -> str:
    if advice.current_note:
        return "On these labels, though, your setting does better."
    # A meeting sees one figure on bad answers, which is the board's.
    if (expected := advice.expected) is None or session.presenting():
        return ""
    bad = f"{percent(expected.false_pass)} of bad answers to pass"
    if expected.bad_share is not None:
        bad = f"{percent(expected.bad_share)} of passing answers to be bad"
    return f"Expect about {bad}, and {percent(expected.false_block)} of good ones to be blocked."


def _show_recommendation(aim: Aim, advice: Recommendation) -> None:
    finding, *detail = advice.sentences
    st.markdown(f"**{plain(finding)}**\n{bullets(detail)}")
    if advice.current_note:
        st.caption(plain(advice.current_note))
    with st.container(horizontal=True):
        done = _is_applied(aim, advice)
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
