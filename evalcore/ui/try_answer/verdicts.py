"""One score under three rules, each with its verdict, its meaning and its lines of Python."""

from importlib.resources import files
from typing import Any

import streamlit as st

from evalcore.metrics.base import MetricConfig
from evalcore.metrics.entailed import EntailmentScorer
from evalcore.policy.rules import Rule, show_score
from evalcore.policy.verdicts import GRID, Verdict, metric_verdicts
from evalcore.run import DEFAULT_THRESHOLD
from evalcore.ui import view
from evalcore.ui.elements import plain, show_warnings
from evalcore.ui.try_answer.examples import Scored
from evalcore.ui.try_answer.snippets import rule_lines

THRESHOLD = "try threshold"
STEPS = GRID.tolist()
SCORE_ONLY = Rule()
STRICT = Rule(strict=True)
UNDER_A_THRESHOLD = (
    "The answer passes if its score is at least the threshold; use this when nearly right is good enough."
)
UNDER_SCORE_ONLY = (
    "The score is recorded but can fail nothing; use this to watch a metric that you do not trust yet."
)
WHEN_STRICT = "use this when any flaw must block the answer."

_heading = st.components.v2.component(
    "evalcore_try_verdict",
    js=files(__package__).joinpath("verdict.js").read_text(encoding="utf-8"),
    isolate_styles=False,
)


def verdict_under(rule: Rule, scored: Scored | None) -> Verdict:
    if scored is None:
        return Verdict.NO_VERDICT if rule == SCORE_ONLY else Verdict.UNSCORED
    return Verdict(metric_verdicts(scored.scores, rule)[0])


def chosen_threshold() -> float:
    return view.value(THRESHOLD, DEFAULT_THRESHOLD, STEPS)


def show_score_once(scored: Scored) -> None:
    if error := scored.said("error"):
        st.error(plain(error), icon=":material/error:")
    if scored.score is None:
        if not error:
            st.info(plain(f"The metric does not apply. {scored.said('reason')}"), icon=":material/info:")
        return
    judge = scored.scores.info.judge
    source = f"Judged by {judge}" if judge else "Counted with no judge"
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        # With as many digits as it takes to be on the right side of the slider's nearest step.
        st.metric("Score", show_score(scored.score, round(scored.score, 2)), width="content")
        with st.container(gap=None):
            st.markdown(plain(scored.said("reason")))
            st.caption(
                plain(f"{source}, and stored with the sample." if scored.from_sample else f"{source}.")
            )
    show_warnings(scored.warnings)


def show_verdicts(metric: MetricConfig, scored: Scored | None) -> None:
    threshold = chosen_threshold()
    # The browser looks the verdict up while the thumb is held, and so needs no copy of the rule.
    slider = {
        "threshold": threshold,
        "score": scored and scored.score,
        "verdicts": [verdict_under(Rule(step), scored).word for step in STEPS],
    }
    _show_rule("Threshold", Rule(threshold), UNDER_A_THRESHOLD, metric, scored, slider=slider)
    _show_rule("Score-only", SCORE_ONLY, UNDER_SCORE_ONLY, metric, scored)
    _show_rule("Strict", STRICT, f"{_strict_meaning(metric)}; {WHEN_STRICT}", metric, scored)


def _strict_meaning(metric: MetricConfig) -> str:
    if metric.scorer.ratio:
        return "Only a perfect score passes"
    if isinstance(metric.scorer, EntailmentScorer):
        return "The answer passes only if every sentence that is checked holds"
    return "The judge is asked a second, yes-or-no question, and only a yes passes"


def _show_rule(
    title: str,
    rule: Rule,
    meaning: str,
    metric: MetricConfig,
    scored: Scored | None,
    slider: dict[str, Any] | None = None,
) -> None:
    key = f"try-{title.lower()}"
    verdict = verdict_under(rule, scored)
    has_score = scored is not None and scored.score is not None
    is_estimate = rule.strict and has_score and scored and scored.scores.strict_kind == "estimate"
    printed = {Verdict.PASS: "True", Verdict.FAIL: "False", Verdict.NO_VERDICT: "None"}.get(verdict, "")

    def take_threshold() -> None:
        view.keep(THRESHOLD, st.session_state[f"{key}-verdict"].threshold, DEFAULT_THRESHOLD)

    with st.container(border=True, key=key, horizontal=True, vertical_alignment="center", gap="medium"):
        with st.container(gap="xsmall"):
            data = {"title": title, "verdict": verdict.word, "slider": slider}
            _heading(key=f"{key}-verdict", data=data, on_threshold_change=take_threshold)
            st.markdown(meaning)
            if is_estimate:
                st.caption("**This is an estimate.** No strict answer is stored, so the top grade stands in.")
            elif rule.strict and scored and scored.said("strict_reason") not in ("", scored.said("reason")):
                st.container(key="try-strict-reason").caption(
                    plain(f"The judge said: {scored.said('strict_reason')}")
                )
        st.code(rule_lines(metric, rule, printed if has_score and not is_estimate else ""), wrap_lines=True)
