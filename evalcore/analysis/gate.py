"""The gate: does a run meet the pass rates that a policy needs?"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from enum import IntEnum
from functools import cached_property
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np

from evalcore.analysis.cases import CaseResult, describe_cases, worst
from evalcore.analysis.held_out import vouching_labels
from evalcore.analysis.rates import applicable_cases
from evalcore.analysis.warnings import policy_warnings, run_warnings
from evalcore.policy.blends import blend_left_out, is_blend_left_out
from evalcore.policy.decision import Decision, Evidence, ExpectedErrors, ScoringSetup
from evalcore.policy.rules import Policy, Rule, Weights, meets
from evalcore.policy.verdicts import Counts, Verdict, Verdicts, apply_policy
from evalcore.run import OVERALL, TAG_LIST, Bools, MetricScores, Rows, Run, tag_key
from evalcore.wording import counted, exact_percent, listed, percent

if TYPE_CHECKING:
    from evalcore.analysis.label_rates import BadShare

MUCH_SMALLER = 0.9  # A run with under this share of the cases that its policy was chosen on.


class Status(IntEnum):
    """The values are `check`'s exit codes."""

    HOLDS = 0
    FAILS = 1
    UNUSABLE = 2

    @property
    def words(self) -> str:
        return ("The gate holds", "The gate fails", "The gate cannot decide")[self]


@dataclass(frozen=True, eq=False)
class NeedResult:
    """What the policy needs of all cases or of those with one tag value, and how they did."""

    scope: str  # "" for the whole run, else "tag = value".
    min_pass_rate: float
    min_cases: int
    rows: Bools
    counts: Counts

    @property
    def too_few(self) -> bool:
        return self.counts.total < self.min_cases

    def reached_by(self, passed: int, total: int) -> bool:
        return meets(passed / total, self.min_pass_rate)

    @property
    def passes_needed(self) -> int:
        total = self.counts.total
        return bisect_left(range(total + 1), True, key=lambda passed: self.reached_by(passed, total or 1))

    @property
    def status(self) -> Status:
        counts = self.counts
        if self.too_few or not counts.total:
            return Status.UNUSABLE
        if self.reached_by(counts.passed, counts.total):
            return Status.HOLDS
        return (
            Status.UNUSABLE if self.reached_by(counts.total - counts.failed, counts.total) else Status.FAILS
        )

    @property
    def proposed_min_cases(self) -> int:
        """Every case of a tag that must pass whole. Otherwise some room is left for cases to be retired."""
        whole = self.scope and self.min_pass_rate == 1
        return self.counts.total if whole else ceil(self.counts.total * MUCH_SMALLER)

    def cases(self, number: int) -> str:
        return counted(number, "case") + (f" with {self.scope}" if self.scope else "")

    @property
    def sentence(self) -> str:
        counts = self.counts
        if self.too_few:
            return (
                f"The policy needs at least {self.cases(self.min_cases)}, and the run has {counts.total:,}."
            )
        if counts.pass_rate is None:
            return f"The policy needs cases with {self.scope}, and the run has none."
        text = (
            f"{counts.passed:,} of {self.cases(counts.total)} {'passes' if counts.total == 1 else 'pass'}"
            f" ({percent(counts.pass_rate, self.min_pass_rate)}),"
            f" and {exact_percent(self.min_pass_rate)} must."
        )
        if self.status is Status.UNUSABLE:
            text += f" It depends on {counted(counts.unscored, 'unscored case')}."
        return text


def need_results(verdicts: Verdicts) -> list[NeedResult]:
    """The need on all cases, then each tag need."""
    run = verdicts.run
    policy = verdicts.policy
    every = np.ones(len(run), dtype=bool)
    results = [NeedResult("", policy.min_pass_rate, policy.min_cases, every, verdicts.counts)]
    for need in policy.tag_needs:
        rows = run.has_tag(need.tag, need.value) if need.tag in run.tags else ~every
        counts = Counts.of(verdicts.cases[rows])
        results.append(NeedResult(need.scope, need.min_pass_rate, need.min_cases, rows, counts))
    return results


