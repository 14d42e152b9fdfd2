"""Try: one answer, its score, and its verdict under a threshold, score-only and strict. It saves no run."""

from importlib.resources import files

import streamlit as st

from evalcore.metrics.base import MetricConfig
from evalcore.ui.elements import explained, plain
from evalcore.ui.try_answer.examples import (
    EXAMPLES,
    LABELS,
    Texts,
    case_fields,
    example_texts,
    has_judge,
    offered_metrics,
    shown_fields,
)
from evalcore.ui.try_answer.scoring import METRIC, offer_judging, score_at_once
from evalcore.ui.try_answer.snippets import case_lines
from evalcore.ui.try_answer.verdicts import show_score_once, show_verdicts
from evalcore.ui.view import kept

BOXES = "try-texts"

_boxes = st.components.v2.component(
    "evalcore_try_texts",
    js=files(__name__).joinpath("texts.js").read_text(encoding="utf-8"),
    css=files(__name__).joinpath("try.css").read_text(encoding="utf-8"),
    isolate_styles=False,
)


def show() -> None:
    with st.container(gap=None):
        st.header("Try one answer", anchor=False)
        st.caption("A metric scores an answer once. The verdict depends on the rule that you choose.")
    with st.container(key="try"):
        case = st.container()
        result = st.container(key="try-result")
        code = st.container(gap="xsmall")
    names = list(EXAMPLES)
    example = case.segmented_control("Example", names, required=True, **kept("try example", names[0], names))
    texts = _edited_texts(example or names[0])
    with result:
        metric = _choose_metric()
        scored = fields = None
        with st.container(key="try-outcome"), explained():
            score = st.empty()
            fields = case_fields(metric, texts)
            scored = score_at_once(metric, texts) or offer_judging(metric, texts)
            if scored:
                with score.container(key="try-score", gap="xsmall"):
                    show_score_once(scored)
        show_verdicts(metric, scored)
    if fields:
        with code:
            st.caption(f"The Python beside each verdict starts from these lines. {_caveat(metric)}")
            st.code(case_lines(metric, fields), wrap_lines=True)
    with case:
        # Last, since the boxes hide the score until they are told that it is for their texts.
        _show_boxes(example or names[0], metric, texts)


def _choose_metric() -> MetricConfig:
    metrics = offered_metrics()
    names = list(metrics)
    name = st.selectbox(
        "Metric",
        names,
        format_func=lambda name: name if has_judge(metrics[name]) else f"{name} (no judge)",
        width=320,
        **kept(METRIC, names[0], names),
    )
    scorer = metrics[name].scorer
    steps = " ".join(scorer.settings.get("evaluation_steps", []))
    st.caption(plain(f"G-Eval, in which a judge grades by these steps: {steps}" if steps else scorer.summary))
    return metrics[name]


def _edited_texts(example: str) -> Texts:
    """The browser sends the edits, so whatever is not a text for one of the boxes is passed over."""
    texts = dict(example_texts(example))
    match st.session_state.get(BOXES, {}).get("edits"):
        case dict(edits) if isinstance(own := edits.get(example), dict):
            texts |= {name: own[name] for name in texts if isinstance(own.get(name), str)}
    return texts


def _show_boxes(example: str, metric: MetricConfig, texts: Texts) -> None:
    data = {
        "example": example,
        "labels": LABELS,
        "shown": shown_fields(metric),
        "original": example_texts(example),
        "scored": texts,
    }
    _boxes(key=BOXES, data=data, on_edits_change=lambda: None)


def _caveat(metric: MetricConfig) -> str:
    if metric.scorer.asks_judge:
        return "It asks the judge that your environment names, which may score differently."
    return "It needs evalcore's entailment extra." if has_judge(metric) else ""
