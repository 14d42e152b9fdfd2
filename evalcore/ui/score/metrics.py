"""The list of metrics, and the suite file that holds it."""

import streamlit as st

from evalcore.judge.endpoint import Endpoint
from evalcore.metrics.base import MetricConfig
from evalcore.run import Run
from evalcore.scoring.suite import parse_suite, suite_text
from evalcore.ui.elements import explained_later, plain, show_error_at
from evalcore.ui.internals import download_button
from evalcore.ui.score.metric_editor import edit_metric, kind_label
from evalcore.ui.score.state import ScoreScreenState


def choose_metrics(state: ScoreScreenState, cases: Run | None, endpoint: Endpoint | None) -> None:
    metrics = state.metrics
    for position, metric in enumerate(metrics):
        with st.container(horizontal=True, vertical_alignment="center", key=f"metric-{position}"):
            kind = kind_label(metric.scorer.type).removeprefix(f"{metric.name} ")
            about = str(metric.rule) if kind == metric.name else f"{metric.rule} &ensp; {kind}"
            st.markdown(f"**{plain(metric.name)}** &ensp; :gray[{about}]", width="stretch")
            if st.button("Edit", key=f"edit {position}", icon=":material/edit:", type="tertiary"):
                edit_metric(metric, cases, endpoint)
            st.button(
                "Remove",
                key=f"remove {position}",
                icon=":material/close:",
                type="tertiary",
                on_click=_remove,
                args=[metric],
            )
    if not metrics:
        st.caption("None yet. G-Eval grades by steps that you write; Word Overlap needs no judge.")
    with st.container(horizontal=True):
        if st.button("Add a metric", icon=":material/add:"):
            edit_metric(None, cases, endpoint)
        with st.popover("Load a suite", icon=":material/upload:"):
            st.file_uploader(
                "A suite file, which replaces this list", key="suite file", on_change=_load_suite
            )
        if metrics:
            download_button(
                "Save as a suite",
                suite_text(metrics),
                "suite.toml",
                icon=":material/download:",
                help="For `evalcore score`",
            )
        if state.run_metrics and state.run_metrics != metrics:
            st.button(
                "Use the run's metrics",
                icon=":material/history:",
                help="Replace this list with the metrics that the chosen run was scored with.",
                on_click=lambda: ScoreScreenState.read().save_metrics(None),
            )
    show_error_at("suite")


def _remove(metric: MetricConfig) -> None:
    state = ScoreScreenState.read()
    state.save_metrics([other for other in state.metrics if other.name != metric.name])


def _load_suite() -> None:
    if file := st.session_state["suite file"]:
        with explained_later("suite"):
            ScoreScreenState.read().save_metrics(parse_suite(file.getvalue(), file.name))
