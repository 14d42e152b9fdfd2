"""Which case to label next."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from evalcore.analysis.calibration.labelled import graded
from evalcore.analysis.calibration.labellers import Agreement, agreement
from evalcore.analysis.calibration.mistakes import confusion
from evalcore.policy.rules import Policy
from evalcore.run import DEFAULT_THRESHOLD, Bools, Floats, Rows, Run
from evalcore.store.keys import content_keys
from evalcore.store.labels import COLUMNS, Label, Verdict
from evalcore.store.random_order import Places, draw_order


class Queue(StrEnum):
    RANDOM = "Random"
    DOUBTFUL = "Doubtful"
    SECOND_OPINION = "Second opinion"
    CONFLICTS = "Conflicts"


@dataclass(frozen=True, eq=False)
class Labelling:
    """One labeller's view of one scope of a run."""

    saved: Run  # As it came from its file.
    run: Run  # With the workspace's labels.
    standing: pd.DataFrame  # Those labels, from `standing_labels`.
    scope: str
    labeller: str

    @cached_property
    def given(self) -> pd.DataFrame:
        return self.standing[self.standing["scope"] == self.scope]

    @cached_property
    def mine(self) -> pd.DataFrame:
        return self.given[self.given["labeller"] == self.labeller]

    @cached_property
    def agreement(self) -> Agreement:
        return agreement(self.saved, self.given, self.scope)

    def waiting(self, queue: Queue, policy: Policy) -> Rows:
        """The queue's cases: the next one first, and the rest in no order."""
        labels, mine = self.run.labels.get(self.scope), self.mine
        known = np.zeros(len(self.run), dtype=bool) if labels is None else ~np.isnan(labels.values)
        if queue in (Queue.RANDOM, Queue.SECOND_OPINION):
            wanted = ~known & ~self._rows(self.given) if queue is Queue.RANDOM else known & ~self._rows(mine)
            return _lowest_first(wanted, draw_order(self.saved))
        unsettled = ~self._rows(mine[(mine["looks"] > 1) | (mine["draw"] == "picked")])
        disputed = np.zeros(len(known), dtype=bool)
        if queue is Queue.CONFLICTS:
            disputed[self.agreement.conflicts.index] = True
            return np.flatnonzero(disputed & unsettled)
        if known.any() and (cells := confusion(self.run, policy, self.scope or None)):
            disputed[cells.bad_passed] = disputed[cells.good_blocked] = True
        return _lowest_first((disputed | ~known) & unsettled, np.where(disputed, -1, self._doubt(policy)))

    def label(self, row: int, verdict: Verdict, queue: Queue, note: str = "") -> Label:
        """The record of a verdict. Skipping a case that one has labelled before keeps that label."""
        key = int(content_keys(self.saved)[row])
        for earlier in self.mine[self.mine["case_key"] == key].to_dict("records"):
            verdict, note = earlier["verdict"] if verdict == "skip" else verdict, note or earlier["note"]
        at_random = queue in (Queue.RANDOM, Queue.SECOND_OPINION)
        return Label(key, self.scope, self.labeller, verdict, "queue" if at_random else "picked", note)

    def undo(self) -> Label | None:
        """The record that takes back this labeller's last label, if there is one."""
        if self.mine.empty:
            return None
        return replace(
            Label(*self.mine[COLUMNS].tail(1).to_dict("split")["data"][0]), verdict="none", note=""
        )

    def _rows(self, labels: pd.DataFrame) -> Bools:
        return pd.Index(content_keys(self.saved)).isin(labels["case_key"])

    def _doubt(self, policy: Policy) -> Floats:
        """Distance from the line. The gate's line is that of the metric on which the case does worst."""
        metrics, margin = self.run.metrics, np.full(len(self.run), np.inf)
        for name in (
            [self.scope] if self.scope else [name for name in policy.gating if name in metrics] or metrics
        ):
            line = policy.rule(name).line
            margin = np.fmin(margin, graded(metrics[name]) - (DEFAULT_THRESHOLD if line is None else line))
        distance: Floats = np.abs(margin)
        return distance


def _lowest_first(wanted: Bools, order: Floats | Places) -> Rows:
    rows = np.flatnonzero(wanted)
    return np.roll(rows, -int(order[rows].argmin())) if len(rows) else rows
