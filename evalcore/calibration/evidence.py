"""What the labels and a decision's record say about a policy, and about each metric's part in it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from evalcore.analysis.gate import Check
from evalcore.analysis.label_rates import BadShare
from evalcore.cache import cache_per_object
from evalcore.calibration import recorded
from evalcore.calibration.confusion import Confusion, bad_share, confusion
from evalcore.calibration.findings import is_guarantee
from evalcore.calibration.headline import Card, cards, cards_of, expected_errors
from evalcore.calibration.judge_quality import (
    JudgeQuality,
    judge_quality,
    true_pass_rate,
    true_pass_rate_sentence,
)
from evalcore.calibration.labels import label_caveats, label_scope, labelled_cases, speaking_labels
from evalcore.calibration.recommendation import recommend
from evalcore.policy.blends import blend_sentences
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.thresholds import threshold_text
from evalcore.run import OVERALL, Run
from evalcore.stats.pass_rate import PassRate
from evalcore.wording import counted, listed, percent

NO_LABELS = "No case is labelled, so nothing shows whether these thresholds pass the right answers."
TUNED_ON_THESE = (
    '"Likely" ranges are 95% intervals. If the thresholds were chosen on these labels, new answers will'
    " fare worse, and much worse if the labels are few."
)
CROSS_VALIDATED = (
    "The figures for new answers come from choosing the gate on some of the labels and testing it on the"
    ' others. Its counts on the labels tend to flatter it. "Likely" ranges are 95% intervals.'
)
UNCHECKED = (
    "An earlier evalcore stored these as sentences. They hold only if no rule of the policy was edited since."
)


@dataclass(frozen=True)
class LabelCount:
    good: int
    bad: int
    picked: int
    source: str

    def sentence(self, scope: str) -> str:
        return recorded.label_sentence(self.good, self.bad, scope, self.source)


@dataclass(frozen=True, eq=False)
class LabelEvidence:
    labels: Mapping[str, LabelCount] = field(default_factory=dict)  # By scope; only those that are used.
    gate: Confusion | None = None
    metrics: Mapping[str, Confusion] = field(default_factory=dict)  # Those with a threshold and labels.
    judges: Mapping[str, JudgeQuality] = field(default_factory=dict)
    true_pass_rate: PassRate | None = None
    sentences: tuple[str, ...] = ()  # On the labels. The gate's own figures are in `headline.cards`.
    metric_sentences: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()  # Reasons to distrust the figures, which belong beside them.
    remarks: tuple[str, ...] = ()

    @property
    def caveats(self) -> tuple[str, ...]:
        return (*self.doubts, *self.remarks)

    @property
    def details(self) -> tuple[str, ...]:
        return (*self.sentences, *self.metric_sentences, *self.remarks)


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


def evidence(run: Run, policy: Policy) -> LabelEvidence:
    metrics = {name: cells for name in run.metrics if (cells := confusion(run, policy, name))}
    used = (label_scope(run, scope) for scope in [OVERALL, *metrics])
    counts = {scope: label_count(run, scope) for scope in used if scope is not None}
    if not counts:
        return LabelEvidence(doubts=(NO_LABELS,))
    gate = confusion(run, policy)
    rate = true_pass_rate(run, OVERALL)
    judges = {name: quality for name in metrics if (quality := judge_quality(run, name, name))}

    sentences = [tally.sentence(scope) for scope, tally in counts.items()]
    alone = policy.gating[0] if len(policy.gating) == 1 else ""
    if (whole := gate or metrics.get(alone)) and len(whole.unscored):
        sentences.append(f"Left out for lack of a score: {counted(len(whole.unscored), 'labelled case')}.")
    sentences += [_true_rate_sentence(rate, bad_share(run, policy))] if rate else []
    by_metric = [
        cells.sentence(name)
        for name, cells in metrics.items()
        if name != alone or (gate and name in counts)  # Otherwise its figures are the gate's.
    ]

    doubts = [judge.sentence for judge in judges.values() if not judge.auroc.beats_chance]
    doubts += recorded.too_few(min(tally.good + tally.bad for tally in counts.values()))
    remarks = []
    borrowing = [name for name in metrics if name not in counts and name not in run.blends]
    if len(run.metrics) > 1 and borrowing:
        remarks.append(f"The overall labels stand in for {listed(borrowing)}, for lack of their own.")
    for scope, tally in counts.items():
        is_doubtful = tally.picked or recorded.label_doubts(run, scope)
        (doubts if is_doubtful else remarks).extend(label_caveats(run, scope))
    return LabelEvidence(
        counts,
        gate,
        metrics,
        judges,
        rate,
        tuple(sentences),
        tuple(by_metric),
        tuple(dict.fromkeys(doubts)),
        tuple(remark for remark in dict.fromkeys(remarks) if remark not in doubts),
    )


@dataclass(frozen=True)
class Findings:
    """All that the labels and a decision's record say about a gate, with each fact in one place."""

    labelled: LabelEvidence
    cards: Sequence[Card]
    cards_note: str
    doubts: Sequence[str]
    guarantees: Sequence[str] = ()  # Those for these very labels.
    tuning: Sequence[str] = ()  # How the policy was chosen, and what it did then if that was elsewhere.


