"""Carrying a policy over to a new judge: the thresholds that best give the old verdicts, without labels."""

from dataclasses import dataclass, replace
from math import ceil, floor

import numpy as np

from evalcore.analysis.comparison import Comparison
from evalcore.analysis.gate import decide
from evalcore.analysis.pairing import Pairs
from evalcore.policy.decision import Decision
from evalcore.policy.rules import Rule
from evalcore.policy.thresholds import plain_threshold, threshold_text
from evalcore.policy.verdicts import Verdict, VerdictCodes, Verdicts, apply_policy, metric_verdicts, passes_at
from evalcore.run import Floats, MetricScores, Rows
from evalcore.scale import DECIMALS
from evalcore.stats.scores import round_scores
from evalcore.wording import counted, listed


@dataclass(frozen=True, eq=False)
class Flips:
    """How verdicts differ from the old ones, on the pairs that have both."""

    now_pass: Rows
    now_fail: Rows
    of: int

    @classmethod
    def between(cls, before: VerdictCodes, after: VerdictCodes) -> "Flips":
        passed, failed = (
            np.array([before, after]) == verdict.value for verdict in (Verdict.PASS, Verdict.FAIL)
        )
        both = int((passed | failed).all(axis=0).sum())
        return cls(np.flatnonzero(failed[0] & passed[1]), np.flatnonzero(passed[0] & failed[1]), both)

    @property
    def count(self) -> int:
        return len(self.now_pass) + len(self.now_fail)


@dataclass(frozen=True, eq=False)
class CarriedMetric:
    name: str  # In the new run.
    rule: Rule
    setting: str
    unadjusted: Flips  # Under the old rule.
    flips: Flips
    doubt: str


@dataclass(frozen=True, eq=False)
class CarryOver:
    verdicts: Verdicts  # On the new run.
    metrics: dict[str, CarriedMetric]  # By the base's names.
    unadjusted: Flips  # Of the whole gate.
    flips: Flips
    sentence: str
    doubts: tuple[str, ...]
    policy: Decision


def rule_text(metric: MetricScores, rule: Rule) -> str:
    if not rule.gates:
        return str(rule)
    return "strict" if rule.graded_threshold is None else threshold_text(metric, rule.graded_threshold)


def flips_at(old: VerdictCodes, new: MetricScores, thresholds: Floats) -> tuple[Rows, Rows]:
    """At each threshold on the new scores, how many old failures pass, and how many old passes fail."""
    scored = metric_verdicts(new, Rule(0.0)) == Verdict.PASS.value
    passed, failed = (
        new.take(np.flatnonzero(scored & (old == verdict.value))) for verdict in (Verdict.PASS, Verdict.FAIL)
    )
    return passes_at(failed, thresholds), len(passed.scores) - passes_at(passed, thresholds)


def equivalent_threshold(old: VerdictCodes, new: MetricScores, current: float) -> float:
    """The fewest changed verdicts; of equals, `current`, then the nearest pass count, then the stricter."""
    judged = (old == Verdict.PASS.value) | (old == Verdict.FAIL.value)
    scores = round_scores(new.scores[judged & ~np.isnan(new.scores)])
    levels = np.unique(np.append(scores.clip(0, 1), 1.0))
    now_pass, now_fail = flips_at(old, new, np.append(levels, current))
    flips = now_pass + now_fail
    if flips[-1] == flips.min():
        return current
    best = np.lexsort((-levels, np.abs(now_pass - now_fail)[:-1], flips[:-1]))[0]
    return _roundest(float(levels[best - 1]) if best else 0.0, float(levels[best]))


def _roundest(blocked: float, passed: float) -> float:
    """The number with the fewest digits that parts two scores, nearest to their middle."""
    middle = (blocked + passed) / 2
    for decimals in range(1, DECIMALS):
        near = (rounded(middle * 10**decimals) / 10**decimals for rounded in (ceil, floor))
        if fits := [number for number in near if blocked < number <= passed]:
            return float(min(fits, key=lambda number: abs(number - middle)))
    return passed


