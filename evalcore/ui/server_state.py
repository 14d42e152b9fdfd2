"""What one server was started with and is doing. It is the same for every browser tab."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Lock
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import streamlit as st

from evalcore.calibration.open_cases import OpenCases
from evalcore.errors import InputError
from evalcore.ui.invitation import Invitation, Role
from evalcore.ui.sample import save_sample

if TYPE_CHECKING:
    from evalcore.board import BoardScores
    from evalcore.importers import ImportOptions
    from evalcore.policy.decision import Decision
    from evalcore.policy.rules import Policy
    from evalcore.scoring.runners import BackgroundJob

FIRST_FETCH_SECONDS = 2
DRAWING_SECONDS = 0.15  # What the browser takes to draw the board from its scores.


@dataclass
class ServerState:
    run_ids: list[int] = field(default_factory=list)  # From the command line. The first one opens.
    # Files that need an answer before they can be saved, with those that the command's flags gave.
    pending_files: "dict[Path, ImportOptions]" = field(default_factory=dict)
    waiting_ids: set[int] = field(default_factory=set)  # Theirs in the workspace, once a tab has arrived.
    decision: "Decision | None" = None
    # By run, its file's own policy. A run that was in the workspace already can have another.
    file_policies: "dict[int, Policy]" = field(default_factory=dict)
    shared: bool = False
    invitation: Invitation | None = None
    wants_sample: bool = True  # No file was named.
    open_cases: dict[int, OpenCases] = field(default_factory=dict)  # By run.
    # Scores reach the board by a request of their own, once, rather than with every rerun.
    board_scores: "WeakValueDictionary[str, BoardScores]" = field(default_factory=WeakValueDictionary)
    shared_scores: "WeakValueDictionary[str, BoardScores]" = field(default_factory=WeakValueDictionary)
    first_fetch: Event = field(default_factory=Event)
    scoring: "BackgroundJob | None" = None  # The job that is running, or the last one to end.
    launch_lock: Lock = field(default_factory=Lock)
    _scoring_lock: Lock = field(default_factory=Lock)
    _sample_saved: bool = False

    @property
    def on_network(self) -> bool:
        return self.shared or self.invitation is not None

    def role(self, cookies: Mapping[str, str]) -> Role | None:
        """None for a browser that was not let in. Behind a proxy, an address would prove nothing."""
        if self.invitation:
            return self.invitation.role(cookies)
        return Role.VISITOR if self.shared else Role.OWNER

    @property
    def is_scoring(self) -> bool:
        return self.scoring is not None and self.scoring.running

    def start_scoring(self, start: "Callable[[], BackgroundJob]") -> None:
        with self._scoring_lock:
            if self.is_scoring:
                raise InputError("A run is being scored already. Wait for it, or stop it.")
            self.scoring = start()

    def launched_run_ids(self) -> list[int]:
        with self.launch_lock:
            if self.wants_sample and not self._sample_saved:
                self.run_ids = save_sample()
                self._sample_saved = True
        return self.run_ids

    def offer(self, scores: "BoardScores", run_id: int) -> str:
        """The address at which the browser can fetch these scores, for as long as their run is open."""
        self.board_scores[scores.digest] = scores
        if run_id in self.run_ids:
            self.shared_scores[scores.digest] = scores
        return f"scores/{scores.digest}"

    def let_the_first_board_mount(self) -> None:
        """Loading Altair and SciPy here, and Vega in the browser, would hold up the sliders by a second."""
        if not self.first_fetch.is_set():
            if self.first_fetch.wait(FIRST_FETCH_SECONDS):
                time.sleep(DRAWING_SECONDS)
            self.first_fetch.set()
            st.rerun()  # Now with the header.