@dataclass(frozen=True)
class MetricSummary:
    name: str
    rule: Rule
    counts: Counts  # A score-only metric passes and fails nothing.
    mean: float | None  # Of the graded scores, over the cases that have one.
    scored: int
    applicable: int
    alone_blocks: int
    weights: Weights | None = None  # Of a blend.
    counts_in: tuple[str, ...] = ()  # The gating blends that it is a part of.


def summarize_metrics(verdicts: Verdicts) -> list[MetricSummary]:
    return [_summary(got, verdicts.policy.rule(name), verdicts) for name, got in verdicts.run.metrics.items()]


def _summary(metric: MetricScores, rule: Rule, verdicts: Verdicts) -> MetricSummary:
    name = metric.info.name
    gaps = np.isnan(metric.scores)
    scored = len(gaps) - int(np.count_nonzero(gaps))
    mean = round(float(np.sum(metric.scores, where=~gaps)) / scored, 9) if scored else None
    counts = Counts.of(verdicts.by_metric[name])
    if rule.effective_threshold is None:
        errors = gaps if metric.not_applicable is None else gaps & ~metric.not_applicable
        counts = Counts(0, 0, int(np.count_nonzero(errors)))
    return MetricSummary(
        name,
        rule,
        counts,
        mean,
        scored,
        applicable_cases(metric),
        int(np.count_nonzero(verdicts.alone_blocks(name))),
        metric.weights,
        tuple(verdicts.policy.gating_blends_with(name)),
    )


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """The gate's answer on one run. It is true if the gate holds."""

    verdicts: Verdicts
    fail_on_stale: bool = False
    allow_incomplete: bool = False

    @property
    def policy(self) -> Policy:
        return self.decision.policy

    @property
    def run(self) -> Run:
        return self.verdicts.run

    @property
    def decision(self) -> Decision:
        return self.verdicts.decision

    @cached_property
    def stale(self) -> list[str]:
        """What has changed about the judges and rubrics since the policy was tuned."""
        return self.decision.stale_on(self.run)

    @property
    def counts(self) -> Counts:
        return self.verdicts.counts

    @property
    def expected(self) -> ExpectedErrors | None:
        """The errors on new answers, if the policy was chosen on these very labels, which flatter it."""
        evidence = self.decision.evidence
        if evidence is None or evidence.expected is None or self.stale:
            return None
        return evidence.expected if evidence.checksum == self.verdicts.checksum else None

    @cached_property
    def needs(self) -> list[NeedResult]:
        return need_results(self.verdicts)

    @cached_property
    def missing_evidence(self) -> list[str]:
        """Why the gate cannot decide, whatever the pass rates are. Empty if the evidence is whole."""
        reasons = []
        if self.stale and self.fail_on_stale:
            reasons.append("The policy is stale; tune it again.")
        if self.run.incomplete and not self.allow_incomplete:
            reasons.append(f"{self.run.incomplete} Run it again, or accept it with --allow-incomplete.")
        if missing := self.verdicts.missing_metrics:
            needed = listed([_with_its_blends(name, self.policy) for name in missing])
            reasons.append(f"The policy needs {needed}, which this run does not have.")
        if self.policy.rules == Policy.of(self.run).rules:
            reasons += filter(is_blend_left_out, self.run.warnings)
        if not self.policy.gating:
            reasons.append("No metric gates: each is score-only or flaky. Give one a threshold.")
        for name in self.verdicts.gating_metrics:
            counts = Counts.of(self.verdicts.by_metric[name])
            if not counts.passed + counts.failed:
                why = (
                    f"it left {counted(counts.unscored, 'case')} unscored"
                    if counts.unscored
                    else "it applies to none"
                )
                parts = self.policy.parts([name]) if name in self.policy.blends else []
                blank = [part for part in parts if np.isnan(self.run.metrics[part].scores).all()]
                advice = "Score it, or make it score-only"
                if blank:
                    advice = (
                        f"Score {listed(blank)}, or set {'its' if len(blank) == 1 else 'each'} weight to 0"
                    )
                reasons.append(f"{name} gates, but judged no case: {why}. {advice}.")
        return reasons + [need.sentence for need in self.needs if need.too_few]

    @cached_property
    def status(self) -> Status:
        if self.missing_evidence:
            return Status.UNUSABLE
        statuses = {need.status for need in self.needs}
        return Status.FAILS if Status.FAILS in statuses else max(statuses)

    @property
    def reason(self) -> str:
        deciding = (need.sentence for need in self.needs if need.status is self.status)
        return " ".join(self.missing_evidence or deciding)

    @property
    def holds(self) -> bool:
        return self.status is Status.HOLDS

    def __bool__(self) -> bool:
        """So that `assert evalcore.check(...)` can fail."""
        return self.holds

    @property
    def sentence(self) -> str:
        return f"{self.status.words}. {self.reason}"

    @cached_property
    def warnings(self) -> list[str]:
        """Whatever else could change the verdict."""
        warnings = [
            *policy_warnings(self.verdicts),
            *self._lost_cases(),
            *self._cases_outside_needs(),
            *run_warnings(self.run, self.verdicts.gating_metrics),
        ]
        if not any(need.min_pass_rate for need in self.needs):
            warnings.append("The needed pass rate is 0, so this gate cannot fail.")
        settled = {blend_left_out(name) for name in self.policy.gating if name in self.policy.blends}
        return [warning for warning in warnings if warning not in self.reason and warning not in settled]

    def _lost_cases(self) -> Iterator[str]:
        """Against the run that the policy was chosen on."""
        if (evidence := self.decision.evidence) is None:
            return
        had = {tag_key(scope): cases for scope, cases in evidence.cases_by_tag.items()}
        had[""] = evidence.passed + evidence.failed + evidence.unscored
        for need in self.needs:
            before = had.get(tag_key(need.scope), 0)
            if need.status is Status.UNUSABLE or need.counts.total >= before:
                continue
            decisive = need.status is Status.HOLDS and not need.reached_by(need.counts.passed, before)
            if decisive or need.counts.total < before * MUCH_SMALLER:
                advice = "" if need.min_cases else " To refuse a smaller run, set min_cases in the policy."
                yield (
                    f"This run has {need.cases(need.counts.total)}, and the policy was chosen on"
                    f" {before:,}.{advice}"
                )

    def _cases_outside_needs(self) -> Iterator[str]:
        """Those that did not pass, and may have been meant to count towards a tag need that holds."""
        for wanted, need in zip(self.policy.tag_needs, self.needs[1:], strict=True):
            if need.status is not Status.HOLDS or wanted.tag == TAG_LIST:
                continue
            cells = self.run.tags[wanted.tag]
            lists = [cell for cell in cells.cat.categories if _lists(cell, wanted.value)]
            doubtful = {f"several values for {wanted.tag}": cells.isin(lists)}
            if len(self.run.tag_codes(wanted.tag)) > 1:  # With one value, it marks some cases on purpose.
                doubtful[f"no {wanted.tag}"] = cells.isna()
            for what, rows in doubtful.items():
                outside = int((rows.to_numpy() & ~need.rows & ~self.verdicts.passed).sum())
                if not need.reached_by(need.counts.passed, need.counts.total + outside):
                    yield (
                        f"The need on {need.scope} leaves out {counted(outside, 'case')} with {what}"
                        " that did not pass."
                    )

    @cached_property
    def metrics(self) -> list[MetricSummary]:
        return summarize_metrics(self.verdicts)

    def cases(self, rows: Rows) -> list[CaseResult]:
        return describe_cases(self.verdicts, rows)

    def worst_cases(self, most: int) -> list[CaseResult]:
        """Those furthest below a threshold, then some that are unscored."""
        unscored = np.flatnonzero(self.verdicts.cases == Verdict.UNSCORED.value)[: (most + 2) // 3]
        return self.cases(np.concatenate([worst(self.verdicts, most), unscored]))

    def to_dict(self) -> dict[str, Any]:
        """What `evalcore check --json` prints."""
        return {
            "run": self.run.name,
            "gate": self.status.name.lower(),
            "reason": self.reason,
            **asdict(self.counts),
            "total": self.counts.total,
            "pass_rate": self.counts.pass_rate,
            "min_pass_rate": self.policy.min_pass_rate,
            "min_cases": self.policy.min_cases,
            "metrics": {
                metric.name: {
                    **asdict(metric.counts),
                    "mean": metric.mean,
                    "scored": metric.scored,
                    "applicable": metric.applicable,
                    "alone_blocks": metric.alone_blocks,
                    "threshold": metric.rule.effective_threshold,
                    "strict": metric.rule.strict,
                    "flaky": metric.rule.flaky,
                    **({"weights": dict(metric.weights)} if metric.weights else {}),
                }
                for metric in self.metrics
            },
            "tag_needs": [
                {**asdict(wanted), **asdict(need.counts), "gate": need.status.name.lower()}
                for wanted, need in zip(self.policy.tag_needs, self.needs[1:], strict=True)
            ],
            "bad_share": self.bad_share.to_dict() if self.bad_share else None,
            "expected": asdict(self.expected) if self.expected else None,
            "stale": self.stale,
            "warnings": self.warnings,
        }

    @property
    def labelled_metric(self) -> str | None:
        """The metric whose labels speak for the gate: its only one, where there are no overall labels."""
        gating = self.verdicts.gating_metrics
        alone = len(gating) == len(self.policy.gating) == 1
        return gating[0] if alone and not self.run.labels_for(OVERALL) else None

    @cached_property
    def bad_share(self) -> "BadShare | None":
        labels = vouching_labels(self.run, self.labelled_metric or OVERALL)
        if labels is None or not self.policy.gating:
            return None
        from evalcore.analysis.label_rates import BadShare  # SciPy is slow to import.

        return BadShare.of(self.run, labels, self.verdicts.passed)

    def __repr__(self) -> str:
        causes = [f"{case.id}: {case.cause}" for case in self.worst_cases(0 if self.holds else 5)]
        return "\n".join([self.sentence, *self.warnings, *causes])


def _with_its_blends(metric: str, policy: Policy) -> str:
    blends = policy.gating_blends_with(metric)
    return f"{metric} (a part of {listed(blends)})" if blends else metric


def recorded_status(evidence: Evidence) -> tuple[Status, str] | None:
    """What the gate said when a decision was made, and why. `decide` puts that first among the findings."""
    words, _, reason = next(iter(evidence.findings), "").partition(". ")
    return next(((status, reason) for status in Status if status.words == words), None)


def _lists(cell: str, value: str) -> bool:
    return tag_key(value) in map(tag_key, re.split("[|,;/]", cell))


def decide(
    run: Run,
    policy: Policy,
    name: str = "",
    note: str = "",
    findings: Sequence[str] = (),
    expected: ExpectedErrors | None = None,
) -> Decision:
    """A policy with the evidence of this run. `findings` are sentences to keep with the counts."""
    check = Check(apply_policy(run, policy))
    run = check.run
    # Without the scale of every metric, score-only ones too, the policy could not read this same file.
    scales = {metric: scale for metric, scale in check.policy.scales.items() if metric not in run.metrics}
    scales |= run.scales
    parts = check.policy.parts(check.policy.blends)  # So that a blend is stale when one of them is.
    rules = {metric: check.policy.rule(metric) for metric in [*check.policy.rules, *parts, *run.scales]}
    tuned_on = {
        metric: ScoringSetup.of(run.metrics[metric].info) for metric in rules if metric in run.metrics
    }
    sentences = tuple(dict.fromkeys([check.sentence, *findings]))
    by_tag = {need.scope: need.counts.total for need in check.needs[1:]}
    evidence = Evidence(run.name, **asdict(check.counts), findings=sentences, cases_by_tag=by_tag)
    if expected:
        evidence = replace(evidence, expected=expected, checksum=check.verdicts.checksum)
    decided = replace(check.policy, rules=rules, scales=scales)
    return Decision(decided, name, note, tuned_on, evidence, replace(run.reading, scales={}))
