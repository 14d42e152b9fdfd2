"""The gate: does a run meet what a policy needs, and is it no worse than its baseline?"""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evalcore.analysis.cases import CaseResult, describe_cases, worst
from evalcore.analysis.held_out import vouching_labels
from evalcore.analysis.needs import NeedResult, Status, cases_outside_needs, lost_cases, need_results
from evalcore.analysis.rates import applicable_cases
from evalcore.analysis.record import record
from evalcore.analysis.warnings import policy_warnings, run_warnings
from evalcore.policy.blends import blend_left_out, is_blend_left_out
from evalcore.policy.decision import Decision, ScoringSetup
from evalcore.policy.evidence import ExpectedErrors
from evalcore.policy.rules import Policy, Rule, Weights
from evalcore.policy.verdicts import Counts, Verdict, VerdictCodes, Verdicts, apply_policy
from evalcore.run import OVERALL, MetricScores, Rows, Run
from evalcore.scale import Scale
from evalcore.wording import counted, listed

if TYPE_CHECKING:
    from evalcore.analysis.baseline import Baseline
    from evalcore.analysis.label_rates import BadShare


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
    baseline_run: Run | None = None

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
        needs = need_results(self.verdicts)
        if self.baseline_run is not None and not self.decision.sets_pass_rate:
            needs[0] = replace(needs[0], min_pass_rate=0.0)
        return needs

    @cached_property
    def baseline(self) -> "Baseline | None":
        if self.baseline_run is None:
            return None
        from evalcore.analysis.baseline import Baseline  # SciPy is slow to import.

        return Baseline.of(self.baseline_run, self.verdicts, self.allow_incomplete)

    @property
    def _conditions(self) -> "list[NeedResult | Baseline]":
        if self.baseline is None:
            return [*self.needs]
        overall, *by_tag = self.needs
        return [self.baseline, *([overall] if overall.min_pass_rate else []), *by_tag]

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
            # DeepEval's classes add to a name, as in "Tone [GEval]".
            meant = [name for name in self.run.metrics if name.partition(" [")[0] in missing]
            hint = f" It has {listed(meant)}." if meant else ""
            reasons.append(f"The policy needs {needed}, which this run does not have.{hint}")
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
        reasons += [need.sentence for need in self.needs if need.too_few]
        return reasons + (self.baseline.missing_evidence if self.baseline else [])

    @cached_property
    def status(self) -> Status:
        if self.missing_evidence:
            return Status.UNUSABLE
        statuses = {each.status for each in self._conditions}
        return Status.FAILS if Status.FAILS in statuses else max(statuses)

    @property
    def reason(self) -> str:
        deciding = (each.sentence for each in self._conditions if each.status is self.status)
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
            *lost_cases(self.verdicts, self.needs),
            *cases_outside_needs(self.verdicts, self.needs),
            *run_warnings(self.run, self.verdicts.gating_metrics),
        ]
        if self.baseline:
            warnings += self.baseline.warnings
        elif not any(need.min_pass_rate for need in self.needs):
            warnings.append("The needed pass rate is 0, so this gate cannot fail.")
        settled = {blend_left_out(name) for name in self.policy.gating if name in self.policy.blends}
        return [warning for warning in warnings if warning not in self.reason and warning not in settled]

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
            "min_pass_rate": self.needs[0].min_pass_rate,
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
            "baseline": self.baseline.to_dict() if self.baseline else None,
            "bad_share": self.bad_share.to_dict() if self.bad_share else None,
            "expected": asdict(self.expected) if self.expected else None,
            "stale": self.stale,
            "warnings": self.warnings,
        }

    def to_frame(self) -> pd.DataFrame:
        """The rows of `Run.to_frame`, each with its `verdict`: pass, fail or unscored.

        A metric that is not score-only has its own in `verdict.<metric>`, which is "no verdict" where it does
        not apply. A tag that has one of these names becomes `tag.<name>`.
        """
        own = {
            f"verdict.{name}": _words(codes)
            for name, codes in self.verdicts.by_metric.items()
            if self.policy.rule(name).effective_threshold is not None
        }
        frame = self.run.to_frame().rename(columns={name: f"tag.{name}" for name in ["verdict", *own]})
        frame.insert(1, "verdict", _words(self.verdicts.cases))
        return frame.assign(**own)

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
        against = self.baseline.findings(self.reason) if self.baseline else []
        return "\n".join([self.sentence, *against, *self.warnings, *causes])


def _words(codes: VerdictCodes) -> "pd.Index[str]":
    return pd.Index([verdict.word for verdict in Verdict]).take(codes.astype(np.intp))


def _with_its_blends(metric: str, policy: Policy) -> str:
    blends = policy.gating_blends_with(metric)
    return f"{metric} (a part of {listed(blends)})" if blends else metric


def decide(
    run: Run,
    policy: Policy,
    name: str = "",
    note: str = "",
    findings: Sequence[str] = (),
    expected: ExpectedErrors | None = None,
) -> Decision:
    """A policy with the evidence of this run. `findings` are remarks that no number says."""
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
    decided = replace(check.policy, rules=rules, scales=scales)
    decision = Decision(decided, name, note, tuned_on, reading=replace(run.reading, scales={}))
    return decision.with_evidence(record(check, findings, expected))


def revise(
    start: Decision,
    run: Run,
    policy: Policy,
    tuned: Collection[str],
    findings: Sequence[str] = (),
    expected: ExpectedErrors | None = None,
) -> Decision:
    """What `start` becomes once the `tuned` metrics have this policy's rules, chosen on this run.

    It has this run's evidence. Every other threshold keeps what it was tuned on, and so can still be stale.
    """
    decision = decide(run, policy, start.name, start.note, findings, expected)
    tuned_now = {*tuned, *policy.parts(tuned)}
    carried = {name: setup for name, setup in start.tuned_on.items() if name not in tuned_now}
    scales = {**decision.policy.scales, **{name: start.policy.scale(name) for name in carried}}
    policy = replace(decision.policy, scales={name: on for name, on in scales.items() if on != Scale()})
    assert decision.evidence is not None
    revised = replace(decision, policy=policy, tuned_on={**decision.tuned_on, **carried})
    return revised.with_evidence(decision.evidence)
