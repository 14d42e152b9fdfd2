"""What the labels say about a policy and about each metric's part in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from evalcore.cache import cache_per_object
from evalcore.calibration.confusion import Confusion, confusion
from evalcore.calibration.judge_quality import (
    JudgeQuality,
    judge_quality,
    true_pass_rate,
    true_pass_rate_sentence,
)
from evalcore.calibration.labels import label_caveats, label_scope, labelled_cases, speaking_labels
from evalcore.calibration.recommendation import recommend
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.verdicts import apply_policy
from evalcore.run import OVERALL, Run
from evalcore.scale import show_number
from evalcore.stats.pass_rate import PassRate
from evalcore.wording import counted, listed, percent

FEW_LABELS = 30
NO_LABELS = "No case is labelled, so nothing shows whether these thresholds pass the right answers."
TUNED_ON_THESE = (
    '"Likely" ranges are 95% intervals. If the thresholds were chosen on these labels, new answers will'
    " fare worse, and much worse if the labels are few."
)


@dataclass(frozen=True)
class LabelCount:
    good: int
    bad: int
    picked: int
    source: str

    def sentence(self, scope: str) -> str:
        labels = counted(self.good + self.bad, "label" if scope else "overall label")
        source = f" Source: {self.source}." if self.source else ""
        return f"{labels}{f' for {scope}' if scope else ''}: {self.good:,} good, {self.bad:,} bad.{source}"


@dataclass(frozen=True, eq=False)
class LabelEvidence:
    labels: Mapping[str, LabelCount] = field(default_factory=dict)  # By scope; only those that are used.
    gate: Confusion | None = None
    metrics: Mapping[str, Confusion] = field(default_factory=dict)  # Those with a threshold and labels.
    judges: Mapping[str, JudgeQuality] = field(default_factory=dict)
    true_pass_rate: PassRate | None = None
    sentences: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()


def label_count(run: Run, scope: str) -> LabelCount:
    known = labelled_cases(run, scope)
    good = int(known.good.sum())
    return LabelCount(
        good, len(known.rows) - good, int(known.picked.sum()), speaking_labels(run, scope).source
    )


def evidence(run: Run, policy: Policy) -> LabelEvidence:
    metrics = {name: cells for name in run.metrics if (cells := confusion(run, policy, name))}
    used = (label_scope(run, scope) for scope in [OVERALL, *metrics])
    counts = {scope: label_count(run, scope) for scope in used if scope is not None}
    if not counts:
        return LabelEvidence(caveats=(NO_LABELS,))
    gate = confusion(run, policy)
    rate = true_pass_rate(run, OVERALL)
    judges = {name: quality for name in metrics if (quality := judge_quality(run, name, name))}

    sentences = [tally.sentence(scope) for scope, tally in counts.items()]
    sentences += [gate.sentence("The gate")] if gate else []
    sentences += [true_pass_rate_sentence(rate)] if rate else []
    for name, cells in metrics.items():
        if policy.gating != [name] or name in counts:  # Otherwise it is the gate, already told.
            sentences.append(cells.sentence(f"{name} ({policy.rule(name)})"))

    caveats = [judge.sentence for judge in judges.values() if not judge.auroc.beats_chance]
    if min(tally.good + tally.bad for tally in counts.values()) < FEW_LABELS:
        caveats.append(f"With under {FEW_LABELS} labels, go by the ranges and not by the single figures.")
    if len(run.metrics) > 1 and (borrowing := [name for name in metrics if name not in counts]):
        caveats.append(f"The overall labels stand in for {listed(borrowing)}, for lack of their own.")
    caveats += dict.fromkeys(caveat for scope in counts for caveat in label_caveats(run, scope))
    return LabelEvidence(counts, gate, metrics, judges, rate, tuple(sentences), (*caveats, TUNED_ON_THESE))


NOTICEABLE = 0.02  # Of balanced accuracy.


@cache_per_object
def strict_against_best(run: Run, metric: str) -> str | None:
    """In a sentence. None where no threshold can be recommended, or the run holds the strict answer alone."""
    kind = run.metric(metric).strict_kind
    advice = recommend(run, metric)
    strict = confusion(run, Policy({metric: Rule(strict=True)}), metric)
    best = advice.confusion
    threshold = advice.threshold
    if kind == "locked" or strict is None or best is None or threshold is None:
        return None
    if strict.balanced_accuracy is None or best.balanced_accuracy is None:
        return None
    # The threshold was chosen on these labels and strict was not, so the fair figure is the held-out one.
    held_out = advice.best.balanced_accuracy
    tuned = best.balanced_accuracy if held_out is None else held_out
    gain = tuned - strict.balanced_accuracy
    shown = show_number(threshold)
    finding = f"{shown} does better than strict" if gain > 0 else f"strict does better than {shown}"
    if abs(gain) < NOTICEABLE:
        finding = f"strict and {shown} do about equally well"
    sentence = (
        f"On {metric}, {finding}. Strict gets {percent(strict.balanced_accuracy)} of verdicts right and a"
        f" tuned threshold {percent(tuned)}, with good and bad answers weighing the same."
    )
    if kind == "estimate":
        sentence += " Strict is estimated from the top grade."
    return sentence


@dataclass(frozen=True)
class MetricContribution:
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


def contributions(run: Run, policy: Policy) -> list[MetricContribution]:
    """Empty unless several metrics gate and there are overall labels, some of them bad."""
    names = [name for name in policy.gating if name in run.metrics]
    if (
        len(names) < 2
        or label_scope(run, OVERALL) is None
        or (known := labelled_cases(run, OVERALL)).good.all()
    ):
        return []
    verdicts = apply_policy(known.cases, policy)
    return [
        MetricContribution(name, *map(int, np.bincount(known.good[verdicts.alone_blocks(name)], minlength=2)))
        for name in names
    ]
