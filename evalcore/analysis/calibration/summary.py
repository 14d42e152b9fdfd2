"""What the labels say about a policy, for the decision log, the policy file and the report."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from evalcore.analysis.calibration.labelled import label_caveats, label_scope, labelled
from evalcore.analysis.calibration.mistakes import Confusion, confusion
from evalcore.analysis.calibration.quality import (
    JudgeQuality,
    judge_quality,
    true_pass_rate,
    true_pass_rate_sentence,
)
from evalcore.policy.rules import Policy
from evalcore.run import OVERALL, Run
from evalcore.stats.pass_rate import PassRate
from evalcore.wording import counted, listed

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
class Evidence:
    labels: Mapping[str, LabelCount] = field(default_factory=dict)  # By scope; only those that are used.
    gate: Confusion | None = None
    metrics: Mapping[str, Confusion] = field(default_factory=dict)  # Those with a threshold and labels.
    judges: Mapping[str, JudgeQuality] = field(default_factory=dict)
    true_pass_rate: PassRate | None = None
    sentences: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()


def label_count(run: Run, scope: str) -> LabelCount:
    known = labelled(run, scope)
    good = int(known.good.sum())
    return LabelCount(good, len(known.rows) - good, int(known.picked.sum()), run.labels[scope].source)


def evidence(run: Run, policy: Policy) -> Evidence:
    metrics = {name: cells for name in run.metrics if (cells := confusion(run, policy, name))}
    used = (label_scope(run, scope) for scope in [OVERALL, *metrics])
    counts = {scope: label_count(run, scope) for scope in used if scope is not None}
    if not counts:
        return Evidence(caveats=(NO_LABELS,))
    gate, rate = confusion(run, policy), true_pass_rate(run, OVERALL)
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
    return Evidence(counts, gate, metrics, judges, rate, tuple(sentences), (*caveats, TUNED_ON_THESE))
