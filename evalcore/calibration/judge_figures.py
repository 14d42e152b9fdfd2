"""Two judges on the same answers, measured: their errors, AUROCs, costs and changed verdicts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from evalcore.analysis.carry_over import CarryOver, Flips, carry_over, flips_at
from evalcore.analysis.comparison import Comparison
from evalcore.analysis.held_out import shaped_by
from evalcore.analysis.label_rates import Rate
from evalcore.analysis.pairing import Pairs
from evalcore.analysis.rubric_result import confidence_of_try
from evalcore.calibration.confusion import enough_labels
from evalcore.calibration.labels import graded, rubric_tries
from evalcore.groups import label_effect
from evalcore.policy.decision import Decision
from evalcore.policy.verdicts import GRID, Verdict, VerdictCodes, Verdicts, passes_at
from evalcore.run import OVERALL, Bools, Floats, Labels, Rows, Run
from evalcore.run_builder import COST_NOTE
from evalcore.stats.agreement import Auroc, auroc, auroc_difference
from evalcore.stats.paired import PairedDifference, paired_difference
from evalcore.stats.scores import round_scores


@dataclass(frozen=True)
class Cost:
    """What a run records of its judge calls, for all of its metrics together."""

    dollars: float | None  # None unless every call had a price.
    note: str

    @classmethod
    def of(cls, run: Run) -> "Cost":
        for note in reversed(run.notes):
            if found := COST_NOTE.fullmatch(note):
                return cls(float(found[1].replace(",", "")) if found[1] else None, note)
        return cls(None, "")


@dataclass(frozen=True)
class Errors:
    false_pass: Rate
    false_block: Rate

    @classmethod
    def of(cls, passed: Bools, good: Bools, effect: float) -> "Errors":
        return cls(Rate.among(passed[~good], effect), Rate.among(~passed[good], effect))


@dataclass(frozen=True)
class ErrorsCompared:
    """On the labelled answers to which both judges give a verdict."""

    base: Errors
    new: Errors
    carried: Errors
    false_pass_change: PairedDifference
    false_block_change: PairedDifference


@dataclass(frozen=True)
class AurocsCompared:
    """On the labelled answers that both judges scored."""

    base: Auroc
    new: Auroc
    difference: PairedDifference
    confidence: float  # Of the difference: over 95% if these labels chose among versions of a rubric.

    @property
    def change(self) -> str:
        found = self.difference
        nearest = min(abs(found.low), abs(found.high))
        digits = next((digits for digits in (2, 3) if round(nearest, digits)), 4)  # No end should read as 0.
        text = f"{found.estimate:+z.{digits}f}, likely {found.low:+.{digits}f} to {found.high:+.{digits}f}"
        return text.replace("-", "−")


@dataclass(frozen=True, eq=False, repr=False)
class JudgeFigures(Comparison):
    @cached_property
    def alike(self) -> Pairs:
        """The pairs that hold the same answer. Every figure about the judges is on these."""
        return self.pairs.take(np.delete(np.arange(len(self.pairs.base_rows)), self.answers.changed))

    def _broken_under(self, verdicts: Verdicts) -> Pairs:
        changed = self.pairs.take(self.answers.changed)
        fails = verdicts.cases[changed.new_rows] == Verdict.FAIL.value
        return changed.take(self.base_verdicts.passed[changed.base_rows] & fails)

    @cached_property
    def breaking_verdicts(self) -> Verdicts:
        """At the old thresholds or the carried ones, as breaks more: a lenient judge hides a regression."""
        if not len(self.answers.changed):
            return self.new_verdicts
        both = self.new_verdicts, self.carry_over.verdicts
        return max(both, key=lambda verdicts: len(self._broken_under(verdicts).base_rows))

    @property
    def broken_answers(self) -> Pairs:
        """The pairs whose answer itself changed, and went from pass to fail."""
        return self._broken_under(self.breaking_verdicts)

    @cached_property
    def flips(self) -> Flips:
        return Flips.between(*self._gate_verdicts)

    @property
    def _gate_verdicts(self) -> tuple[VerdictCodes, VerdictCodes]:
        return self.base_verdicts.cases[self.alike.base_rows], self.new_verdicts.cases[self.alike.new_rows]

    @cached_property
    def _groups(self) -> Rows | None:
        return self.groups_of(self.alike)

    @cached_property
    def rescored(self) -> list[str]:
        """The metrics whose scores or verdicts differ."""

        def differs(name: str) -> bool:
            before, after = (round_scores(graded(side)) for side in self.metric_pair(name, self.alike))
            verdicts = self._metric_verdicts(name)
            return not (np.array_equal(before, after, equal_nan=True) and np.array_equal(*verdicts))

        return list(filter(differs, self.counterparts))

    @cached_property
    def carry_over(self) -> CarryOver:
        return carry_over(self, self.alike)

    @property
    def carried_policy(self) -> Decision:
        return self.carry_over.policy

    @property
    def equivalent_thresholds(self) -> dict[str, float]:
        return {each.name: each.rule.effective_threshold or 0.0 for each in self.carry_over.metrics.values()}

    @cached_property
    def _shaped(self) -> Bools:
        """The labelled pairs that may have shaped either side's rubric, and so would flatter it."""
        sides = (self.base.run, self.alike.base_rows), (self.new.run, self.alike.new_rows)
        known = np.zeros(len(self.alike.base_rows), dtype=bool)
        for run, rows in sides:
            for labels in run.labels.values():
                known |= labels.known[rows]
        shaped = np.zeros_like(known)
        for name in self.rescored:
            for (run, rows), spelling in zip(sides, (name, self.counterparts[name]), strict=True):
                shaped[known] |= shaped_by(run, run.metrics[spelling].info.definition, rows[known])
        return shaped

    @cached_property
    def _pooled(self) -> tuple[Run, int]:
        """Either run's labels on the pairs, and how many pairs lose one because the two disagree."""
        size = len(self.alike.base_rows)
        pooled = {}
        disputed = np.zeros(size, dtype=bool)
        for scope, new_scope in {OVERALL: OVERALL, **self.counterparts}.items():
            sides = [
                (self.base.run.labels.get(scope), self.alike.base_rows),
                (self.new.run.labels.get(new_scope), self.alike.new_rows),
            ]
            given = [(labels, rows) for labels, rows in sides if labels is not None]
            # Labels for one of two different metrics would favour it, so overall ones take their place.
            if given and not (scope != new_scope and len(given) == 1 and OVERALL in pooled):
                values = np.array([labels.values[rows] for labels, rows in given])
                lowest = np.fmin.reduce(values)
                differ = lowest < np.fmax.reduce(values)
                drawn = np.any([labels.at_random[rows] for labels, rows in given], axis=0)
                source = ", ".join(dict.fromkeys(labels.source for labels, _ in given if labels.source))
                pooled[scope] = Labels(np.where(differ | self._shaped, np.nan, lowest), source, ~drawn)
                disputed |= differ
        own_only = self.base.run.own_labels_only
        ids = self.base.run.ids.iloc[self.alike.base_rows]
        return Run(self.base.name, ids, labels=pooled, own_labels_only=own_only), int(disputed.sum())

    @cached_property
    def _gate_scope(self) -> str:
        return self._scope_of_gate(self._pooled[0])

    def labels(self, metric: str | None = None) -> Floats:
        """For a metric or the gate, a value per pair of `alike`: 1 good, 0 bad, NaN unlabelled."""
        found = self._pooled[0].labels_for(metric or self._gate_scope)
        return np.full(len(self.alike.base_rows), np.nan) if found is None else found.values

    def _metric_verdicts(self, name: str) -> tuple[VerdictCodes, VerdictCodes]:
        return (
            self.base_verdicts.by_metric[name][self.alike.base_rows],
            self.new_verdicts.by_metric[self.counterparts[name]][self.alike.new_rows],
        )

    def errors(self, metric: str | None = None) -> ErrorsCompared | None:
        """For one metric, or for the whole gate. None if no labelled answer has both verdicts."""
        carried = self.carry_over.verdicts
        codes = np.array(
            [
                *(self._metric_verdicts(metric) if metric else self._gate_verdicts),
                (carried.by_metric[self.counterparts[metric]] if metric else carried.cases)[
                    self.alike.new_rows
                ],
            ]
        )
        labels = self.labels(metric)
        known = ~np.isnan(labels) & np.isin(codes[:2], (Verdict.PASS, Verdict.FAIL)).all(axis=0)
        if not known.any():
            return None
        good = labels[known] == 1
        before, after, adjusted = codes[:, known] == Verdict.PASS.value
        groups = np.flatnonzero(known) if self._groups is None else self._groups[known]
        effect = label_effect(good, groups)
        return ErrorsCompared(
            Errors.of(before, good, effect),
            Errors.of(after, good, effect),
            Errors.of(adjusted, good, effect),
            paired_difference(before[~good], after[~good], groups[~good]),
            paired_difference(~before[good], ~after[good], groups[good]),
        )

    def _tries(self, name: str) -> int:
        """The larger count, since a later version's tries take in the earlier one's."""
        return max(rubric_tries(self.base.run, [name]), rubric_tries(self.new.run, [self.counterparts[name]]))

    def _labelled_scores(self, metric: str) -> Rows:
        before, after = map(graded, self.metric_pair(metric, self.alike))
        return np.flatnonzero(~np.isnan(before + after + self.labels(metric)))

    @cached_property
    def aurocs(self) -> Mapping[str, AurocsCompared]:
        """For each metric that gates or was scored otherwise, if it has enough labels."""
        found = {}
        for name in self.metrics_shown:
            rows = self._labelled_scores(name)
            good = self.labels(name)[rows] == 1
            if enough_labels(int(good.sum()), int((~good).sum())):
                before, after = (
                    round_scores(got.scores) for got in self.metric_pair(name, self.alike.take(rows))
                )
                groups = None if self._groups is None else self._groups[rows]
                confidence = confidence_of_try(self._tries(name))
                found[name] = AurocsCompared(
                    auroc(before, good, groups),
                    auroc(after, good, groups),
                    auroc_difference(before, after, good, groups, confidence),
                    confidence,
                )
        return found

    @property
    def metrics_shown(self) -> list[str]:
        return list(dict.fromkeys([*self.policy.gating, *self.rescored]))

    @property
    def costs(self) -> tuple[Cost, Cost]:
        """Unknown for two parts of one run, which has one cost."""
        if self.base.run.texts is self.new.run.texts:
            return Cost(None, ""), Cost(None, "")
        return Cost.of(self.base.run), Cost.of(self.new.run)

    def error_tradeoff(self, metric: str) -> pd.DataFrame:
        """Both error rates of each judge at every threshold. For a metric in `aurocs`."""
        rows = self._labelled_scores(metric)
        good = self.labels(metric)[rows] == 1
        curves = []
        for side, scores in zip(
            (self.base, self.new), self.metric_pair(metric, self.alike.take(rows)), strict=True
        ):
            bad_pass, good_pass = (
                passes_at(scores.take(np.flatnonzero(kind)), GRID) / kind.sum() for kind in (~good, good)
            )
            curve = {
                "judge": side.name,
                "threshold": GRID,
                "false_pass": bad_pass,
                "false_block": 1 - good_pass,
            }
            curves.append(pd.DataFrame(curve).drop_duplicates(["false_pass", "false_block"], keep="last"))
        return pd.concat(curves, ignore_index=True)

    def flip_curve(self, metric: str) -> pd.DataFrame:
        """How many of a gating metric's verdicts change at every threshold on the new judge."""
        after = self.metric_pair(metric, self.alike)[1]
        now_pass, now_fail = flips_at(self._metric_verdicts(metric)[0], after, GRID)
        return pd.DataFrame({"threshold": GRID, "to pass": now_pass, "to fail": now_fail})

    def most_telling_first(self, flips: Rows, verdicts: Verdicts) -> Rows:
        """These pairs of `alike`: those that the new judge gets wrong, then right, then the unlabelled."""
        labels = self.labels()[flips]
        right = verdicts.passed[self.alike.new_rows[flips]] == (labels == 1)
        return flips[np.lexsort((right, np.isnan(labels)))]
