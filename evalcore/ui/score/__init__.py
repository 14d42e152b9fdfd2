"""Score: cases, metrics and a judge in; a run out. It is the only screen that spends judge calls."""

from dataclasses import replace
from functools import partial

import streamlit as st

from evalcore.judge.budget import CallBudget
from evalcore.limits import MAX_REPEATS
from evalcore.run import Run
from evalcore.scoring.job import DEFAULT_CONCURRENCY, MAX_CONCURRENCY, Job
from evalcore.ui import session
from evalcore.ui.elements import explained
from evalcore.ui.score.case_picker import choose_cases
from evalcore.ui.score.jobs import offer_job, offer_strict_answers, show_job
from evalcore.ui.score.judge import choose_judge
from evalcore.ui.score.metrics import choose_metrics
from evalcore.ui.score.state import ScoreScreenState
from evalcore.wording import counted


def show() -> None:
    state = ScoreScreenState.read()
    st.header("Score cases", anchor=False)
    st.caption("Each judge answer is paid for once and cached. Nothing is spent until you click.")
    progress = st.container()
    strict = st.container()
    left, right = st.columns([3, 2], gap="large")
    with left:
        st.subheader("1. Cases", anchor=False)
        cases = choose_cases(state)
    with right:
        st.subheader("3. Judge", anchor=False)
        endpoint = choose_judge()
    with left:
        st.subheader("2. Metrics", anchor=False)
        choose_metrics(state, cases, endpoint)
    with right, explained():
        st.subheader("4. Cost", anchor=False)
        with st.container(horizontal=True):
            concurrency = st.number_input("Calls at a time", 1, MAX_CONCURRENCY, DEFAULT_CONCURRENCY)
            repeats = st.number_input(
                "Repeats", 1, MAX_REPEATS, 1, help="Ask again to see how steady the judge is."
            )
            limit = st.number_input("Call limit", 1, value=None, placeholder="No limit")
        if cases is None or not state.metrics:
            st.caption("Choose cases and metrics to see what scoring them costs.")
        else:
            job = Job(
                cases,
                state.metrics,
                session.workspace(),
                endpoint,
                concurrency,
                repeats,
                CallBudget(limit),
            )
            offer_job(job, f"Score {counted(len(cases), 'case')}", partial(_named_after, cases))
    with strict:
        offer_strict_answers(endpoint, concurrency)
    with progress:
        show_job()


def _named_after(cases: Run, scored: Run) -> Run:
    """The unscored cases keep their name in the workspace."""
    return scored if cases.metrics else replace(scored, name=f"{cases.name} scored")
