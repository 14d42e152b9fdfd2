"""What a job will cost, shown before the click that spends it."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from evalcore.judge.loop import wait_for
from evalcore.run import Run
from evalcore.scoring.estimate import Estimate, estimate
from evalcore.scoring.job import Job
from evalcore.scoring.meter import judge_calls_made
from evalcore.ui.elements import plain
from evalcore.ui.score.bench import bench
from evalcore.wording import counted, listed

COUNTED_UNASKED = 50_000  # Scores. A larger job takes seconds to count, so that waits for a click too.


def offer_job(job: Job, label: str, finish: Callable[[Run], Run], main: bool = True) -> None:
    """The screen's main job has the primary button, and its cost metric by metric."""
    no_judge = job.endpoint is None or job.endpoint.lacks_key
    if no_judge and any(metric.scorer.asks_judge for metric in job.metrics):
        names = listed([metric.name for metric in job.metrics if metric.scorer.asks_judge])
        st.info(f"Choose a judge for {plain(names)}.", icon=":material/info:")
        return
    if bench().busy:
        st.caption("A run is in progress at the top of this page.")
        return
    if (estimates := _estimates(job, label)) is None:
        return
    needed, cached = sum(each.needed for each in estimates), sum(each.cached for each in estimates)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(label, type="primary" if main else "secondary", icon=":material/play_arrow:"):
            bench().start(job, finish)
            st.rerun()
        st.markdown(f"**{counted(needed, 'judge call')} needed**, and {cached:,} already cached.")
    if main:
        rows = [
            (each.metric, each.judge or "none", each.needed, each.cached, each.incomplete_cases)
            for each in estimates
        ]
        frame = pd.DataFrame(rows, columns=["Metric", "Judge", "Needed", "Cached", "Missing a field"])
        st.dataframe(frame if frame.iloc[:, -1].any() else frame.iloc[:, :-1], hide_index=True)


def _estimates(job: Job, label: str) -> list[Estimate] | None:
    """Counted again only when the job, or what has been asked, has changed."""
    judge = job.endpoint and (job.endpoint.base_url, job.endpoint.model)
    basis = (job.cases, list(job.metrics), judge, job.repeats, judge_calls_made())
    key = f"estimate for {label}"
    if st.session_state.get(key, (None,))[0] != basis:
        if job.total > COUNTED_UNASKED and not st.button("Count the calls needed", key=f"count for {label}"):
            return None
        with st.spinner("Counting the calls needed"):
            st.session_state[key] = (basis, wait_for(estimate(job)))
    estimates: list[Estimate] = st.session_state[key][1]
    return estimates
