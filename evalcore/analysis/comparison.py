"""Two versions of an application under one policy: their cases paired, and what changed between them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evalcore.analysis.warnings import policy_warnings, run_warnings
from evalcore.errors import InputError
from evalcore.policy.decision import Decision, ScoringSetup
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import (
    GRID,
    Counts,
    Overrides,
    Verdict,
    VerdictCodes,
    Verdicts,
    apply_policy,
    passes_at,
)
from evalcore.run import Bools, Rows, Run
from evalcore.stats.paired import PairedDifference, paired_difference
from evalcore.store.keys import NO_KEY, input_keys
from evalcore.wording import counted, listed, percent


@dataclass(frozen=True, eq=False)
class Side:
    """A whole run, or its cases with one value of a tag."""

    name: str
    run: Run
    rows: Rows

    @classmethod
    def whole(cls, run: Run) -> "Side":
        return cls(run.name, run, np.arange(len(run)))

    @classmethod
    def tagged(cls, run: Run, tag: str, value: str) -> "Side":
        if value not in (values := run.tag_codes(tag)):
            raise InputError(f"No case has {tag} = {value!r}; use one of {', '.join(list(values)[:20])}.")
        return cls(value, run, np.flatnonzero(run.has_tag(tag, value)))


@dataclass(frozen=True, eq=False)
class Pairs:
    by: str
    base_rows: Rows
    new_rows: Rows
    ambiguous: int  # Cases left unpaired because several on one side share their key.


def _keys(side: Side, by: str) -> "pd.Series[Any]":
    """Indexed by row, for the rows that have such a key."""
    run = side.run
    if by == "input":
        keys = pd.Series(input_keys(run)).iloc[side.rows]
        return keys[keys != NO_KEY]
    column = run.groups if by == "group" else run.ids if run.real_ids else None
    return pd.Series([]) if column is None else column.reset_index(drop=True).iloc[side.rows].dropna()


def _pair_by(base: Side, new: Side, by: str) -> Pairs:
    before = _keys(base, by)
    after = _keys(new, by)
    codes = pd.factorize(pd.concat([before, after]))[0]
    sides = codes[: len(before)], codes[len(before) :]
    left, right = (np.bincount(side, minlength=len(codes)) for side in sides)
    single = (left == 1) & (right == 1)
    new_row_of = np.zeros(len(codes), dtype=np.intp)
    new_row_of[sides[1]] = after.index
    kept = single[sides[0]]
    ambiguous = int((left + right)[(left > 0) & (right > 0) & ~single].sum())
    return Pairs(by, before.index.to_numpy(dtype=np.intp)[kept], new_row_of[sides[0][kept]], ambiguous)


def pair_cases(base: Side, new: Side) -> Pairs:
    """By a real id; else by the input, or by the group (one question's answers) if that pairs more."""
    pairs = _pair_by(base, new, "id")
    if not len(pairs.base_rows):
        by_content = [_pair_by(base, new, by) for by in ("input", "group")]
        pairs = max(by_content, key=lambda found: (len(found.base_rows), found.ambiguous))
    if not len(pairs.base_rows):
        cause = (
            f"each shared {pairs.by} occurs more than once"
            if pairs.ambiguous
            else "they share no id or input"
        )
        raise InputError(
            f"No case of {base.name} can be paired with one of {new.name}: {cause}. "
            "Give each case an id, the same in both."
        )
    return pairs


def changed_inputs(base: Side, new: Side, pairs: Pairs) -> int:
    """How many pairs have one id but two different inputs."""
    before = input_keys(base.run)[pairs.base_rows]
    after = input_keys(new.run)[pairs.new_rows]
    return int(np.count_nonzero((before != after) & (before != NO_KEY) & (after != NO_KEY)))


NOISE_LEVEL = 0.05


def _points(share: float) -> str:
    return f"{share * 100:+.1f}".replace("-", "−")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    base: Side
    new: Side
    pairs: Pairs
    base_verdicts: Verdicts
    new_verdicts: Verdicts
    left_out: tuple[str, ...] = ()  # Metrics that would gate on one side, and that the other lacks.

    @property
    def policy(self) -> Policy:
        return self.base_verdicts.policy

    @cached_property
    def stale(self) -> list[str]:
        """What has changed about the judges and rubrics, on either side, since the policy was tuned."""
        sides = self.base_verdicts, self.new_verdicts
        return list(dict.fromkeys(change for side in sides for change in side.decision.stale_on(side.run)))

    @cached_property
    def _paired_verdicts(self) -> tuple[VerdictCodes, VerdictCodes]:
        return self.base_verdicts.cases[self.pairs.base_rows], self.new_verdicts.cases[self.pairs.new_rows]

    @cached_property
    def scored(self) -> Pairs:
        """The pairs with a verdict on both sides. An error is not a failure, so the rates use these."""
        before, after = self._paired_verdicts
        both = (before != Verdict.UNSCORED.value) & (after != Verdict.UNSCORED.value)
        return replace(self.pairs, base_rows=self.pairs.base_rows[both], new_rows=self.pairs.new_rows[both])

    @cached_property
    def passes(self) -> tuple[Bools, Bools]:
        """For each scored pair, whether it passes before and after."""
        pairs = self.scored
        return self.base_verdicts.passed[pairs.base_rows], self.new_verdicts.passed[pairs.new_rows]

    @cached_property
    def changes(self) -> dict[str, Rows]:
        """Indexes into the pairs. `undecided` pairs went to or from unscored."""
        before, after = self._paired_verdicts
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
        if not len(self.scored.base_rows):
            return "No matched case has a verdict in both, so nothing shows that either is better."
        difference = self.difference
        size = (
            f"The pass rate changes by {_points(difference.estimate)} points "
            f"(95% interval {_points(difference.low)} to {_points(difference.high)})."
        )
        if difference.p_value >= NOISE_LEVEL:
            return f"{size} That could be noise: these cases do not show that either is better."
        winner = self.new if difference.estimate > 0 else self.base
        if self._unscored_could_reverse(new_wins=winner is self.new):
            return f"{size} The cases that are unscored could reverse that, so score them before choosing."
        return f"{size} That is unlikely to be noise: {winner.name} is better on cases like these."

    def _unscored_could_reverse(self, new_wins: bool) -> bool:
        """Whether the lead is gone if the winner fails its unscored cases and the other passes its own."""
        loser, winner = self._paired_verdicts if new_wins else self._paired_verdicts[::-1]
        return Counts.of(winner).passed <= len(loser) - Counts.of(loser).failed

    @property
    def shared_metrics(self) -> list[str]:
        return [name for name in self.base.run.metrics if name in self.new.run.metrics]

    @cached_property
    def warnings(self) -> list[str]:
        pairs = self.pairs
        sides = {self.base.name: self.base_verdicts, self.new.name: self.new_verdicts}
        warnings = list(
            dict.fromkeys(warning for side in sides.values() for warning in policy_warnings(side))
        )
        for name, side in sides.items():
            warnings += [f"{name}: {warning}" for warning in run_warnings(side.run, side.gating_metrics)]
        if self.left_out:
            warnings.append(f"Left out, as only one of the two has it: {listed(self.left_out)}.")
        for name in self.shared_metrics:
            before, after = (side.run.metrics[name].info for side in (self.base, self.new))
            if changes := ScoringSetup.of(before).changes_to(after, before.scale):
                warnings.append(f"{name} was not scored alike in the two: {'; '.join(changes)}.")
        if pairs.ambiguous:
            warnings.append(
                f"{counted(pairs.ambiguous, 'case')} share their {pairs.by} with another, so they are not "
                "paired and count as added or removed. Ids would pair them."
            )
        if pairs.by == "id" and (edited := changed_inputs(self.base, self.new, pairs)):
            warnings.append(f"The id is the same but the input differs in {counted(edited, 'pair')}.")
        if unscored := len(pairs.base_rows) - len(self.scored.base_rows):
            in_base, in_new = (Counts.of(side).unscored for side in self._paired_verdicts)
            warnings.append(
                f"The rates leave out {counted(unscored, 'matched case')} without two verdicts to compare:"
                f" {in_base:,} unscored in {self.base.name}, and {in_new:,} in {self.new.name}."
            )
        return warnings

    def lead_curve(self, metric: str) -> pd.DataFrame:
        """This metric's pass rate in the new run minus the old at every threshold, where both scored."""
        before = self.base.run.metric(metric).take(self.pairs.base_rows)
        after = self.new.run.metric(metric).take(self.pairs.new_rows)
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
        return "\n".join([self.headline, self.finding, *self.warnings])


def compare_sides(
    base: Side, new: Side, policy: Policy | Decision | None = None, overrides: Overrides | None = None
) -> Comparison:
    """One policy on both sides: by default the base's own settings, on the metrics that both have."""
    if base.name == new.name:
        base = replace(base, name=f"{base.name} (base)")
        new = replace(new, name=f"{new.name} (new)")
    left_out: tuple[str, ...] = ()
    if policy is None:
        unshared = base.run.metrics.keys() ^ new.run.metrics.keys()
        gating = [*Policy.of(base.run).gating, *Policy.of(new.run).gating]
        left_out = tuple(name for name in gating if name in unshared)
        policy = Policy.of(base.run).without(unshared)
        if not policy.rules:
            raise InputError(
                f"{base.name} and {new.name} have no metric in common, so nothing can be compared."
            )
    before = apply_policy(base.run, policy, overrides)
    after = apply_policy(new.run, before.decision)
    for side, verdicts in ((base, before), (new, after)):
        if missing := verdicts.missing_metrics:
            raise InputError(f"The policy needs {listed(missing)}, which {side.name} does not have.")
    if not before.policy.gating:
        raise InputError("No metric gates: each is score-only or flaky. Give one a threshold to compare on.")
    pairs = pair_cases(base, new)
    return Comparison(
        replace(base, run=before.run), replace(new, run=after.run), pairs, before, after, left_out
    )