def findings_on(check: Check) -> Findings:
    labelled = evidence(check.run, check.policy)
    expected = expected_errors(check)
    shown = cards(check)
    note = (CROSS_VALIDATED if expected else TUNED_ON_THESE) if shown else ""
    found = Findings(labelled, shown, note, labelled.doubts)
    decision = check.decision
    if (record := decision.evidence) is None or not recorded.applies_to(check):
        return found

    guarantees = recorded.guarantees(decision)
    tuning = [*recorded.tuning_sentences(decision), *recorded.remarks(decision)]
    if recorded.is_chosen_here(check):
        own = recorded.own_guarantees(decision)
        carried = [guarantee for guarantee in guarantees if guarantee not in own]
        if not record.has_numbers:
            own = [recorded.dated(guarantee, record.run) for guarantee in own]
            tuning = _not_yet_said(tuning, found, check)
        found = replace(found, guarantees=own)
        tuning = [*carried, *tuning]
    elif not labelled.labels and (earlier := cards_of(record.labels, recorded.recorded_expected(decision))):
        caution = CROSS_VALIDATED if recorded.recorded_expected(decision) else TUNED_ON_THESE
        note = (
            f"This run has no labels, so these figures are from {record.run}, where the gate was chosen. If"
            f" bad answers have become more common, more of those that pass are bad. {caution}"
        )
        found = replace(found, cards=earlier, cards_note=note, doubts=())
        if then := record.labels:
            found = replace(found, doubts=recorded.sample_doubts(then))
            tuning = [*recorded.sample_sentences(then), *tuning]
        tuning = [*guarantees, *tuning]
    else:
        tuning = [*guarantees, *recorded.gate_sentences(decision), *tuning]
    in_sentences = not record.has_numbers or any(map(is_guarantee, record.findings))
    return replace(found, tuning=[*tuning, UNCHECKED] if tuning and in_sentences else tuning)


def why_outdated(check: Check) -> str:
    """Why the decision's record is left out. Empty if it is not."""
    if (record := check.decision.evidence) is None or recorded.applies_to(check):
        return ""
    what = "evidence"
    if check.expected:  # The verdicts are the same, and so are the errors to expect.
        if not recorded.guarantees(check.decision):
            return ""
        what = "guarantee"
    changed = "The scoring" if check.stale else "The policy"
    return (
        f"{changed} has changed since the thresholds were chosen on {record.run}, so the {what} that was"
        " recorded then does not apply and is left out."
    )


_FIGURE = re.compile(r"\d+(?:,\d{3})* of \d+(?:,\d{3})*|\d+(?:\.\d+)?%")


def _not_yet_said(stored: Sequence[str], found: Findings, check: Check) -> list[str]:
    """Of the sentences from before format 3, those with a word or a figure that is not on show already."""
    labelled = found.labelled
    said = [
        *labelled.sentences,
        *labelled.metric_sentences,
        *labelled.caveats,
        *blend_sentences(check.policy),
    ]
    said += [f"{card.figure} {card.words} {card.small_print}" for card in found.cards]
    figures = set(_FIGURE.findall(" ".join([*said, found.cards_note])))
    return [
        sentence
        for sentence in stored
        if sentence not in said and not ((own := set(_FIGURE.findall(sentence))) and own <= figures)
    ]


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
