"""Scoring jobs on screen: the cost before the click, the progress, and how the last one ended."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from evalcore.judge.budget import judge_calls_made
from evalcore.judge.client import run_sync
from evalcore.judge.endpoint import Endpoint
from evalcore.run import CASE_FIELDS, TEXT_FIELDS, Run
from evalcore.scoring.job import Job
from evalcore.scoring.preflight import CostEstimate, estimate
from evalcore.scoring.rescoring import lacking_strict, strict_questions, with_strict_answers
from evalcore.scoring.runners import BackgroundJob
from evalcore.scoring.runs import fields_in
from evalcore.scoring.summary import usage_text
from evalcore.ui import cache, navigation, session
from evalcore.ui.elements import bullets, explained, plain, show_warnings
from evalcore.ui.score.case_picker import field_label
from evalcore.wording import counted, listed

MAX_SCORES_TO_ESTIMATE = 50_000  # Scores. A larger job takes seconds to count, so that waits for a click too.
REFRESH_SECONDS = 0.5


def offer_job(job: Job, label: str, finish: Callable[[Run], Run], main: bool = True) -> None:
    """The screen's main job has the primary button, and its cost metric by metric."""
    no_judge = job.endpoint is None or job.endpoint.lacks_key
    if no_judge and any(metric.scorer.asks_judge for metric in job.metrics):
        names = listed([metric.name for metric in job.metrics if metric.scorer.asks_judge])
        st.info(f"Choose a judge for {plain(names)}.", icon=":material/info:")
        return
    if session.server().is_scoring:
        st.caption("A run is in progress at the top of this page.")
        return
    if (estimates := _estimates(job, label)) is None:
        return
    needed = sum(each.needed for each in estimates)
    cached = sum(each.cached for each in estimates)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(label, type="primary" if main else "secondary", icon=":material/play_arrow:"):
            session.require_owner()
            session.server().start_scoring(job, finish)
            st.rerun()
        st.markdown(f"**{counted(needed, 'judge call')} needed**, and {cached:,} already cached.")
    if main:
        rows = [
            (each.metric, each.judge or "none", each.needed, each.cached, each.incomplete_cases)
            for each in estimates
        ]
        frame = pd.DataFrame(rows, columns=["Metric", "Judge", "Needed", "Cached", "Missing a field"])
        st.dataframe(frame if frame.iloc[:, -1].any() else frame.iloc[:, :-1], hide_index=True)


def _estimates(job: Job, label: str) -> list[CostEstimate] | None:
    """Counted again only when the job, or what has been asked, has changed."""
    judge = job.endpoint and (job.endpoint.base_url, job.endpoint.model)
    basis = (job.cases, list(job.metrics), judge, job.repeats, judge_calls_made())
    key = f"estimate for {label}"
    if st.session_state.get(key, (None,))[0] != basis:
        if job.total > MAX_SCORES_TO_ESTIMATE and not st.button(
            "Count the calls needed", key=f"count for {label}"
        ):
            return None
        with st.spinner("Counting the calls needed"):
            st.session_state[key] = (basis, run_sync(estimate(job)))
    estimates: list[CostEstimate] = st.session_state[key][1]
    return estimates


def offer_strict_answers(endpoint: Endpoint | None, concurrency: int) -> None:
    """Offer to fetch just the strict answers that the open run lacks."""
    if (entry := session.entry()) is None:
        return
    run = cache.saved_run(session.workspace(), entry)
    if run.texts.empty or not (rows := lacking_strict(run)):
        return
    if (scoring := session.server().scoring) and scoring.job.cases is run and not scoring.problem:
        return  # They are being fetched, or the copy that has them is offered above.
    lacking = [run.metrics[name].info for name in rows]
    with st.container(border=True), explained():
        names = listed(list(rows))
        st.markdown(
            f"**{plain(run.name)} lacks strict answers for {plain(names)}.** Fetching them makes strict mode "
            "exact, in a copy of the run whose graded scores stay as they are."
        )
        fields = [name for name in TEXT_FIELDS if name in fields_in(run)]
        if any("evaluation_params" not in info.definition for info in lacking):
            question = "The file does not say which fields its judge saw. Show these"
            fields = st.multiselect(question, CASE_FIELDS, fields, format_func=field_label)
        others = sorted(
            {info.judge for info in lacking if info.judge and endpoint and info.judge != endpoint.model}
        )
        if others and endpoint and not endpoint.lacks_key:
            st.warning(
                plain(f"The grades are by {listed(others)}, and the judge chosen below is {endpoint.model}.")
            )
        job = Job(
            run, strict_questions(lacking, fields), session.workspace(), endpoint, concurrency, only=rows
        )
        offer_job(job, "Fetch the strict answers", partial(with_strict_answers, run), main=False)


def show_job() -> None:
    if (scoring := session.server().scoring) is None:
        return
    running = scoring.running
    session.refresh()  # The job may have saved its run since this rerun began.
    if running or scoring.run_id in [None, *(entry.id for entry in session.runs())]:
        with st.container(border=True):
            (_show_progress if running else _show_end)(scoring)


@st.fragment(run_every=REFRESH_SECONDS)
def _show_progress(scoring: BackgroundJob) -> None:
    if not scoring.running:
        st.rerun()
    job = scoring.job
    stopping = bool(job.budget.stopped)
    with st.container(horizontal=True, vertical_alignment="center"):
        doing = "Stopping once the calls in flight are in" if stopping else f"Scoring {plain(job.cases.name)}"
        st.progress(job.done / job.total, f"**{doing}**: {job.done:,} of {job.total:,} scores")
        st.button("Stop", icon=":material/stop:", on_click=scoring.stop, disabled=stopping)
    st.caption(
        f"{usage_text(job.budget)}. You can leave or reload this page; every answer is saved as it arrives."
    )


def _show_end(scoring: BackgroundJob) -> None:
    if scoring.run_id is None:
        st.error(plain(scoring.problem), icon=":material/error:")
        return
    st.subheader(plain(scoring.headline), anchor=False)
    advice = ["Score again to fetch only what is missing."] if scoring.problem else []
    show_warnings(scoring.warnings)
    if notes := [*scoring.notes, *advice]:
        st.caption(bullets(notes))
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Tune thresholds", type="primary", icon=":material/tune:"):
            session.open_run(scoring.run_id)
            session.server().scoring = None
            navigation.go_to("tune")
        st.caption(f"Spent {usage_text(scoring.job.budget)}. The run is saved in the workspace.")
