"""Whether a new version of a rubric is better, by the labels that were kept out of sight."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from evalcore.analysis.held_out import held_out, like_examples, shaped_by, units
from evalcore.errors import InputError
from evalcore.policy.rules import Rule
from evalcore.policy.thresholds import plain_threshold
from evalcore.policy.verdicts import Verdict, metric_verdicts
from evalcore.run import Bools, MetricScores, Rows, Run
from evalcore.stats.agreement import auroc, auroc_difference
from evalcore.stats.lowest_loss import best_threshold
from evalcore.stats.scores import round_scores
from evalcore.wording import counted

FEWEST_OF_A_KIND = 5
FALSE_GAINS = 0.05  # The chance that any try at all is called better when none is.
MOST_LOST = 0.1  # Of the held-out cases, the share that a better version may leave unscored.

Finding = Literal["better", "worse", "no clear difference", "too few scores"]


@dataclass(frozen=True, eq=False)
class Halves:
    """The cases that have a label for a metric and a score, on either side of the split."""

    rows: Rows
    good: Bools
    visible: Bools  # The others are held out.
    groups: Rows

    @classmethod
    def of(cls, run: Run, metric: str, seen: Bools | None = None) -> "Halves":
        """`seen` marks the cases that were in sight before, as they may have been under other groups."""
        scored = run.metric(metric)
        if (labels := run.labels_for(metric)) is None:
            raise InputError(f"No case is labelled for {metric}. Label some on the Label screen first.")
        rows = np.flatnonzero(labels.known & ~np.isnan(scored.scores))
        visible = ~held_out(run, rows) | (False if seen is None else seen[rows])
        # Cases that were picked by the present scores would favour any other version.
        kept = visible | (labels.at_random[rows] & ~shaped_by(run, scored.info.definition, rows))
        rows = rows[kept]
        groups = np.unique(units(run, rows), return_inverse=True)[1]
        return cls(rows, labels.values[rows] == 1, visible[kept], groups)

    @property
    def shortage(self) -> str:
        """A sentence on why the held-out labels could not tell; empty if they could."""
        good = self.good[~self.visible]
        if _enough(good):
            return ""
        return (
            f"The held-out half has {good.sum():,} good and {(~good).sum():,} bad answers that were drawn at "
            f"random, and a try needs {FEWEST_OF_A_KIND} of each. Label more from the random queue."
        )


def _enough(good: Bools) -> bool:
    return bool(min(good.sum(), (~good).sum()) >= FEWEST_OF_A_KIND)


@dataclass(frozen=True)
class Figures:
    """One version on the held-out labels, at the threshold that the visible half gives it."""

    auroc: float
    threshold: float | None
    false_passes: int | None
    false_blocks: int | None


@dataclass(frozen=True)
class RubricResult:
    """The workspace stores these fields."""

    good: int
    bad: int
    lost: int  # Held-out cases that the new version left unscored.
    confidence: float
    base: Figures | None = None
    new: Figures | None = None
    low: float = -1.0  # Of the gain in AUROC.
    high: float = 1.0
    former_judge: str = ""  # The run's, if another graded the new version.

    @property
    def finding(self) -> Finding:
        if self.new is None or self.lost > MOST_LOST * (self.good + self.bad + self.lost):
            return "too few scores"
        return "better" if self.low > 0 else "worse" if self.high < 0 else "no clear difference"

    @property
    def gain(self) -> str:
        if not (self.base and self.new):
            return ""
        digits = 3 if min(abs(self.low), abs(self.high)) < 0.005 else 2  # So that neither end reads as 0.
        return f"{self.new.auroc - self.base.auroc:+z.2f} ({self.low:+.{digits}f} to {self.high:+.{digits}f})"

    @property
    def confidence_text(self) -> str:
        return f"{self.confidence * 100:.{max(3, 1 - int(np.log10(1 - self.confidence)))}g}%"

    @property
    def sentences(self) -> list[str]:
        """The finding first."""
        lost = f"It left {counted(self.lost, 'held-out case')} unscored."
        if self.finding == "too few scores" or not (self.base and self.new):
            return ["Too few cases got a score to tell whether it is better.", lost]
        sentences = [
            {"better": "It is better.", "worse": "It is worse."}.get(
                self.finding, "It is not shown to be better or worse."
            ),
            f"On {counted(self.good + self.bad, 'held-out label')}, AUROC goes from {self.base.auroc:.2f} to "
            f"{self.new.auroc:.2f}: {self.gain}, with {self.confidence_text} confidence.",
        ]
        if self.base.threshold is not None and self.new.threshold is not None:
            sentences.append(
                f"Bad answers that pass go from {self.base.false_passes:,} to {self.new.false_passes:,} of "
                f"{self.bad:,}, and good ones that are blocked from {self.base.false_blocks:,} to "
                f"{self.new.false_blocks:,} of {self.good:,}."
            )
        if self.former_judge:
            sentences.append(f"The judge changed too: the grades before were by {self.former_judge}.")
        return [*sentences, lost] if self.lost else sentences


def confidence_of_try(number: int) -> float:
    """Try n may be wrongly called better with chance FALSE_GAINS / (n (n + 1)), which sums to FALSE_GAINS.

    So nobody has to say beforehand how often they will try, and a later try takes back no earlier result.
    """
    return 1 - 2 * FALSE_GAINS / (number * (number + 1))


def visible_threshold(version: MetricScores, good: Bools, fitting: Bools) -> float | None:
    """The best balance on the `fitting` rows, as a person would write it."""
    best = best_threshold(version.scores[fitting], good[fitting].astype(float)) if fitting.any() else None
    return None if best is None or best.threshold is None else plain_threshold(version, best.threshold)


def compare_versions(run: Run, halves: Halves, new: MetricScores, number: int) -> RubricResult:
    """`new` has a row for each of `halves.rows`. It is held against the run's metric of the same name."""
    base = run.metric(new.info.name).take(halves.rows)
    # A judge that was shown a case's label says nothing by agreeing with it.
    fair = ~(
        like_examples(run, base.info.definition, halves.rows)
        | like_examples(run, new.info.definition, halves.rows)
    )
    scored = ~np.isnan(new.scores)
    fitting = halves.visible & fair & scored
    testing = ~halves.visible & fair & scored
    good = halves.good[testing]
    confidence = confidence_of_try(number)
    counts = (int(good.sum()), int((~good).sum()), int((~halves.visible & fair & ~scored).sum()))
    if not _enough(good):
        return RubricResult(*counts, confidence)

    def figures(version: MetricScores) -> Figures:
        area = auroc(round_scores(version.scores[testing]), good).value
        if (threshold := visible_threshold(version, halves.good, fitting)) is None:
            return Figures(area, None, None, None)
        passed = metric_verdicts(version, Rule(threshold))[testing] == Verdict.PASS.value
        return Figures(area, threshold, int((passed & ~good).sum()), int((~passed & good).sum()))

    before, after = (round_scores(version.scores[testing]) for version in (base, new))
    gain = auroc_difference(before, after, good, halves.groups[testing], confidence)
    former = "" if base.info.judge == new.info.judge else base.info.judge
    return RubricResult(*counts, confidence, figures(base), figures(new), gain.low, gain.high, former)
