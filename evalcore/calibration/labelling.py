"""Labelling: which case each person gets next, and the record of what they say of it."""

import time
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from evalcore.calibration.confusion import confusion
from evalcore.calibration.open_cases import OpenCases, Seat
from evalcore.errors import InputError
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.verdicts import apply_policy
from evalcore.run import DEFAULT_THRESHOLD, OVERALL, Bools, Floats, Opinion
from evalcore.store.labels import Draw, Label, LabelSettings, LabelValue
from evalcore.store.run_labels import RunLabels, ScopeLabels
from evalcore.store.votes import Votes


class Queue(StrEnum):
    RANDOM = "Random"
    DOUBTFUL = "Doubtful"
    SECOND_OPINION = "Second opinion"
    CONFLICTS = "Conflicts"

    @property
    def blind(self) -> bool:
        """Its cases come in the random order, and what others said of them is hidden."""
        return self in (Queue.RANDOM, Queue.SECOND_OPINION)


@dataclass(frozen=True)
class NextCase:
    row: int | None  # None if nothing waits, or if all that does is open with others.
    waiting: int


@dataclass(frozen=True, eq=False)
class Labelling:
    """One labeller's view of one scope of a run."""

    labels: RunLabels
    labeller: str
    scope: str = OVERALL
    settings: LabelSettings = field(default_factory=LabelSettings)

    @cached_property
    def said(self) -> ScopeLabels:
        return self.labels.scope(self.scope)

    def seat(self, queue: Queue) -> Seat:
        return Seat(self.scope, queue, self.labeller)

    def turn(self, queue: Queue, policy: Policy, open_cases: OpenCases, now: float | None = None) -> NextCase:
        """The case to show. It stays the same until the labeller deals with it or goes away."""
        now = time.monotonic() if now is None else now
        seat = self.seat(queue)
        wanted = self.wanted(queue, policy)
        waiting = int(np.count_nonzero(wanted))
        with open_cases.lock:
            row = open_cases.row(seat)
            # While they look at a case it is not taken away, whatever others do. A conflict can end, though.
            watching = open_cases.is_present(seat, now) and queue is not Queue.CONFLICTS
            if row is None or not (watching or wanted[row]):
                row = self._first(queue, policy, wanted, open_cases, now)
            open_cases.hold(seat, row, now)
        return NextCase(row, waiting)

    def _first(
        self, queue: Queue, policy: Policy, wanted: Bools, open_cases: OpenCases, now: float
    ) -> int | None:
        seat = self.seat(queue)
        if queue is Queue.RANDOM:
            room = self._labels_lacking.copy()
            case_of_row = self.labels.keys.case_of_row
            for row in open_cases.with_others(seat, now).values():
                room[case_of_row == case_of_row[row]] -= 1
            wanted = wanted & (room > 0)
        if not len(rows := np.flatnonzero(wanted)):
            return None
        if queue is Queue.CONFLICTS:  # Round and round, so that passing one over uses nothing up.
            return int(rows[np.searchsorted(rows, open_cases.last_row(seat), side="right") % len(rows)])
        order = self.labels.keys.places if queue.blind else self._doubt(policy)
        return int(rows[order[rows].argmin()])

    def wanted(self, queue: Queue, policy: Policy) -> Bools:
        """The queue's cases for this labeller, whoever has them open."""
        votes = self.said.votes
        me = self.labeller
        if queue is Queue.CONFLICTS:
            wanted = np.zeros(len(self.labels.saved), dtype=bool)
            wanted[self.labels.conflicts(self.scope)] = True
            return wanted
        if queue is Queue.DOUBTFUL:
            return (self._disputed(policy) | ~self._known) & ~votes.where(self._looked_closely)
        new = ~votes.where(lambda given: me in given.verdicts or me in given.met_at_random)
        if queue is Queue.RANDOM:
            return new & (self._labels_lacking > 0)
        return new & self._known & votes.where(lambda given: not given.final)

    def _looked_closely(self, given: Votes) -> bool:
        own = [vote.draw for vote in given.history if vote.labeller == self.labeller]
        return len(own) > 1 or own == ["picked"] or given.final is not None

    @cached_property
    def _known(self) -> Bools:
        labels = self.labels.run.labels.get(self.scope)
        return np.zeros(len(self.labels.saved), dtype=bool) if labels is None else labels.known

    @cached_property
    def _labels_lacking(self) -> Floats:
        """How many more people the random queue wants on each case. One that was skipped goes to others."""
        alone = self.said.votes.where(
            lambda given: len(given.verdicts) == 1 and given.draws == {"queue"} and not given.final
        )
        for_two = self.labels.keys.lots < self.settings.double_share
        unfiled = np.isnan(self.labels.from_file(self.scope))
        return np.where(self._known, alone & for_two & unfiled, 1.0 + for_two)

    def _disputed(self, policy: Policy) -> Bools:
        disputed = np.zeros(len(self._known), dtype=bool)
        if self._known.any() and (cells := confusion(self.labels.run, policy, self.scope or None)):
            disputed[cells.bad_passed] = disputed[cells.good_blocked] = True
        return disputed & self._known

    def _doubt(self, policy: Policy) -> Floats:
        """Disputed cases first, then by distance from the threshold, or from the default one."""
        run = self.labels.saved
        names = [self.scope] if self.scope else apply_policy(run, policy).gating_metrics
        rules = {name: replace(policy.rule(name), flaky=False) for name in names or run.metrics}
        rules = {name: rule if rule.gates else Rule(DEFAULT_THRESHOLD) for name, rule in rules.items()}
        distance = np.abs(
            apply_policy(run, Policy(rules, scales=policy.scales, blends=policy.blends)).margins
        )
        return np.where(self._disputed(policy), -1, distance)

    def _record(self, row: int, verdict: LabelValue, draw: Draw = "picked", note: str = "") -> Label:
        return Label(int(self.labels.keys.of_row[row]), self.scope, self.labeller, verdict, draw, note)

    def verdict(self, row: int) -> str:
        """This labeller's pass or fail; empty if they have given none."""
        vote = self.said.votes.at(row).verdicts.get(self.labeller)
        return vote.verdict if vote else ""

    def opinions(self, row: int) -> list[Opinion]:
        opinions = self.labels.run.opinions
        return opinions.at(row) if opinions else []

    def label(self, row: int, verdict: LabelValue, queue: Queue | None = None) -> Label:
        """Skipping a case that one has labelled before keeps that label."""
        earlier = self.said.votes.at(row).verdicts.get(self.labeller)
        kept = earlier.verdict if earlier and verdict == "skip" else verdict
        return self._record(row, kept, "queue" if queue and queue.blind else "picked")

    def note(self, row: int, text: str) -> Label:
        return self._record(row, "note", note=text.strip())

    def settle(self, row: int, verdict: LabelValue, reason: str) -> Label:
        if not reason.strip():
            raise InputError("Give the reason for the final verdict, so that the others can see why.")
        return self._record(row, verdict, note=reason.strip())._replace(final=True)

    def reopen(self, row: int) -> Label:
        return self._record(row, "none")._replace(final=True)

    @property
    def last(self) -> tuple[int, Label] | None:
        """The row and the label that `undo` would take back."""
        if not (own := self.said.given.get(self.labeller)):
            return None
        keys = self.labels.keys
        label = own[-1][0]
        return int(keys.first_rows[keys.cases([label.case_key])[0]]), label

    def undo(self) -> Label | None:
        return self._record(self.last[0], "none") if self.last else None
