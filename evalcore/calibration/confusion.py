"""False passes and false blocks: a policy's verdicts against the labels."""

from dataclasses import dataclass
from itertools import repeat

import numpy as np
import pandas as pd

from evalcore.analysis.label_rates import BadShare, Rate
from evalcore.calibration.labels import LabelledCases, label_scope, labelled_cases, speaking_labels
from evalcore.groups import label_effect
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.verdicts import (
    GRID,
    Verdict,
    VerdictCodes,
    apply_policy,
    first_failing_step,
)
from evalcore.run import OVERALL, Bools, Rows, Run
from evalcore.stats.agreement import kappa
from evalcore.wording import counted

FEWEST_LABELS = 10
FEWEST_OF_A_KIND = 3
KAPPA_WORDS = [(0.8, "almost fully"), (0.6, "well"), (0.4, "moderately"), (0.2, "weakly")]


def enough_labels(good: int, bad: int) -> bool:
    """To say anything of a judge."""
    return good + bad >= FEWEST_LABELS and min(good, bad) >= FEWEST_OF_A_KIND


@dataclass(frozen=True, eq=False)
class Confusion:
    """The run's rows in each cell."""

    known: LabelledCases
    effect: float  # Of groups, on the intervals.
    good_passed: Rows
    good_blocked: Rows
    bad_passed: Rows
    bad_blocked: Rows
    unscored: Rows  # Labelled, but with no verdict: in neither rate.

    @classmethod
    def of(cls, known: LabelledCases, verdicts: VerdictCodes) -> "Confusion":
        """`verdicts` has one for each labelled case."""
        passed = verdicts == Verdict.PASS.value
        failed = verdicts == Verdict.FAIL.value
        good = known.good
        cells = (good & passed, good & failed, ~good & passed, ~good & failed, ~passed & ~failed)
        return cls(known, known.effect, *(known.rows[cell] for cell in cells))

    @property
    def cells(self) -> tuple[Rows, Rows, Rows, Rows, Rows]:
        return self.good_passed, self.good_blocked, self.bad_passed, self.bad_blocked, self.unscored

    @property
    def false_pass(self) -> Rate:
        return Rate.of(len(self.bad_passed), len(self.bad_passed) + len(self.bad_blocked), self.effect)

    @property
    def false_block(self) -> Rate:
        return Rate.of(len(self.good_blocked), len(self.good_blocked) + len(self.good_passed), self.effect)

    @property
    def balanced_accuracy(self) -> float | None:
        passed = self.false_pass.share
        blocked = self.false_block.share
        return None if passed is None or blocked is None else 1 - (passed + blocked) / 2

    @property
    def kappa(self) -> float | None:
        if not enough_labels(self.false_block.total, self.false_pass.total):
            return None
        return kappa(*map(len, self.cells[:4]))

    def sentence(self, subject: str) -> str:
        if not self.false_pass.total + self.false_block.total:
            return f"{subject} gives no labelled case a verdict."
        text = (
            f"{subject} passes {self.false_pass.text('bad answer')}"
            f" and blocks {self.false_block.text('good answer')}."
        )
        if len(self.unscored):
            text += f" Left out for lack of a score: {counted(len(self.unscored), 'labelled case')}."
        return text

    def within(self, cases: Bools) -> "Confusion":
        known = self.known
        effect = label_effect(known.good, known.groups, cases[known.rows])
        return Confusion(known, effect, *(rows[cases[rows]] for rows in self.cells))


def agreement_words(value: float) -> str:
    words = next((words for least, words in KAPPA_WORDS if value >= least), "hardly better than chance")
    return f"{words if value >= 0 else 'less than chance would'} (kappa {value:.2f}; 0 is chance, 1 is full)"


def confusion(run: Run, policy: Policy, metric: str | None = None) -> Confusion | None:
    """For one metric, or for the whole gate. None without labels, or without a threshold to judge."""
    scope = label_scope(run, metric or OVERALL)
    if scope is None or (policy.rule(metric).effective_threshold is None if metric else not policy.gating):
        return None
    known = labelled_cases(run, scope)
    verdicts = apply_policy(known.cases, policy)
    return Confusion.of(known, verdicts.by_metric[metric] if metric else verdicts.cases)


def bad_share(run: Run, policy: Policy, metric: str | None = None) -> BadShare | None:
    """As `confusion`. Picked labels are left out, since they would say more of the picking than the gate."""
    scope = label_scope(run, metric or OVERALL)
    if scope is None or (cells := confusion(run, policy, metric)) is None:
        return None
    passed = np.zeros(len(run), dtype=bool)
    passed[cells.good_passed] = passed[cells.bad_passed] = True
    return BadShare.of(run, speaking_labels(run, scope), passed)


def confusion_by_tag(run: Run, whole: Confusion, tag: str, most: int = 30) -> dict[str, Confusion]:
    """For the values of a tag that have the most labels. One threshold may not suit them all."""
    codes = run.tags[tag].cat.codes.to_numpy()
    known = np.concatenate(whole.cells)
    labels_at = np.bincount(codes[known] + 1, minlength=len(run.tags[tag].cat.categories) + 1)[1:]
    sizes = {value: int(labels_at[cells].sum()) for value, cells in run.tag_codes(tag).items()}
    values = sorted((value for value in sizes if sizes[value]), key=lambda value: -sizes[value])[:most]
    return {value: whole.within(run.has_tag(tag, value)) for value in values}


ERROR_NAMES = ("Bad answers passed", "Good answers blocked")


def error_curve(run: Run, metric: str, gate: Policy | None = None) -> pd.DataFrame:
    """For the metric alone, or for a gate whose other rules stay as they are. Empty without labels."""
    scope = label_scope(run, OVERALL if gate else metric)
    points = []
    if scope is not None:
        known = labelled_cases(run, scope)
        loosest = apply_policy(known.cases, (gate or Policy()).with_rule(metric, **vars(Rule(0.0))))
        at_zero = loosest.cases
        fails = first_failing_step(loosest.run.metric(metric))
        fails[at_zero == Verdict.FAIL.value] = 0  # The first step at which each case fails.
        for error, kind in zip(ERROR_NAMES, (~known.good, known.good), strict=True):
            blocked = np.bincount(fails[kind], minlength=len(GRID) + 1).cumsum()
            passing = fails[kind & (at_zero == Verdict.PASS.value)]
            passed = len(passing) - np.bincount(passing, minlength=len(GRID) + 1).cumsum()
            wrong = passed if error == ERROR_NAMES[0] else blocked
            rates = map(Rate.of, wrong.tolist(), (passed + blocked).tolist(), repeat(known.effect))
            points += [
                (error, threshold, rate.share, rate.low, rate.high, f"{rate.count:,} of {rate.total:,}")
                for threshold, rate in zip(GRID, rates, strict=False)
                if rate.total
            ]
    return pd.DataFrame(points, columns=["error", "threshold", "rate", "low", "high", "cases"])
