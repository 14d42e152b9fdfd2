"""What each metric earns on the labels: strict against its best threshold, and its part in the gate."""

from dataclasses import dataclass

import numpy as np

from evalcore.analysis.calibration.labelled import label_scope, labelled
from evalcore.analysis.calibration.mistakes import confusion
from evalcore.analysis.calibration.recommendation import recommend
from evalcore.analysis.calibration.remembered import per_run
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.verdicts import apply_policy
from evalcore.run import OVERALL, Run
from evalcore.scale import show_number
from evalcore.wording import counted, percent

NOTICEABLE = 0.02  # Of balanced accuracy.


@per_run
def strict_against_best(run: Run, metric: str) -> str | None:
    """In a sentence. None where no threshold can be recommended, or the run holds the strict answer alone."""
    kind, advice = run.metric(metric).strict_kind, recommend(run, metric)
    strict = confusion(run, Policy({metric: Rule(strict=True)}), metric)
    best, threshold = advice.confusion, advice.threshold
    if kind == "locked" or strict is None or best is None or threshold is None:
        return None
    if strict.balanced_accuracy is None or best.balanced_accuracy is None:
        return None
    # The threshold was chosen on these labels and strict was not, so the fair figure is the held-out one.
    held_out = advice.best.balanced_accuracy
    tuned = best.balanced_accuracy if held_out is None else held_out
    gain, line = tuned - strict.balanced_accuracy, show_number(threshold)
    finding = f"{line} does better than strict" if gain > 0 else f"strict does better than {line}"
    if abs(gain) < NOTICEABLE:
        finding = f"strict and {line} do about equally well"
    sentence = (
        f"On {metric}, {finding}. Strict gets {percent(strict.balanced_accuracy)} of verdicts right and a"
        f" tuned threshold {percent(tuned)}, with good and bad answers weighing the same."
    )
    if kind == "estimate":
        sentence += " Strict is estimated from the top grade."
    return sentence


@dataclass(frozen=True)
class Contribution:
    """The labelled answers that this metric blocks and no other does."""

    metric: str
    bad: int
    good: int

    @property
    def sentence(self) -> str:
        good = counted(self.good, "good one")
        if self.bad:
            return f"It alone blocks {counted(self.bad, 'bad answer')} and {good}."
        price = f", and it alone blocks {good}" if self.good else ""
        return f"As set, it adds nothing: it stops no labelled bad answer that the others pass{price}."


def contributions(run: Run, policy: Policy) -> list[Contribution]:
    """Empty unless several metrics gate and there are overall labels, some of them bad."""
    names = [name for name in policy.gating if name in run.metrics]
    if len(names) < 2 or label_scope(run, OVERALL) is None or (known := labelled(run, OVERALL)).good.all():
        return []
    verdicts = apply_policy(known.cases, policy)
    return [
        Contribution(name, *map(int, np.bincount(known.good[verdicts.alone_blocks(name)], minlength=2)))
        for name in names
    ]
