"""The dialog in which one metric is written, and tried on a few cases."""

from collections.abc import Mapping
from math import isnan
from typing import Any, get_args

import pandas as pd
import streamlit as st
from pydantic import PositiveInt

from evalcore.analysis.warnings import run_warnings
from evalcore.errors import InputError
from evalcore.judge.endpoint import Endpoint
from evalcore.judge.entailment_model import extra_is_installed
from evalcore.judge.threads import run_sync
from evalcore.metrics.base import MetricConfig
from evalcore.metrics.catalogue import CLASS_NAMES, metric_class
from evalcore.metrics.entailed import EntailmentScorer
from evalcore.metrics.scorer import Scorer
from evalcore.policy.rules import show_score
from evalcore.run import CASE_FIELDS, TEXT_FIELDS, Run
from evalcore.scoring.estimates import estimate
from evalcore.scoring.job import Job
from evalcore.scoring.runs import fields_in
from evalcore.scoring.suite import SCORE_ONLY, metric_from, table_of
from evalcore.scoring.trials import TRIAL_CASES, trial_job
from evalcore.ui import session
from evalcore.ui.elements import explained, plain, show_warnings
from evalcore.ui.score.case_picker import field_label
from evalcore.ui.score.state import ScoreScreenState
from evalcore.wording import counted, shortened

KINDS = [kind for kind in CLASS_NAMES if kind != "function"]  # The app runs no code of a user's.
STEPS = "Steps, one per line"
CRITERIA = "Criteria, which the judge turns into steps"
EXAMPLE_STEPS = """Check that the actual output states the same facts as the expected output.
Wrong or missing facts lower the score; different wording does not."""


def kind_label(kind: str) -> str:
    scorer = metric_class(kind).scorer_type
    if issubclass(scorer, EntailmentScorer) and not extra_is_installed():
        return f"{scorer.title} (needs the entailment extra)"
    return scorer.title if scorer.asks_judge else f"{scorer.title} (no key)"


@st.dialog("Metric", width="large", on_dismiss="rerun")
def edit_metric(old: MetricConfig | None, cases: Run | None, endpoint: Endpoint | None) -> None:
    table = table_of(old) if old else {}
    form, trial = st.columns([3, 2], gap="large")
    with form:
        kind = st.selectbox(
            "Type",
            KINDS,
            KINDS.index(table.get("type", KINDS[0])),
            format_func=kind_label,
            disabled=old is not None,
        )
        scorer = metric_class(kind).scorer_type
        st.caption(scorer.summary)
        with st.container(horizontal=True):
            name = st.text_input(
                "Name", table.get("name", "Correctness" if kind == "geval" else scorer.title)
            )
            threshold = st.number_input(
                "Threshold to start from",
                0.0,
                1.0,
                None,
                0.05,
                placeholder="Score-only",
                key=_threshold_key(old, kind, scorer.default_threshold),
                help="Leave it empty for score-only. Tuning it later is free.",
            )
        settings = ask_settings(scorer, table, cases)
        table |= settings | {
            "type": kind,
            "name": name,
            "threshold": SCORE_ONLY if threshold is None else threshold,
        }
        table = {key: value for key, value in table.items() if value is not None}
        if st.button("Save the metric", type="primary"):
            with explained():
                _save(old, metric_from(table))
    with trial, explained():
        st.markdown(f"**Try it on the first {TRIAL_CASES} cases**")
        try:
            metric = metric_from(table)
        except InputError as unfinished:
            st.caption(plain(unfinished))
            return
        show_warnings(metric.scorer.doubts)
        if cases is None or (metric.scorer.asks_judge and (endpoint is None or endpoint.lacks_key)):
            st.caption(f"Choose {'cases' if cases is None else 'a judge'} first.")
        else:
            _offer_trial(trial_job(cases, metric, session.workspace(), endpoint))


def _threshold_key(old: MetricConfig | None, kind: str, default: float) -> str:
    """A box that can be emptied must have no default value, so its first value is put in its state."""
    key = f"threshold {kind} {old and old.name}"
    start = old.threshold if old else default
    st.session_state.setdefault(key, None if start is None else float(start))
    return key


def _save(old: MetricConfig | None, new: MetricConfig) -> None:
    state = ScoreScreenState.read()
    metrics = {metric.name: metric for metric in state.metrics}
    replaced = old.name if old else new.name
    if new.name in metrics and not (old and old.name == new.name):
        raise InputError(f"Another metric is named {new.name!r}; choose a different name.")
    state.save_metrics(list((metrics | {replaced: new}).values()))
    st.rerun()


