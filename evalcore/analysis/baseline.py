"""The gate against a baseline: has the pass rate fallen by more than is allowed, and by more than noise?"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from evalcore.analysis.cases import CaseResult, describe_cases, lowest_first
from evalcore.analysis.comparison import NOISE_LEVEL, Comparison
from evalcore.analysis.needs import Status
from evalcore.analysis.pairing import Answers, Pairs, Side, identical_answers, pair_cases
from evalcore.analysis.warnings import run_warnings
from evalcore.policy.rules import Policy, meets
from evalcore.policy.verdicts import Counts, Verdict, VerdictCodes, Verdicts, apply_policy
from evalcore.run import Floats, Rows, Run, spelling_in
from evalcore.stats.paired import detectable_fall, fall_p_value
from evalcore.store.matching import score_total
from evalcore.wording import counted, listed, percent, points, shortened

POWER = 0.8
IDS_NAMED = 3


@dataclass(frozen=True)
class MetricChange:
    """On the pairs that the metric scored in both runs. One that gives no verdicts has no pass rates."""

    name: str
    mean_before: float
    mean_after: float
    rate_before: float | None = None
    rate_after: float | None = None
    fixed: int = 0
    broken: int = 0


def _changes(before: VerdictCodes, after: VerdictCodes, unscored: Verdict) -> Floats:
    """With the new run's unscored cases taken as this verdict, and the baseline's as the other.

    A case that is unscored in both has not changed.
    """
    was_pass = before == Verdict.PASS if unscored is Verdict.PASS else before != Verdict.FAIL
    is_pass = after != Verdict.FAIL if unscored is Verdict.PASS else after == Verdict.PASS
    return np.where(before == after, 0.0, is_pass.astype(float) - was_pass)


def _with_lost_scores_as_gaps(
    before: Verdicts, after: Verdicts, pairs: Pairs, counterparts: Mapping[str, str]
) -> tuple[Verdicts, tuple[str, ...]]:
    """A case is not fixed because the metric that failed it no longer applies. With a warning for each."""
    metrics = after.run.scored_metrics
    warnings = []
    for name in filter(counterparts.__contains__, before.policy.gating_parts):
        old, new = before.run.metrics[name], metrics[counterparts[name]]
        if new.not_applicable is None:
            continue
        lost = np.zeros(len(after.run), dtype=bool)
        lost[pairs.new_rows] = ~np.isnan(old.scores[pairs.base_rows]) & new.not_applicable[pairs.new_rows]
        if lost.any():
            scores = np.where(lost, np.nan, new.scores)
            metrics[new.info.name] = replace(new, scores=scores, not_applicable=new.not_applicable & ~lost)
            warnings.append(
                f"{new.info.name} no longer applies to {counted(int(lost.sum()), 'case')} that it scored in"
                " the baseline. Against the baseline, it counts as unscored there."
            )
    if warnings:
        after = apply_policy(replace(after.run, metrics=metrics), after.decision)
    return after, tuple(warnings)


@dataclass(frozen=True, eq=False)
class Baseline:
    comparison: Comparison
    allow_incomplete: bool = False
    lost_scores: tuple[str, ...] = ()  # In sentences.

    @classmethod
    def of(cls, base: Run, verdicts: Verdicts, allow_incomplete: bool = False) -> "Baseline":
        """The baseline goes by the policy that the new run is checked under."""
        before = apply_policy(base, verdicts.decision)
        counterparts = {
            name: found
            for name in before.run.metrics
            if (found := spelling_in(verdicts.run.metrics, name)) is not None
        }
        pairs = pair_cases(Side.whole(before.run), Side.whole(verdicts.run))
        after, lost = _with_lost_scores_as_gaps(before, verdicts, pairs, counterparts)
        name = "the baseline" if base.name == after.run.name else base.name
        sides = replace(Side.whole(before.run), name=name), Side.whole(after.run)
        return cls(
            Comparison(*sides, pairs, before, after, Answers(None), counterparts), allow_incomplete, lost
        )

    @property
    def name(self) -> str:
        return self.comparison.base.name

    @property
    def max_drop(self) -> float:
        return self.comparison.policy.max_drop

    @cached_property
    def _groups(self) -> Rows | None:
        return self.comparison.groups_of(self.comparison.pairs)

    @cached_property
    def _known_changes(self) -> Floats:
        changes = np.zeros(len(self.comparison.pairs.base_rows))
        changes[self.comparison.changes["fixed"]] = 1
        changes[self.comparison.changes["broken"]] = -1
        return changes

    @property
    def difference(self) -> float:
        """Fixed minus broken, as a share of all pairs."""
        return float(self._known_changes.mean())

    def _too_far(self, changes: Floats) -> bool:
        return not meets(self.max_drop, -float(changes.mean()))

    def _falls(self, changes: Floats) -> bool:
        return self._too_far(changes) and fall_p_value(changes, self._groups) < NOISE_LEVEL

    @cached_property
    def detectable_fall(self) -> float | None:
        """The smallest that the test finds with a chance of POWER. None if no fall could be that large."""
        fall = detectable_fall(self._known_changes, self._groups, NOISE_LEVEL, POWER)
        passed = Counts.of(self.comparison.paired_verdicts[0]).pass_rate or 0
        return fall if fall <= passed else None

    @cached_property
    def _is_blind(self) -> bool:
        """Whether noise could explain it even if every case that passed were broken."""
        passed = self.comparison.paired_verdicts[0] == Verdict.PASS
        return fall_p_value(-passed.astype(float), self._groups) >= NOISE_LEVEL

    @cached_property
    def status(self) -> Status:
        if self.missing_evidence:
            return Status.UNUSABLE
        best, worst = (_changes(*self.comparison.paired_verdicts, each) for each in tuple(Verdict)[:2])
        if self._falls(best):
            return Status.FAILS
        if self._falls(worst) or (self._is_blind and self._too_far(worst)):
            return Status.UNUSABLE
        return Status.HOLDS

    @cached_property
    def missing_evidence(self) -> list[str]:
        comparison = self.comparison
        before = comparison.base_verdicts
        reasons = [] if self.allow_incomplete else [f"{gap} {advice}" for gap, advice in self._gaps()]
        if lacking := before.missing_metrics:
            reasons.append(f"The baseline does not have {listed(lacking)}. Score its cases with that too.")
        reasons += [
            f"{name} judged no case of the baseline. Score the baseline again."
            for name in before.gating_metrics
            if not np.isin(before.by_metric[name], [Verdict.PASS, Verdict.FAIL]).any()
        ]
        blank = int(np.count_nonzero(np.minimum(*comparison.paired_verdicts) == Verdict.UNSCORED))
        if blank > len(comparison.scored.base_rows):
            reasons.append(f"Both runs leave {counted(blank, 'case')} unscored, more than can be compared.")
        changed = [
            f"{name} was not scored as in the baseline: {comparison.scoring_changes[name]}."
            for name in before.policy.gating_parts
            if name in comparison.scoring_changes
        ]
        if changed := changed or self._kinder_judge():
            reasons += [*changed, "Score the baseline's answers again with the new judge and rubric."]
        return reasons

    def _gaps(self) -> Iterator[tuple[str, str]]:
        """What `allow_incomplete` accepts, each with the way to mend it."""
        comparison = self.comparison
        base = comparison.base.run
        on_purpose = "If that is on purpose, accept it with --allow-incomplete."
        if base.incomplete:
            yield f"The baseline is incomplete. {base.incomplete}", on_purpose
        if missing := len(rows := comparison.removed_rows):
            ids = [shortened(case_id, 60) for case_id in base.ids.iloc[rows[:IDS_NAMED]]]
            named = listed(ids, missing - len(ids))
            state = "cannot be paired" if comparison.pairs.ambiguous else "missing from this run"
            verb = "" if comparison.pairs.ambiguous else "is " if missing == 1 else "are "
            yield f"{counted(missing, 'case')} of the baseline {verb}{state}: {named}.", on_purpose
        if self._goes_by_its_file:
            gating = {*comparison.new_verdicts.policy.gating, *Policy.of(comparison.new.run).gating}
            if dropped := [
                name for name in Policy.of(base).gating if comparison.counterparts.get(name) not in gating
            ]:
                yield f"The baseline gates on {listed(dropped)}, and this run does not.", on_purpose

    @property
    def _goes_by_its_file(self) -> bool:
        """Then a change to the application's code can also change the rules that it is judged by."""
        verdicts = self.comparison.new_verdicts
        return not verdicts.decision.tuned_on

    @cached_property
    def _changes_of_identical(self) -> Floats:
        comparison = self.comparison
        return self._known_changes * identical_answers(comparison.base, comparison.new, comparison.pairs)

    def _kinder_judge(self) -> list[str]:
        """A file need not name its judge, and a kinder one would hide a fall in the answers that changed."""
        moved = self._changes_of_identical
        is_hidden = self._falls(self._known_changes - moved) and not self._falls(self._known_changes)
        if not is_hidden or fall_p_value(-moved, self._groups) >= NOISE_LEVEL:
            return []
        return [
            f"The answers that changed are worse, and {int(moved.sum()):,} more of those that stayed the same"
            " pass, as if the judge had changed."
        ]

    @property
    def sentence(self) -> str:
        counts = self.comparison.counts
        size = f"{points(abs(self.difference), signed=False)} points"
        moved = f"{'rose' if self.difference > 0 else 'fell'} {size}" if self.difference else "is level"
        text = (
            f"Against {self.name}, the pass rate {moved} on {counted(counts['matched'], 'case')}"
            f" ({counts['broken']:,} broken, {counts['fixed']:,} fixed)."
        )
        allowed = f"the {round(self.max_drop * 100, 7):g} points allowed"
        if self.missing_evidence:
            return text
        if self.status is Status.FAILS:
            beyond = f"That is more than {allowed}, and noise" if self.max_drop else "Noise"
            return f"{text} {beyond} does not explain it."
        if self.status is Status.UNUSABLE and self._is_blind:
            return f"{text} That is too few {self._units} to tell any fall from noise; add more."
        if self.status is Status.UNUSABLE:
            return f"{text} It depends on {counted(counts['undecided'], 'case')} unscored in one of the two."
        if self._too_far(self._known_changes):
            return f"{text} Noise could explain that."
        return f"{text} That is within {allowed}." if self.difference < 0 else text

    @property
    def _units(self) -> str:
        return "cases" if self._groups is None else "groups"

    @property
    def sensitivity(self) -> str:
        """How small a fall it could have seen."""
        if self.detectable_fall is None:
            return f"With so few {self._units} that pass, even a large fall could be taken for noise."
        return (
            f"With this many {self._units} and this much noise, a fall of"
            f" {points(self.detectable_fall, signed=False)} points would be told from noise"
            f" {percent(POWER)} of the time, and a smaller one less often."
        )

    def findings(self, said: str) -> list[str]:
        """The change and the test's reach, without what the gate's reason has `said` already."""
        if not len(self.comparison.scored.base_rows):
            return []
        return [sentence for sentence in (self.sentence, self.sensitivity) if sentence not in said]

    @cached_property
    def warnings(self) -> list[str]:
        comparison = self.comparison
        before = comparison.base_verdicts
        own = run_warnings(comparison.new.run, comparison.new_verdicts.gating_metrics)
        warnings = [
            *(gap for gap, _ in (self._gaps() if self.allow_incomplete else ())),
            *(
                f"In the baseline: {warning}"
                for warning in run_warnings(before.run, before.gating_metrics)
                if warning not in own and warning != before.run.incomplete
            ),
            *self.lost_scores,
            *comparison.pairing_warnings,
            *self._loosened_rules(),
        ]
        if failing := int(np.count_nonzero(~comparison.new_verdicts.passed[comparison.added_rows])):
            warnings.append(
                f"Of {counted(len(comparison.added_rows), 'case')} that the baseline lacks, {failing:,} did"
                " not pass. Only a needed pass rate holds such cases."
            )
        if self.status is Status.HOLDS and (self._is_blind or self.max_drop == 1):
            cause = "any fall is allowed" if self.max_drop == 1 else f"too few of its {self._units} pass"
            warnings.append(f"The baseline cannot fail this gate: {cause}.")
        changes = self._known_changes
        if self.status is Status.HOLDS and self._too_far(changes) and fall_p_value(changes) < NOISE_LEVEL:
            warnings.append("The fall could be noise only because the cases of a group can flip together.")
        for sign, often in ((1, "less"), (-1, "more")):
            if fall_p_value(sign * self._changes_of_identical, self._groups) < NOISE_LEVEL / 2:
                warnings.append(
                    f"Answers with the same text pass {often} often, so the judge may have changed."
                )
        if self._may_be_itself:
            warnings.append("The baseline has this run's name, date and scores. Is it the run itself?")
        return warnings

    @property
    def _may_be_itself(self) -> bool:
        base, new = self.comparison.base.run, self.comparison.new.run
        return (base.name, base.origin, score_total(base)) == (new.name, new.origin, score_total(new))

    def _loosened_rules(self) -> Iterator[str]:
        comparison = self.comparison
        theirs = Policy.of(comparison.base.run)
        ours = Policy.of(comparison.new.run)
        for name in theirs.gating if self._goes_by_its_file else ():
            new_name = comparison.counterparts.get(name)
            if new_name and (rule := ours.rule(new_name)) != theirs.rule(name):
                yield f"{name} is {rule} in this run's file, and {theirs.rule(name)} in the baseline's."

    @cached_property
    def metrics(self) -> list[MetricChange]:
        comparison = self.comparison
        changes = []
        for name, new_name in comparison.counterparts.items():
            old, new = comparison.metric_pair(name, comparison.pairs)
            if not (both := ~np.isnan(old.scores + new.scores)).any():
                continue
            means = (round(float(metric.scores[both].mean()), 9) for metric in (old, new))
            before = comparison.base_verdicts.by_metric[name][comparison.pairs.base_rows]
            after = comparison.new_verdicts.by_metric[new_name][comparison.pairs.new_rows]
            judged = np.maximum(before, after) <= Verdict.FAIL
            was, now = before[judged] == Verdict.PASS, after[judged] == Verdict.PASS
            rates: list[Any] = []
            if judged.any():
                rates = [
                    float(was.mean()),
                    float(now.mean()),
                    int((now & ~was).sum()),
                    int((was & ~now).sum()),
                ]
            changes.append(MetricChange(new_name, next(means), next(means), *rates))
        return changes

    def broken_cases(self, most: int) -> list[tuple[CaseResult, CaseResult]]:
        """Each in the baseline and in the new run, those furthest below a threshold first."""
        comparison = self.comparison
        margins = comparison.new_verdicts.margins[comparison.pairs.new_rows]
        pairs = comparison.pairs.take(lowest_first(comparison.changes["broken"], margins, most))
        before = describe_cases(comparison.base_verdicts, pairs.base_rows)
        return list(zip(before, describe_cases(comparison.new_verdicts, pairs.new_rows), strict=True))

    def to_dict(self) -> dict[str, Any]:
        comparison = self.comparison
        counts = comparison.counts
        broken = comparison.pairs.new_rows[comparison.changes["broken"]]
        return {
            "run": self.name,
            "gate": self.status.name.lower(),
            "paired_by": comparison.pairs.by,
            **{"missing" if kind == "removed" else kind: number for kind, number in counts.items()},
            "difference": round(self.difference, 9),
            "p_value": fall_p_value(self._known_changes, self._groups),
            "max_drop": self.max_drop,
            "detectable_fall": self.detectable_fall,
            "metrics": {
                change.name: {key: value for key, value in vars(change).items() if key != "name"}
                for change in self.metrics
            },
            "broken_ids": comparison.new.run.ids.iloc[broken].tolist(),
            "missing_ids": comparison.base.run.ids.iloc[comparison.removed_rows].tolist(),
        }
