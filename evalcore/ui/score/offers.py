"""The jobs that the screen offers, each with its cost before the click."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from evalcore.judge.budget import CallBudget, judge_calls_made
from evalcore.judge.endpoint import Endpoint
from evalcore.judge.threads import run_sync
from evalcore.metrics.base import MetricConfig
from evalcore.run import CASE_FIELDS, TEXT_FIELDS, Run
from evalcore.run_builder import SCORING_STOPPED
from evalcore.scoring.estimates import Estimate, estimate
from evalcore.scoring.job import DEFAULT_CONCURRENCY, Job
from evalcore.scoring.rescoring import WITH_STRICT, lacking_strict, strict_questions, with_strict_answers
from evalcore.scoring.runners import BackgroundRun
from evalcore.scoring.runs import fields_in
from evalcore.scoring.suite import parse_suite, suite_text
from evalcore.store.draft import ScoringOptions
from evalcore.store.jobs import UnfinishedJob, dismiss_job, job_key, record_start, resumable_jobs
from evalcore.ui import cache, session
from evalcore.ui.elements import explained, plain, show_warnings
from evalcore.ui.score.case_picker import field_label
from evalcore.ui.score.state import ScoreScreenState
from evalcore.wording import counted, listed

MAX_SCORES_TO_ESTIMATE = 50_000  # Scores. A larger job takes seconds to count, so that waits for a click too.


def offer_scoring(state: ScoreScreenState, cases: Run, endpoint: Endpoint | None) -> None:
    job = _job(cases, state.metrics, endpoint, state.draft.options)
    name = cases.name if cases.metrics else f"{cases.name} scored"  # The unscored cases keep their name.
    judged = {each.name for each in job.metrics if each.scorer.asks_judge and each.model is None}
    warn_of_another_judge([cases.metrics[name].info.judge for name in judged & set(cases.metrics)], endpoint)
    assert state.entry
    cases_id = state.entry.id
    if found := offer_job(
        job, f"Score {counted(len(cases), 'case')}", lambda: _start(job, name, cases_id), main=True
    ):
        _show_by_metric(found)


def offer_resuming(endpoint: Endpoint | None, options: ScoringOptions) -> None:
    """The newest job that was stopped, or that the app did not live to finish."""
    entries = {entry.id: entry for entry in session.runs()}
    unfinished = next((job for job in resumable_jobs(session.workspace()) if job.cases_id in entries), None)
    if unfinished is None or session.server().is_scoring:
        return
    with st.container(border=True, key="resume"), explained():
        metrics = parse_suite(unfinished.suite.encode(), "The unfinished run in the workspace")
        with st.container(horizontal=True, vertical_alignment="center"):
            names = listed([metric.name for metric in metrics])
            st.markdown(
                f"**The run “{plain(unfinished.name)}” is not finished.** It scores {plain(names)}.",
                width="stretch",
            )
            st.button(
                "Dismiss", type="tertiary", on_click=dismiss_job, args=[session.workspace(), unfinished.id]
            )
        warn_of_another_judge([unfinished.judge], endpoint)
        cases = cache.saved_run(session.workspace(), entries[unfinished.cases_id])
        options = replace(options, repeats=unfinished.repeats, batch=bool(unfinished.batch))
        job = _job(cases, metrics, endpoint, options)
        offer_job(job, "Resume", lambda: _start(job, unfinished.name, unfinished.cases_id))


def offer_strict_answers(endpoint: Endpoint | None, options: ScoringOptions) -> None:
    """Offer to fetch just the strict answers that the open run lacks."""
    if (entry := session.entry()) is None:
        return
    run = cache.saved_run(session.workspace(), entry)
    if run.texts.empty or not (rows := lacking_strict(run)):
        return
    if SCORING_STOPPED in run.incomplete and not run.name.endswith(WITH_STRICT):
        return  # Finishing the run comes first.
    if (scoring := session.server().scoring) and scoring.source is run and not scoring.problem:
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
        warn_of_another_judge([info.judge for info in lacking], endpoint)
        job = _job(run, strict_questions(lacking, fields), endpoint, replace(options, repeats=1))
        job.only = rows
        start = partial(BackgroundRun, job, with_strict_answers)
        offer_job(job, "Fetch the strict answers", lambda: session.server().start_scoring(start))


def warn_of_another_judge(earlier: Iterable[str], endpoint: Endpoint | None) -> None:
    if endpoint and not endpoint.lacks_key and (others := sorted(set(earlier) - {"", endpoint.name})):
        chosen = f"The chosen judge is {endpoint.name}, which may grade differently."
        show_warnings([f"The grades so far are by {listed(others)}. {chosen}"])


def _job(
    cases: Run, metrics: Sequence[MetricConfig], endpoint: Endpoint | None, options: ScoringOptions
) -> Job:
    return Job(
        cases,
        metrics,
        session.workspace(),
        endpoint,
        options.concurrency or DEFAULT_CONCURRENCY,
        options.repeats,
        CallBudget(options.max_calls, options.max_cost),
        batch=options.batch,
    )


def _start(job: Job, name: str, cases_id: int) -> None:
    judge = job.endpoint.name if job.endpoint and job.asks_a_server else ""
    unfinished = UnfinishedJob(name, cases_id, suite_text(job.metrics), job.repeats, job.batch, judge)
    record_start(job.workspace, job_key(job.cases, [metric.name for metric in job.metrics]), unfinished)
    session.server().start_scoring(
        partial(BackgroundRun, job, lambda cases, scored: replace(scored, name=name))
    )


def offer_job(job: Job, label: str, start: Callable[[], None], main: bool = False) -> Estimate | None:
    """The estimate, if the job can be started now."""
    if job.asks_a_server and (job.endpoint is None or job.endpoint.lacks_key):
        names = listed([metric.name for metric in job.metrics if metric.scorer.asks_judge])
        st.info(f"Choose a judge for {plain(names)}.", icon=":material/info:")
        return None
    if session.server().is_scoring:
        st.caption("A run is in progress at the top of this page.")
        return None
    if (found := _estimate(job, label)) is None:
        return None
    show_warnings(found.warnings)
    with st.container(horizontal=not main, vertical_alignment="top" if main else "center"):
        calls = f"**{counted(found.needed, 'judge call')} needed**, and {found.cached:,} already cached."
        clicked = st.button(label, type="primary" if main else "secondary", icon=":material/play_arrow:")
        st.markdown(" ".join([calls, *map(plain, found.sentences)]), width="stretch")
    if clicked:
        session.require_owner()
        start()
        st.rerun()
    return found


def _estimate(job: Job, label: str) -> Estimate | None:
    """Counted again only when the job, or what has been asked, has changed."""
    settings = (job.endpoint and job.endpoint.identity, job.repeats, job.batch, job.budget.max_cost)
    basis = (job.cases, list(job.metrics), settings, judge_calls_made(), session.server().scoring)
    key = f"estimate for {label}"
    if st.session_state.get(key, (None,))[0] != basis:
        if job.total > MAX_SCORES_TO_ESTIMATE and not st.button(
            "Count the calls needed", key=f"count for {label}"
        ):
            return None
        with st.spinner("Counting the calls needed"):
            st.session_state[key] = (basis, run_sync(estimate(job)))
    found: Estimate = st.session_state[key][1]
    return found


def _show_by_metric(found: Estimate) -> None:
    columns = {
        "Metric": [each.metric for each in found.metrics],
        "Judge": [each.judge or "none" for each in found.metrics],
        "Needed": [each.needed for each in found.metrics],
        "Cached": [each.cached for each in found.metrics],
    }
    frame = pd.DataFrame(columns)
    if found.cost:
        frame["Cost"] = [each.cost for each in found.metrics]
    if any(each.incomplete_cases for each in found.metrics):
        frame["Missing a field"] = [each.incomplete_cases for each in found.metrics]
    st.dataframe(frame, hide_index=True)
