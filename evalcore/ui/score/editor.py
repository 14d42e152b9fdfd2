"""The dialog in which one metric is written, and tried on a few cases."""

from math import isnan

import streamlit as st

from evalcore.errors import InputError
from evalcore.judge.endpoint import Endpoint
from evalcore.judge.entailment import extra_is_installed
from evalcore.judge.loop import wait_for
from evalcore.metrics.base import Assignment
from evalcore.metrics.catalogue import CLASS_NAMES, metric_class
from evalcore.metrics.entailed import EntailmentScorer
from evalcore.policy.rules import show_score
from evalcore.run import Run
from evalcore.scoring.estimate import estimate
from evalcore.scoring.job import Job
from evalcore.scoring.suite import SCORE_ONLY, metric_from, table_of
from evalcore.scoring.trial import TRIAL_CASES, trial_job
from evalcore.ui import session
from evalcore.ui.elements import explained, plain
from evalcore.ui.score.bench import bench
from evalcore.ui.score.settings import ask_settings
from evalcore.wording import counted, shortened

KINDS = [kind for kind in CLASS_NAMES if kind != "function"]  # The app runs no code of a user's.


def kind_label(kind: str) -> str:
    scorer = metric_class(kind).scorer_type
    if issubclass(scorer, EntailmentScorer) and not extra_is_installed():
        return f"{scorer.title} (needs the entailment extra)"
    return scorer.title if scorer.asks_judge else f"{scorer.title} (no key)"


@st.dialog("Metric", width="large", on_dismiss="rerun")
def edit_metric(old: Assignment | None, cases: Run | None, endpoint: Endpoint | None) -> None:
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
        if cases is None or (metric.scorer.asks_judge and (endpoint is None or endpoint.lacks_key)):
            st.caption(f"Choose {'cases' if cases is None else 'a judge'} first.")
        else:
            _offer_trial(trial_job(cases, metric, session.workspace(), endpoint))


def _threshold_key(old: Assignment | None, kind: str, default: float) -> str:
    """A box that can be emptied must have no default value, so its first value is put in its state."""
    key = f"threshold {kind} {old and old.name}"
    start = old.threshold if old else default
    st.session_state.setdefault(key, None if start is None else float(start))
    return key


def _save(old: Assignment | None, new: Assignment) -> None:
    metrics = {metric.name: metric for metric in bench().metrics}
    replaced = old.name if old else new.name
    if new.name in metrics and not (old and old.name == new.name):
        raise InputError(f"Another metric is named {new.name!r}; choose a different name.")
    bench().set_metrics(list((metrics | {replaced: new}).values()))
    st.rerun()


def _offer_trial(job: Job) -> None:
    (cost,) = wait_for(estimate(job))
    clicked = st.button("Try it", icon=":material/science:")
    if not clicked:
        st.caption(f"{counted(cost.needed, 'judge call')}, which the whole run will not pay for again.")
        return
    with st.spinner("Scoring"):
        run = wait_for(job.run())
    job.spending.check()
    (name,) = run.metrics
    for score, record in zip(run.metrics[name].scores, run.records(), strict=True):
        with st.container(border=True, gap="xsmall"):
            st.caption(
                plain(shortened(f"{record.get('input', '')} → {record.get('actual_output', '')}", 200))
            )
            said = plain(record.get(f"reason.{name}") or record.get(f"error.{name}", ""))
            st.markdown(f"**{'Unscored' if isnan(score) else show_score(score)}** &ensp; {said}")
    for note in run.notes:
        st.caption(plain(note))
