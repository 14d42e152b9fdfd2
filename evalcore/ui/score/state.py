"""What is being set up and scored. It belongs to the process, so that a reload of the page finds it again."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st

from evalcore.errors import InputError
from evalcore.metrics.base import MetricConfig
from evalcore.run import Run
from evalcore.scoring.job import Job
from evalcore.scoring.runners import BackgroundJob
from evalcore.ui import session


@dataclass
class ScoreScreenState:
    cases_id: int | None = None
    metrics: list[MetricConfig] = field(default_factory=list)
    edited: bool = False  # Until then, the metrics are those of the chosen run.
    base_url: str = ""  # As typed. A typed key is not here: it stays with its browser tab.
    model: str = ""
    work: BackgroundJob | None = None
    _starting: threading.Lock = field(default_factory=threading.Lock)

    @property
    def busy(self) -> bool:
        return self.work is not None and self.work.running

    def set_metrics(self, metrics: list[MetricConfig]) -> None:
        self.metrics = metrics
        self.edited = True

    def start(self, job: Job, finish: Callable[[Run], Run]) -> None:
        session.require_owner()
        with self._starting:
            if self.busy:
                raise InputError("A run is being scored already. Wait for it, or stop it.")
            self.work = BackgroundJob(job, finish)


@st.cache_resource(show_spinner=False)
def _screen_state(workspace: str) -> ScoreScreenState:
    return ScoreScreenState()


def screen_state() -> ScoreScreenState:
    session.require_owner()
    return _screen_state(str(session.workspace().path))