def _carry_metric(comparison: Comparison, name: str, pairs: Pairs) -> CarriedMetric:
    before, after = comparison.metric_pair(name, pairs)
    whole = comparison.new.run.metrics[after.info.name]
    rule = old_rule = comparison.policy.rule(name)
    old = metric_verdicts(before, rule)
    unadjusted = Flips.between(old, metric_verdicts(after, rule))
    if unadjusted.count or not rule.strict:
        threshold = equivalent_threshold(old, after, rule.effective_threshold or 0.0)
        rule = Rule(plain_threshold(whole, threshold))
    if not unadjusted.count and np.array_equal(before.scores, after.scores, equal_nan=True):
        rule = old_rule
    verdicts = metric_verdicts(after, rule)
    flips = Flips.between(old, verdicts)
    if old_rule.strict and flips.count >= unadjusted.count:
        rule = old_rule
        flips = unadjusted
    doubt = _doubt(after.info.name, old, verdicts, flips)
    return CarriedMetric(after.info.name, rule, rule_text(whole, rule), unadjusted, flips, doubt)


def _doubt(name: str, old: VerdictCodes, new: VerdictCodes, flips: Flips) -> str:
    """Few changed verdicts can hide that a rare verdict is lost altogether."""
    if not flips.of:
        return f"No case has a verdict on {name} from both judges, so its rule is left as it was."
    judged = (new == Verdict.PASS.value) | (new == Verdict.FAIL.value)
    failed, passed = (int((judged & (old == each.value)).sum()) for each in (Verdict.FAIL, Verdict.PASS))
    if not (failed and passed):
        every = "fails" if failed else "passes"
        return f"The old rule for {name} {every} every case, so these cases do not show where its line lies."
    for lost, total, did, now in (
        (len(flips.now_pass), failed, "failed", "passes"),
        (len(flips.now_fail), passed, "passed", "fails"),
    ):
        if 2 * lost > total:
            return (
                f"No threshold on {name} comes close to the old verdicts: the nearest {now} {lost:,} of the"
                f" {counted(total, 'case')} that {did}. Tune it on labels."
            )
    return ""


def carry_over(comparison: Comparison, pairs: Pairs) -> CarryOver:
    """Each gating metric by itself, on these pairs, which hold the same answers."""
    metrics = {name: _carry_metric(comparison, name, pairs) for name in comparison.policy.gating}
    run = comparison.new.run
    policy = comparison.new_verdicts.policy
    rules = {**policy.rules, **{carried.name: carried.rule for carried in metrics.values()}}
    policy = replace(policy, rules=rules, scales=run.scales)
    verdicts = apply_policy(run, policy)
    old = comparison.base_verdicts.cases[pairs.base_rows]
    unadjusted, flips = (
        Flips.between(old, side.cases[pairs.new_rows]) for side in (comparison.new_verdicts, verdicts)
    )
    settings = [f"{each.name} at {each.setting.removeprefix('at ')}" for each in metrics.values()]
    sentence = f"With {listed(settings)}, none of the {counted(flips.of, 'verdict')} changes"
    if flips.count:
        sentence = (
            f"With {listed(settings)}, the verdict still changes on {flips.count:,} of"
            f" {counted(flips.of, 'answer')}"
            f" ({len(flips.now_pass):,} to pass, {len(flips.now_fail):,} to fail)"
        )
    if flips.count != unadjusted.count:
        sentence += f", against {unadjusted.count:,} with the thresholds left as they are"
    doubts = [carried.doubt for carried in metrics.values() if carried.doubt]
    decided = old != Verdict.UNSCORED.value
    if gaps := int((decided & (verdicts.cases[pairs.new_rows] == Verdict.UNSCORED.value)).sum()):
        doubts.append(
            f"That leaves out {counted(gaps, 'answer')} with a verdict from {comparison.base.name} and none"
            f" from {comparison.new.name}."
        )
    if flips.count > unadjusted.count:
        doubts.append(
            "Each metric comes as close to its old verdicts as it can, but the whole gate is closer with the"
            " thresholds left as they are."
        )
    if comparison.base_verdicts.decision.stale_on(comparison.base.run):
        doubts.append(
            f"The policy is stale on {comparison.base.name} already, so the verdicts that are matched are not"
            " those that it was tuned for. Compare with a run of the judge that it was tuned on."
        )
    if lost := [name for name in comparison.left_out if name not in run.metrics]:
        doubts.append(
            f"The carried policy does not gate on {listed(lost)}, which {comparison.new.name} lacks."
        )
    # A new decision, so that no certificate or expected error of the old judge comes along.
    earlier = comparison.base_verdicts.decision.name
    decision = decide(
        run,
        policy,
        f"{earlier or 'Policy'}, carried over",
        f"Carried over from {comparison.base.name} by matching its verdicts. It is not certified.",
        [f"{sentence}.", *doubts],
    )
    return CarryOver(verdicts, metrics, unadjusted, flips, f"{sentence}.", tuple(doubts), decision)
