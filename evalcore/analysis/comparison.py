"""Two versions of an application under one policy: their cases paired, and what changed between them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from evalcore.analysis.held_out import shaped_by
from evalcore.analysis.pairing import (
    Answers,
    Pairs,
    Side,
    changed_inputs,
    identical_answers,
)
from evalcore.analysis.warnings import policy_warnings, run_warnings
from evalcore.policy.decision import Decision, ScoringSetup
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import (
    GRID,
    Counts,
    Verdict,
    VerdictCodes,
    Verdicts,
    passes_at,
)
from evalcore.run import OVERALL, Bools, MetricScores, Rows, Run
from evalcore.stats.paired import PairedDifference, paired_difference
from evalcore.wording import counted, listed, percent, points

NOISE_LEVEL = 0.05


def error_move(kind: str, before: int, after: int, total: int) -> str:
    move = "stay at" if before == after else f"go from {before:,} to"
    return f"the {kind} {move} {after:,} of {total:,}"


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    base: Side
    new: Side
    pairs: Pairs
    base_verdicts: Verdicts
    new_verdicts: Verdicts
    answers: Answers
    counterparts: Mapping[str, str]  # For each metric that both have, its name in the new run.
    left_out: tuple[str, ...] = ()  # Metrics that would gate on one side, and that the other lacks.

    @property
    def same_answers(self) -> bool | None:
        """Whether this compares two judges on one set of answers. None where nothing shows it."""
        return self.answers.same

    @property
    def carried_policy(self) -> Decision | None:
        """The policy with the thresholds at which a new judge best gives the old verdicts."""
        return None

    @property
    def equivalent_thresholds(self) -> dict[str, float] | None:
        """Those thresholds, by the new run's name for each gating metric."""
        return None

    def groups_of(self, pairs: Pairs) -> Rows | None:
        """By the base's groups or, if it has none, the new run's."""
        for side, rows in ((self.base, pairs.base_rows), (self.new, pairs.new_rows)):
            if side.run.group_codes is not None:
                return side.run.group_codes[rows]
        return None

    def metric_pair(self, metric: str, pairs: Pairs) -> tuple[MetricScores, MetricScores]:
        """One metric's scores before and after, a row per pair."""
        before = self.base.run.metric(metric)
        after = self.new.run.metric(self.counterparts.get(before.info.name, metric))
        return before.take(pairs.base_rows), after.take(pairs.new_rows)

    @cached_property
    def scoring_changes(self) -> dict[str, str]:
        """By metric, what the two runs record to have changed about its judge, rubric or scale."""
        found = {}
        for name, new_name in self.counterparts.items():
            before = self.base.run.metrics[name].info
            changes = ScoringSetup.of(before).changes_to(self.new.run.metrics[new_name].info, before.scale)
            if name.casefold() != new_name.casefold():
                changes.insert(0, f"{new_name} takes its place")
            if changes:
                found[name] = "; ".join(changes)
        return found

    @property
    def names_one_judge(self) -> bool:
        """Whether both runs say how each gating metric was scored, and say the same."""
        gating = self.policy.gating_parts
        infos = [self.base.run.metrics[name].info for name in gating]
        infos += [self.new.run.metrics[self.counterparts[name]].info for name in gating]
        return all(info.judge or info.definition for info in infos) and not self._gate_was_rescored

    @property
    def _gate_was_rescored(self) -> bool:
        return any(name in self.scoring_changes for name in self.policy.gating_parts)

    @property
    def policy(self) -> Policy:
        return self.base_verdicts.policy

    @cached_property
    def stale(self) -> list[str]:
        """What has changed about the judges and rubrics, on either side, since the policy was tuned."""
        sides = self.base_verdicts, self.new_verdicts
        return list(dict.fromkeys(change for side in sides for change in side.decision.stale_on(side.run)))

    @cached_property
    def paired_verdicts(self) -> tuple[VerdictCodes, VerdictCodes]:
        return self.base_verdicts.cases[self.pairs.base_rows], self.new_verdicts.cases[self.pairs.new_rows]

    @cached_property
    def scored(self) -> Pairs:
        """The pairs with a verdict on both sides. An error is not a failure, so the rates use these."""
        before, after = self.paired_verdicts
        both = (before != Verdict.UNSCORED.value) & (after != Verdict.UNSCORED.value)
        return self.pairs.take(both)

    @cached_property
    def passes(self) -> tuple[Bools, Bools]:
        """For each scored pair, whether it passes before and after."""
        pairs = self.scored
        return self.base_verdicts.passed[pairs.base_rows], self.new_verdicts.passed[pairs.new_rows]

    @cached_property
    def changes(self) -> dict[str, Rows]:
        """Indexes into the pairs. `undecided` pairs went to or from unscored."""
        before, after = self.paired_verdicts
        fixed = (before == Verdict.FAIL.value) & (after == Verdict.PASS.value)
        broken = (before == Verdict.PASS.value) & (after == Verdict.FAIL.value)
        kinds = {"fixed": fixed, "broken": broken, "undecided": (before != after) & ~fixed & ~broken}
        return {kind: np.flatnonzero(pairs) for kind, pairs in kinds.items()}

    @cached_property
    def added_rows(self) -> Rows:
        return np.setdiff1d(self.new.rows, self.pairs.new_rows, assume_unique=True)

    @cached_property
    def removed_rows(self) -> Rows:
        return np.setdiff1d(self.base.rows, self.pairs.base_rows, assume_unique=True)

    @property
    def counts(self) -> dict[str, int]:
        """How many cases were matched, fixed, broken, undecided, added and removed."""
        kinds = {
            "matched": self.pairs.base_rows,
            **self.changes,
            "added": self.added_rows,
            "removed": self.removed_rows,
        }
        return {kind: len(rows) for kind, rows in kinds.items()}

    @cached_property
    def difference(self) -> PairedDifference:
        """The new pass rate minus the old on the scored pairs, with a 95% interval."""
        groups = self.base.run.group_codes
        return paired_difference(*self.passes, None if groups is None else groups[self.scored.base_rows])

    @property
    def headline(self) -> str:
        before, after = (int(passed.sum()) for passed in self.passes)
        matched = counted(len(self.scored.base_rows), "matched case")
        if len(self.scored.base_rows) < len(self.pairs.base_rows):
            matched = f"{counted(len(self.scored.base_rows), 'case')} scored in both"
        return f"{self.new.name} passes {after:,} of {matched}; {self.base.name} passes {before:,}."

    @property
    def finding(self) -> str:
        return " ".join(filter(None, [self._change_in_pass_rate(), self._errors_if_same_answers()]))

    def _change_in_pass_rate(self) -> str:
        if not len(self.scored.base_rows):
            return "No matched case has a verdict in both, so nothing shows that either is better."
        difference = self.difference
        size = (
            f"The pass rate changes by {points(difference.estimate)} points "
            f"(likely {points(difference.low)} to {points(difference.high)})."
        )
        if difference.p_value >= NOISE_LEVEL:
            return f"{size} That could be noise: these cases do not show that either is better."
        winner = self.new if difference.estimate > 0 else self.base
        if self._unscored_could_reverse(new_wins=winner is self.new):
            return f"{size} The cases that are unscored could reverse that, so score them before choosing."
        if self._gate_was_rescored:
            return f"{size} The scoring changed, so that does not show which answers are the good ones."
        if self._judge_moved:
            return f"{size} It also moves on the answers that stayed the same, so the judge may be the cause."
        proviso = ", if one judge scored both" if self._may_be_two_judges else ""
        return f"{size} That is unlikely to be noise: {winner.name} is better on cases like these{proviso}."

    @property
    def _may_be_two_judges(self) -> bool:
        return self.same_answers is None and not self.names_one_judge

    def _scope_of_gate(self, labelled: Run) -> str:
        """A gate of one metric goes by that metric's labels, unless other metrics stand beside it."""
        gating = self.policy.gating
        alone = len(self.policy.rules) == 1 or labelled.labels_for(OVERALL) is None
        return gating[0] if len(gating) == 1 and alone else OVERALL

    def _errors_if_same_answers(self) -> str:
        """The other reading of runs without texts, in which a higher pass rate may be a loss."""
        run = self.base.run
        before, after = self.passes
        labels = run.labels_for(self._scope_of_gate(run)) if self._may_be_two_judges else None
        if labels is None or np.array_equal(before, after):
            return ""
        values = labels.values[self.scored.base_rows]
        for name in self.policy.gating_parts:
            for metric in (run.metrics[name], self.new.run.metrics[self.counterparts[name]]):
                values[shaped_by(run, metric.info.definition, self.scored.base_rows)] = np.nan
        kinds = (
            ("bad answers that pass", values == 0, before, after),
            ("good answers that are blocked", values == 1, ~before, ~after),
        )
        moves = [
            error_move(kind, int(old[among].sum()), int(now[among].sum()), int(among.sum()))
            for kind, among, old, now in kinds
            if among.any()
        ]
        if not moves:
            return ""
        return (
            f"If the answers are the same and only the judge changed, then by the labels of {self.base.name}"
            f" {', and '.join(moves)}."
        )

    @cached_property
    def _passes_of_identical(self) -> tuple[Bools, Bools]:
        identical = identical_answers(self.base, self.new, self.scored)
        return self.passes[0][identical], self.passes[1][identical]

    @property
    def _judge_moved(self) -> bool:
        """Whether the answers that stayed the same moved with the rest, by more than noise."""
        moved = paired_difference(*self._passes_of_identical)
        return moved.p_value < NOISE_LEVEL and moved.estimate * self.difference.estimate > 0

    @property
    def notes(self) -> list[str]:
        """On how much of the difference may be the judge's."""
        if self._may_be_two_judges:
            return [
                "Without the answers' texts, nothing shows whether the answers changed or only the judge."
                " This takes them to have changed. If they did not, say that they are the same answers."
            ]
        before, after = self._passes_of_identical
        if flips := int(np.count_nonzero(before != after)):
            note = f"The verdict changed on {counted(flips, 'answer')} with the same text: that is the judge."
            # The judge's noise on many answers can drown what happened to a few.
            if broken := len(self.changes["broken"]) - int(np.count_nonzero(before & ~after)):
                fixed = len(self.changes["fixed"]) - int(np.count_nonzero(~before & after))
                note += (
                    f" Of the other {counted(len(self.scored.base_rows) - len(before), 'answer')},"
                    f" {broken:,} went from pass to fail, and {fixed:,} from fail to pass."
                )
            return [note]
        return []

    def _unscored_could_reverse(self, new_wins: bool) -> bool:
        """Whether the lead is gone if the winner fails its unscored cases and the other passes its own."""
        loser, winner = self.paired_verdicts if new_wins else self.paired_verdicts[::-1]
        return Counts.of(winner).passed <= len(loser) - Counts.of(loser).failed

    @cached_property
    def warnings(self) -> list[str]:
        sides = {self.base.name: self.base_verdicts, self.new.name: self.new_verdicts}
        warnings = list(
            dict.fromkeys(warning for side in sides.values() for warning in policy_warnings(side))
        )
        for name, side in sides.items():
            warnings += [f"{name}: {warning}" for warning in run_warnings(side.run, side.gating_metrics)]
        if self.left_out:
            warnings.append(f"Left out, as only one of the two has it: {listed(self.left_out)}.")
        if not self.same_answers:
            warnings += [
                f"{name} was not scored alike in the two: {changes}."
                for name, changes in self.scoring_changes.items()
            ]
        return warnings + self.pairing_warnings

    @property
    def pairing_warnings(self) -> list[str]:
        pairs = self.pairs
        warnings = []
        if pairs.ambiguous:
            warnings.append(
                f"{counted(pairs.ambiguous, 'case')} share their {pairs.by} with another, so they are not "
                "paired and count as added or removed. Ids would pair them."
            )
        if pairs.by == "id" and (edited := changed_inputs(self.base, self.new, pairs)):
            warnings.append(f"The id is the same but the input differs in {counted(edited, 'pair')}.")
        if unscored := len(pairs.base_rows) - len(self.scored.base_rows):
            in_base, in_new = (Counts.of(side).unscored for side in self.paired_verdicts)
            warnings.append(
                f"The rates leave out {counted(unscored, 'matched case')} without two verdicts to compare:"
                f" {in_base:,} unscored in {self.base.name}, and {in_new:,} in {self.new.name}."
            )
        return warnings

    def lead_curve(self, metric: str) -> pd.DataFrame:
        """This metric's pass rate in the new run minus the old at every threshold, where both scored."""
        before, after = self.metric_pair(metric, self.pairs)
        both = np.flatnonzero(~np.isnan(before.scores) & ~np.isnan(after.scores))
        rates = [passes_at(side.take(both), GRID) / max(len(both), 1) for side in (before, after)]
        return pd.DataFrame(
            {"threshold": GRID, "base": rates[0], "new": rates[1], "lead": rates[1] - rates[0]}
        )

    def lead_sentence(self, metric: str, curve: pd.DataFrame) -> str:
        leads = {
            side.name: curve.iloc[int(np.argmax(sign * curve["lead"].to_numpy()))]
            for side, sign in ((self.new, 1), (self.base, -1))
            if (sign * curve["lead"] > 0).any()
        }
        peaks = [
            f"{name} leads by up to {abs(peak['lead']) * 100:.1f} points (at {peak['threshold']:.2f})"
            for name, peak in leads.items()
        ]
        if len(peaks) == 2:
            return f"On {metric} the winner depends on the line: {peaks[0]}, and {peaks[1]}."
        if peaks:
            return f"On {metric} {peaks[0]}, and is behind at no threshold."
        return f"On {metric} the two pass equally many at every threshold."

    def by_tag(self, tag: str) -> pd.DataFrame:
        """Pass rates on the matched cases for each value of a tag of the new run, the worst change first."""
        run = self.new.run
        before, after = self.passes
        cells = run.tags[tag].cat.codes.to_numpy()[self.scored.new_rows].astype(np.intp) + 1
        slots = len(run.tags[tag].cat.categories) + 1
        sums = np.array([np.bincount(cells, weights, slots)[1:] for weights in (None, before, after)])
        rows = [(value, *sums[:, codes].sum(axis=1)) for value, codes in run.tag_codes(tag).items()]
        rates = pd.DataFrame([row for row in rows if row[1]], columns=["value", "cases", "base", "new"])
        rates[["base", "new"]] = rates[["base", "new"]].div(rates["cases"], axis=0)
        return rates.assign(lead=rates["new"] - rates["base"]).sort_values(
            ["lead", "value"], ignore_index=True
        )

    def tag_sentence(self, tag: str, rates: pd.DataFrame) -> str:
        worse = [
            f"{value} ({percent(before)} to {percent(after)} of {cases:,.0f})"
            for value, cases, before, after, _ in rates[rates["lead"] < 0].head(3).to_numpy()
        ]
        return (
            f"{self.new.name} is worse on {listed(worse)}."
            if worse
            else f"{self.new.name} is worse on no {tag}."
        )

    @property
    def tags(self) -> list[str]:
        """The tags whose values differ among the matched cases."""
        tags = self.new.run.tags
        return [tag for tag in tags.columns if tags[tag].iloc[self.scored.new_rows].nunique() > 1]

    def __repr__(self) -> str:
        return "\n".join([self.headline, self.finding, *self.notes, *self.warnings])
