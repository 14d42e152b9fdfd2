"""What the labels say about a policy and about each metric's part in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from evalcore.analysis.label_rates import BadShare
from evalcore.cache import cache_per_object
from evalcore.calibration.confusion import Confusion, bad_share, confusion
from evalcore.calibration.headline import bad_share_sentence, on_the_labels
from evalcore.calibration.judge_quality import (
    JudgeQuality,
    judge_quality,
    true_pass_rate,
    true_pass_rate_sentence,
)
from evalcore.calibration.labels import label_caveats, label_scope, labelled_cases, speaking_labels
from evalcore.calibration.recommendation import recommend
from evalcore.policy.decision import ExpectedErrors
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.thresholds import threshold_text
from evalcore.run import OVERALL, Run
from evalcore.stats.pass_rate import PassRate
from evalcore.wording import counted, listed, percent

FEW_LABELS = 30
NO_LABELS = "No case is labelled, so nothing shows whether these thresholds pass the right answers."
TUNED_ON_THESE = (
    '"Likely" ranges are 95% intervals. If the thresholds were chosen on these labels, new answers will'
    " fare worse, and much worse if the labels are few."
)
CROSS_VALIDATED = (
    '"Likely" ranges are 95% intervals. The gate was chosen on these labels, so they flatter it. The figures'
    " for new answers come from choosing it on some of the labels and testing it on the others."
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


def _true_rate_sentence(rate: PassRate, share: BadShare | None) -> str:
    sentence = true_pass_rate_sentence(rate)
    counted_good = 1 - share.ungated.count / share.ungated.total if share else rate.estimate
    if percent(counted_good) != percent(rate.estimate):
        sentence += (
            f" That allows for the unlabelled cases' scores; the labels alone say {percent(counted_good)}."
        )
    return sentence


def evidence(run: Run, policy: Policy, expected: ExpectedErrors | None = None) -> LabelEvidence:
    """`expected` is given if the gate was chosen on these labels."""
    metrics = {name: cells for name in run.metrics if (cells := confusion(run, policy, name))}
    used = (label_scope(run, scope) for scope in [OVERALL, *metrics])
    counts = {scope: label_count(run, scope) for scope in used if scope is not None}
    if not counts:
        return LabelEvidence(caveats=(NO_LABELS,))
    gate = confusion(run, policy)
    rate = true_pass_rate(run, OVERALL)
    judges = {name: quality for name in metrics if (quality := judge_quality(run, name, name))}
    share = bad_share(run, policy)

    told = expected is not None and expected.bad_share is not None  # By the recommendation's own findings.
    sentences = [bad_share_sentence(share, expected)] if share and not told else []
    sentences += [tally.sentence(scope) for scope, tally in counts.items()]
    if gate:
        sentences.append(on_the_labels(gate.sentence("The gate")) if expected else gate.sentence("The gate"))
    sentences += [_true_rate_sentence(rate, share)] if rate else []
    for name, cells in metrics.items():
        if policy.gating != [name] or name in counts:  # Otherwise it is the gate, already told.
            sentences.append(cells.sentence(f"{name} ({policy.rule(name)})"))

    caveats = [judge.sentence for judge in judges.values() if not judge.auroc.beats_chance]
    if min(tally.good + tally.bad for tally in counts.values()) < FEW_LABELS:
        caveats.append(f"With under {FEW_LABELS} labels, go by the ranges and not by the single figures.")
    borrowing = [name for name in metrics if name not in counts and name not in run.blends]
    if len(run.metrics) > 1 and borrowing:
        caveats.append(f"The overall labels stand in for {listed(borrowing)}, for lack of their own.")
    caveats += dict.fromkeys(caveat for scope in counts for caveat in label_caveats(run, scope))
    caveats.append(CROSS_VALIDATED if expected else TUNED_ON_THESE)
    return LabelEvidence(counts, gate, metrics, judges, rate, tuple(sentences), tuple(caveats))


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
    shown = threshold_text(run.metric(metric), threshold)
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
