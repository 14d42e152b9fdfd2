"""Score: cases, metrics and a judge in; a run out. Only it, Rubric and Try spend judge calls."""

import streamlit as st

from evalcore.ui.elements import explained
from evalcore.ui.score.case_picker import choose_cases, show_waiting_file
from evalcore.ui.score.judge import choose_judge
from evalcore.ui.score.metrics import choose_metrics
from evalcore.ui.score.offers import offer_resuming, offer_scoring, offer_strict_answers
from evalcore.ui.score.options import choose_options
from evalcore.ui.score.progress import show_job
from evalcore.ui.score.state import ScoreScreenState


def show() -> None:
    state = ScoreScreenState.read()
    st.header("Score cases", anchor=False)
    st.caption("Each judge answer is paid for once and cached. Nothing is spent until you click.")
    progress = st.container()
    offers = st.container()
    with st.container():
        show_waiting_file()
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
    options = state.draft.options
    with right, explained():
        st.subheader("4. Cost", anchor=False)
        choose_options(options)
        if cases is None or not state.metrics:
            st.caption("Choose cases and metrics to see what scoring them costs.")
        else:
            offer_scoring(state, cases, endpoint)
    with offers:
        offer_resuming(endpoint, options)
        offer_strict_answers(endpoint, options)
    with progress:
        show_job()
