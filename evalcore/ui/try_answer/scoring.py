"""Where the score comes from: the sample, arithmetic, the workspace's cache or, on a click, a judge."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import streamlit as st

from evalcore.errors import InputError
from evalcore.judge.endpoint import Endpoint
from evalcore.judge.entailment_model import INSTALL_EXTRA, extra_is_installed
from evalcore.judge.threads import run_sync
from evalcore.metrics.base import MetricConfig
from evalcore.run import Run
from evalcore.scoring.estimates import estimate
from evalcore.scoring.job import Job
from evalcore.scoring.runners import BackgroundJob
from evalcore.scoring.runs import run_of
from evalcore.test_case import LLMTestCase
from evalcore.ui import session
from evalcore.ui.elements import plain, show_warnings
from evalcore.ui.internals import rerun_every
from evalcore.ui.score.judge import choose_judge
from evalcore.ui.score.progress import REFRESH_SECONDS
from evalcore.ui.try_answer.examples import Scored, Texts, case_fields, has_judge, stored_score
from evalcore.ui.view import keep
from evalcore.wording import counted

if TYPE_CHECKING:
    from streamlit.delta_generator import DeltaGenerator

METRIC = "try metric"
FREE_METRIC = "Word Overlap"
ATTEMPT = "try attempt"
NO_JUDGE = (
    "No judge is set up. Choose one under Judge, or start evalcore with OPENAI_API_KEY or GROQ_API_KEY set."
)


@dataclass(eq=False)
class Attempt(BackgroundJob):
    """It outlives a rerun, so that moving the slider neither loses its answer nor offers it a second time."""

    scored: Scored | None = field(default=None, init=False)

    def _keep(self, scored: Run) -> None:
        self.scored = Scored.of(scored, self.job.metrics[0].name)

    def is_for(self, job: Job) -> bool:
        return all(getattr(self.job, part) == getattr(job, part) for part in ("given", "metrics", "endpoint"))


def one_case_job(metric: MetricConfig, texts: Texts, endpoint: Endpoint | None = None) -> Job:
    """Whatever reaches a judge or its cache starts here, and only for the host."""
    if has_judge(metric):
        session.require_owner()
    cases = [LLMTestCase(**case_fields(metric, texts))]
    return Job(run_of(cases, "Try"), [metric], session.workspace(), endpoint, given=cases)


def score_at_once(metric: MetricConfig, texts: Texts) -> Scored | None:
    """What anyone may have. None if it takes a judge."""
    if stored := stored_score(metric, texts):
        return stored
    if has_judge(metric):
        return None
    return Scored.of(run_sync(one_case_job(metric, texts).run()), metric.name)


def cached_score(job: Job) -> Scored | None:
    """If the cache has the grade and not the strict answer, the grade alone."""
    (metric,) = job.metrics
    for asked in (metric, replace(metric, ask_strict=False)):
        cached = replace(job, metrics=[asked], cache_only=True)
        if run_sync(estimate(cached)).is_all_cached:
            return Scored.of(run_sync(cached.run()), metric.name)
    return None


def offer_judging(metric: MetricConfig, texts: Texts) -> Scored | None:
    """Draw what it takes to have these texts judged, and give their score if they have been."""
    messages = st.container()
    controls = st.container(horizontal=True, vertical_alignment="center")
    buttons = controls.container(horizontal=True, vertical_alignment="center", width="content")
    try:
        if not session.is_owner():
            raise InputError(f"{metric.name} needs a judge for this text, and only the host can ask one.")
        endpoint = None
        if metric.scorer.asks_judge:
            with controls.popover("Judge", icon=":material/settings:"):
                endpoint = choose_judge()
            if endpoint is None:
                raise InputError(NO_JUDGE)
        elif not extra_is_installed():
            raise InputError(f"To score your own text with {metric.name}, {INSTALL_EXTRA}")
        with buttons:
            return _offer(one_case_job(metric, texts, endpoint), messages)
    except InputError as lacking:  # The right, a key or the entailment extra.
        messages.info(plain(lacking), icon=":material/info:")
        buttons.button(f"Use {FREE_METRIC}, which needs no judge", on_click=keep, args=[METRIC, FREE_METRIC])
        return None


def _offer(job: Job, messages: "DeltaGenerator") -> Scored | None:
    last: Attempt | None = st.session_state.get(ATTEMPT)
    attempt = last if last and last.is_for(job) else None
    if attempt and attempt.running:
        with messages:
            _show_waiting(attempt)
        st.button("Stop", icon=":material/stop:", on_click=attempt.stop)
        return None
    cost = run_sync(estimate(job))
    if cost.is_all_cached:
        return cached_score(job)
    # The cache holds no error, so only the attempt can tell of one.
    scored = attempt.scored if attempt else cached_score(job)
    if job.endpoint and job.endpoint.lacks_key:
        if scored:
            return scored
        raise InputError(NO_JUDGE)
    with messages:
        if attempt and attempt.problem and not scored:
            st.error(plain(attempt.problem), icon=":material/error:")
        show_warnings(cost.warnings)
        calls = f"This takes {counted(cost.needed, 'call')} to {cost.metrics[0].judge}."
        local = [] if job.asks_a_server else ["That model runs here, and is downloaded on first use."]
        st.caption(plain(" ".join([calls, *local, *cost.sentences])))
    label = "Ask again" if attempt else "Ask the strict question" if scored else "Score it"
    if st.button(label, type="primary", icon=":material/play_arrow:"):
        st.session_state[ATTEMPT] = Attempt(job)
        st.rerun()
    return scored


@st.fragment
def _show_waiting(attempt: Attempt) -> None:
    if not attempt.running:
        st.rerun()  # The whole page, for the verdicts and the count of judge calls.
    st.caption(plain(attempt.job.notice or "The judge is scoring this answer."))
    rerun_every(REFRESH_SECONDS, "try")
