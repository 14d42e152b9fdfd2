"""Labelling: which case comes next, how far labellers agree, and what more labels would buy."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from evalcore.calibration.confusion import FEWEST_LABELS, FEWEST_OF_A_KIND, agreement_words, confusion
from evalcore.calibration.labels import random_values
from evalcore.calibration.search import labels_to_go
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.verdicts import apply_policy
from evalcore.run import DEFAULT_THRESHOLD, Bools, Floats, Rows, Run
from evalcore.stats.agreement import kappa
from evalcore.stats.certificate import FalsePassBound
from evalcore.store.keys import Places, content_keys, draw_order, first_rows
from evalcore.store.labels import COLUMNS, THE_FILE, Label, LabelValue
from evalcore.wording import counted, exact_percent


@dataclass(frozen=True, eq=False)
class Agreement:
    sentences: tuple[str, ...]  # One for each pair with cases in common.
    conflicts: pd.DataFrame  # Indexed by the run's row; a column per labeller, holding pass, fail or nothing.


def agreement(from_file: Run, given: pd.DataFrame, scope: str) -> Agreement:
    """`from_file` is the run without the workspace's labels: its own count as one more labeller's."""
    given = given[given["verdict"] != "skip"]
    votes = given.assign(row=first_rows(from_file, given["case_key"]))
    table = votes.pivot(index="row", columns="labeller", values="verdict").rename_axis(columns=None)
    if scope in from_file.labels and THE_FILE not in table:
        table[THE_FILE] = pd.Series(from_file.labels[scope].values[table.index], table.index).map(
            {1.0: "pass", 0.0: "fail"}
        )
    passes = table == "pass"
    fails = table == "fail"
    sentences = []
    for first, second in combinations(table.columns, 2):
        cells = [int((a[first] & b[second]).sum()) for a in (passes, fails) for b in (passes, fails)]
        if shared := sum(cells):
            same = cells[0] + cells[3]
            beyond_chance = kappa(*cells) if shared >= FEWEST_LABELS else None
            text = f"{first} and {second} agree on {same:,} of {counted(shared, 'case')}"
            if beyond_chance is not None:
                text += f". They agree {agreement_words(beyond_chance)}"
            sentences.append(f"{text}.")
    return Agreement(tuple(sentences), table[passes.any(axis=1) & fails.any(axis=1)])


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
    latest: pd.DataFrame  # Those labels, from `standing_labels`.
    scope: str
    labeller: str

    @cached_property
    def given(self) -> pd.DataFrame:
        return self.latest[self.latest["scope"] == self.scope]

    @cached_property
    def mine(self) -> pd.DataFrame:
        return self.given[self.given["labeller"] == self.labeller]

    @cached_property
    def agreement(self) -> Agreement:
        return agreement(self.saved, self.given, self.scope)

    def waiting(self, queue: Queue, policy: Policy) -> Rows:
        """The queue's cases: the next one first, and the rest in no order."""
        labels = self.run.labels.get(self.scope)
        mine = self.mine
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

    def label(self, row: int, verdict: LabelValue, queue: Queue, note: str = "") -> Label:
        """The record of a verdict. Skipping a case that one has labelled before keeps that label."""
        key = int(content_keys(self.saved)[row])
        for earlier in self.mine[self.mine["case_key"] == key].to_dict("records"):
            verdict = earlier["verdict"] if verdict == "skip" else verdict
            note = note or earlier["note"]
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
        rows: Bools = pd.Index(content_keys(self.saved)).isin(labels["case_key"])
        return rows

    def _doubt(self, policy: Policy) -> Floats:
        """The distance from the threshold, which for a score-only metric is the default one."""
        names = [self.scope] if self.scope else apply_policy(self.run, policy).gating_metrics
        rules = {name: replace(policy.rule(name), flaky=False) for name in names or self.run.metrics}
        rules = {name: rule if rule.gates else Rule(DEFAULT_THRESHOLD) for name, rule in rules.items()}
        distance: Floats = np.abs(apply_policy(self.run, Policy(rules)).margins)
        return distance


def _lowest_first(wanted: Bools, order: Floats | Places) -> Rows:
    rows = np.flatnonzero(wanted)
    return np.roll(rows, -int(order[rows].argmin())) if len(rows) else rows


LIMITS = (0.3, 0.2, 0.1, 0.05, 0.02, 0.01)


def next_goal(run: Run, scope: str) -> tuple[float, str]:
    """How far the labels are towards the next thing that they can buy, from 0 to 1, and what that is."""
    labels = run.labels.get(scope)
    values = np.empty(0) if labels is None else labels.values
    good = int((values == 1).sum())
    bad = int((values == 0).sum())
    short_of_good = max(FEWEST_OF_A_KIND - good, 0)
    short_of_bad = max(FEWEST_OF_A_KIND - bad, 0)
    missing = max(FEWEST_LABELS - good - bad, short_of_good + short_of_bad)
    if labels is None or missing:
        noun = "more label"
        if good + bad >= FEWEST_LABELS:
            noun = "more bad answer" if short_of_bad else "more good answer"
        return 1 - missing / FEWEST_LABELS, f"{counted(missing, noun)} to get a first recommendation."
    drawn = random_values(labels)
    bad = int((drawn == 0).sum())
    total = int((~np.isnan(drawn)).sum())
    unlabelled = int(np.isnan(values).sum())
    # The next label from the app makes the set a growing one, whatever it is now.
    growing = labels.growing or unlabelled > 0
    for limit in LIMITS:
        if (needed := FalsePassBound(limit, anytime=growing).bad_needed()) > bad:
            goal = f"At least {counted(needed - bad, 'more bad answer')} to certify {exact_percent(limit)}."
            return bad / needed, f"{goal} {labels_to_go(needed - bad, total - bad, bad, unlabelled)}".strip()
    return (
        1.0,
        f"There are enough bad answers to certify {exact_percent(LIMITS[-1])}, if the judge blocks them.",
    )