def _offer_trial(job: Job) -> None:
    cost = run_sync(estimate(job))
    clicked = st.button("Try it", icon=":material/science:")
    if not clicked:
        calls = f"{counted(cost.needed, 'judge call')}, which the whole run will not pay for again."
        st.caption(plain(" ".join([calls, *cost.sentences])))
        show_warnings([cost.change_of_default] if cost.change_of_default else [])
        return
    with st.spinner("Scoring"):
        run = run_sync(job.run())
    job.budget.check()
    (name,) = run.metrics
    doubts = tuple(job.metrics[0].scorer.doubts)  # They are on show already.
    for score, record in zip(run.metrics[name].scores, run.records(), strict=True):
        with st.container(border=True, gap="xsmall"):
            st.caption(
                plain(shortened(f"{record.get('input', '')} → {record.get('actual_output', '')}", 200))
            )
            said = plain(record.get(f"reason.{name}") or record.get(f"error.{name}", ""))
            st.markdown(f"**{'Unscored' if isnan(score) else show_score(score)}** &ensp; {said}")
    show_warnings([each for each in run_warnings(run, run.metrics) if not each.endswith(doubts)])
    for note in run.notes:
        st.caption(plain(note))


def ask_settings(scorer: type[Scorer], table: Mapping[str, Any], cases: Run | None) -> dict[str, Any]:
    """Inputs for a metric's own settings. They give part of a suite's table, with None for what is unset."""
    if scorer.type == "geval":
        graded = ask_g_eval(table, cases)
        examples = table.get("examples")
        if examples and not st.checkbox(f"Keep its {counted(len(examples), 'labelled example')}", True):
            graded["examples"] = None
        graded["ask_strict"] = st.checkbox(
            "Ask the strict question too",
            table.get("ask_strict", True),
            help="One more call per case. It makes the strict toggle exact rather than an estimate.",
        )
        return graded
    settings: dict[str, Any] = {}
    for name, field in scorer.model_fields.items():
        label = field_label(name)
        value = table.get(name, "" if field.is_required() else field.default)
        if isinstance(value, bool):
            settings[name] = st.checkbox(label, value, help=field.description)
        elif PositiveInt in get_args(field.annotation):
            settings[name] = st.number_input(label, 1, value=value, help=field.description)
        else:
            box = st.text_area if name == "expected_schema" else st.text_input
            settings[name] = box(label, value or "", help=field.description) or None
    return settings


def ask_g_eval(table: Mapping[str, Any], cases: Run | None, key: str = "") -> dict[str, Any]:
    """The inputs start from `table` again when `key` changes."""

    def keyed(part: str) -> str | None:
        return f"{key} {part}" if key else None

    shown = table.get("evaluation_params") or [
        name for name in TEXT_FIELDS if not cases or name in fields_in(cases)
    ]
    options = dict.fromkeys([*CASE_FIELDS, "metadata", "tags", *shown])
    fields = st.multiselect("The judge sees", options, shown, format_func=field_label, key=keyed("fields"))
    by_criteria = "criteria" in table and "evaluation_steps" not in table
    basis = st.radio("Grade by", (STEPS, CRITERIA), int(by_criteria), horizontal=True, key=keyed("basis"))
    steps = criteria = None
    if basis == STEPS:
        written = "\n".join(" ".join(step.splitlines()) for step in table.get("evaluation_steps", []))
        text = st.text_area(
            "Steps",
            written,
            "content",
            key=keyed("steps"),
            placeholder=EXAMPLE_STEPS,
            label_visibility="collapsed",
        )
        unchanged = text == written  # A step from a suite may span lines; rewriting it would miss the cache.
        steps = (
            table.get("evaluation_steps")
            if unchanged
            else [line for line in text.splitlines() if line.strip()]
        )
    else:
        criteria = st.text_area(
            "Criteria", table.get("criteria", ""), key=keyed("criteria"), label_visibility="collapsed"
        ).strip()
    with st.expander("Rubric: what each band of grades stands for", expanded="rubric" in table):
        rubric = _rubric(table.get("rubric", []), keyed("bands"))
    return {
        "evaluation_params": fields,
        "evaluation_steps": steps or None,
        "criteria": criteria or None,
        "rubric": rubric or None,
    }


def _rubric(bands: list[dict[str, Any]], key: str | None) -> list[dict[str, Any]]:
    rows = [(*band["score_range"], band["expected_outcome"]) for band in bands]
    grade = st.column_config.NumberColumn(min_value=0, max_value=10, step=1, required=True, width="small")
    edited = st.data_editor(
        pd.DataFrame(rows, columns=["From", "To", "Meaning"]).astype(
            {"From": "Int64", "To": "Int64", "Meaning": "str"}
        ),
        num_rows="dynamic",
        key=key,
        hide_index=True,
        column_config={
            "From": grade,
            "To": grade,
            "Meaning": st.column_config.TextColumn(required=True, width="large"),
        },
    )
    return [
        {"score_range": [int(low), int(high)], "expected_outcome": meaning}
        for low, high, meaning in edited.dropna().itertuples(index=False)
    ]
