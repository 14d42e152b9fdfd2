"""Two judges on the same answers, in the sentences and tables that every front end shows."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evalcore.analysis.carry_over import rule_text
from evalcore.analysis.cases import describe_cases
from evalcore.analysis.comparison import NOISE_LEVEL, Comparison, error_move
from evalcore.calibration.confusion import ERROR_NAMES, enough_labels
from evalcore.calibration.judge_figures import JudgeFigures
from evalcore.policy.verdicts import Counts, Verdict
from evalcore.stats.paired import paired_difference
from evalcore.wording import counted, listed, shortened

NO_LABELS = "No answer is labelled, so nothing shows which judge is right."
LABEL_WORDS = {1.0: "good", 0.0: "bad"}


@dataclass(frozen=True, eq=False, repr=False)
class JudgeComparison(JudgeFigures):
    @property
    def cost_sentences(self) -> list[str]:
        if not any(cost.note for cost in self.costs):
            return ["The cost of neither judge is recorded."]
        return [
            f"{side.name}, with {counted(len(side.run), 'case')}: {cost.note}"
            if cost.note
            else f"{side.name}: its cost is not recorded."
            for side, cost in zip((self.base, self.new), self.costs, strict=True)
        ]

    @property
    def headline(self) -> str:
        held = f"The answers {'appear to be' if self.answers.inferred else 'are'} the same"
        if len(self.answers.changed):
            held += f" in {len(self.alike.base_rows):,} of {len(self.pairs.base_rows):,} cases"
        if not self.rescored:
            judge = "and so are their scores"
        elif self.names_one_judge and not self.scoring_changes:
            judge = "and so is the judge: it disagrees with itself"
        else:
            judge = (
                "where the judge changed" if len(self.answers.changed) else "so it is the judge that changed"
            )
        if not (broken := len(self.broken_answers.base_rows)):
            return f"{held}, {judge}."
        when = "" if self.breaking_verdicts is self.new_verdicts else " once the policy is carried over"
        return f"{counted(broken, 'changed answer')} went from pass to fail{when}. {held}, {judge}."

    @property
    def finding(self) -> str:
        return self.describe()

    def describe(self, *, auroc: bool = True) -> str:
        """The finding. Without `auroc` it leaves that figure out, for an audience that does not know it."""
        sentences = self._gap_sentences()
        if not self.flips.of:
            sentences.append("No answer has a verdict from both judges, so nothing shows which is right.")
            return " ".join(sentences)
        sentences += [self._leniency(), self._errors_sentence()]
        if self.rescored:
            sentences += self._auroc_sentences(auroc)
        return " ".join(filter(None, sentences))

    def _gap_sentences(self) -> list[str]:
        """The error rates leave these answers out, though a judge's gaps are part of its quality."""
        labels = self.labels()
        old, now = (codes == Verdict.UNSCORED.value for codes in self._gate_verdicts)
        sentences = []
        for side, other, gaps in ((self.new, self.base, now & ~old), (self.base, self.new, old & ~now)):
            kinds = [
                f"{count:,} of the {counted(int((labels == value).sum()), 'answer')} labelled {word}"
                for value, word in LABEL_WORDS.items()
                if (count := int((gaps & (labels == value)).sum()))
            ]
            if kinds:
                sentences.append(
                    f"{side.name} left {listed(kinds)} unscored, where {other.name} gave a verdict."
                )
        if sentences and self.flips.of:
            sentences.append("Such gaps count against a judge, and the figures that follow leave them out.")
        return sentences

    def _leniency(self) -> str:
        codes = np.array(self._gate_verdicts)
        both = (codes != Verdict.UNSCORED.value).all(axis=0)
        before, after = codes[:, both] == Verdict.PASS.value
        if not self.flips.count:
            return f"No verdict differs: both pass {before.sum():,} of {self.flips.of:,}."
        shift = paired_difference(before, after, None if self._groups is None else self._groups[both])
        lean = ""
        if shift.p_value < NOISE_LEVEL:
            lean = " is more lenient: it" if shift.estimate > 0 else " is stricter: it"
        return (
            f"{self.new.name}{lean} passes {after.sum():,} of {self.flips.of:,}, against {before.sum():,}"
            f" for {self.base.name}, and they differ on {self.flips.count:,}."
        )

    def _errors_sentence(self) -> str:
        if not self.flips.count:
            return ""
        if (errors := self.errors()) is None:
            if any(self.errors(name) for name in self.policy.gating):
                return (
                    "No overall label shows which gate is right, but some metrics have labels of their own."
                )
            if self._pooled[1] or self._shaped.any() or not np.isnan(self.labels()).all():
                return "No answer has both a usable label and two verdicts, so nothing shows which is right."
            return NO_LABELS
        kinds = [
            (
                "bad answers that pass",
                errors.base.false_pass,
                errors.new.false_pass,
                errors.false_pass_change,
            ),
            (
                "good answers that are blocked",
                errors.base.false_block,
                errors.new.false_block,
                errors.false_block_change,
            ),
        ]
        moves = [
            error_move(kind, before.count, after.count, after.total)
            + (" (which could be noise)" if before != after and change.p_value >= NOISE_LEVEL else "")
            for kind, before, after, change in kinds
            if before.total
        ]
        return f"By the labels, {', and '.join(moves)}."

    def _auroc_sentences(self, with_figures: bool) -> list[str]:
        changed = [name for name in self.rescored if name in self.policy.gating] or self.rescored
        rated = {name: self.aurocs[name] for name in changed if name in self.aurocs}
        if not rated:
            labels = [self.labels(name) for name in changed]
            if any(enough_labels(int((each == 1).sum()), int((each == 0).sum())) for each in labels):
                return ["Too few labelled answers have both scores to show which judge tells good from bad."]
            if not np.isnan(labels).all():
                return ["There are too few labels of each kind to show which judge tells good from bad."]
            return [] if self.flips.count else [NO_LABELS]
        by_claim: dict[str, list[str]] = {}
        for name, found in rated.items():
            ahead = self.new if found.difference.estimate > 0 else self.base
            claim = f"{ahead.name} tells good from bad more reliably"
            if found.difference.p_value >= 1 - found.confidence:
                claim = "the labels do not show that either tells good from bad more reliably"
            by_claim.setdefault(claim, []).append(name)
        if len(rated) > 1:
            return [f"On {listed(names)}, {claim}." for claim, names in by_claim.items()]
        subject = f" on {name}" if len(self.policy.rules) > 1 else ""
        if not with_figures:
            return [f"Threshold aside, {claim}{subject}."]
        return [
            f"Threshold aside, {claim}{subject}: AUROC goes from {found.base.value:.2f} to"
            f" {found.new.value:.2f} ({found.change})."
        ]

    @property
    def notes(self) -> list[str]:
        notes = [self.answers.grounds]
        notes += [f"{name}: {changes}." for name, changes in self.scoring_changes.items()]
        if self.rescored and not self.scoring_changes:
            notes.append(
                "That is the judge's noise, or a change behind its name."
                if self.names_one_judge
                else "The runs do not record what changed. One judge that is run twice also differs a little."
            )
        if len(self.added_rows) or len(self.removed_rows):
            notes.append(
                f"Left out for lack of a partner: {counted(len(self.removed_rows), 'case')} of"
                f" {self.base.name}, and {len(self.added_rows):,} of {self.new.name}."
            )
        if shaped := int(self._shaped.sum()):
            notes.append(
                f"Left out: {counted(shaped, 'label')} that may have shaped a rubric and would flatter it."
            )
        notes += [
            f"The interval for {self.counterparts[name]} is widened for the {tries:,} versions of its rubric"
            " that were tried."
            for name in self.rescored
            if name in self.aurocs and (tries := self._tries(name)) > 1
        ]
        if (labels := self._pooled[0].labels_for(self._gate_scope)) is not None:
            if labels.source:
                notes.append(f"Source of the labels: {labels.source}.")
            if picked := int(labels.not_at_random.sum()):
                notes.append(
                    f"Not drawn at random: {counted(picked, 'label')}. Such labels skew the error rates."
                )
        return list(filter(None, notes))

    @cached_property
    def warnings(self) -> list[str]:
        warnings = list(super().warnings)
        if len(changed := self.answers.changed):
            to_fail, to_pass = (
                int(np.isin(self.changes[kind], changed).sum()) for kind in ("broken", "fixed")
            )
            warnings.append(
                f"Left out, as the answer itself differs: {counted(len(changed), 'case')}. Of those,"
                f" {to_fail:,} went from pass to fail, and {to_pass:,} from fail to pass,"
                " at the old thresholds."
            )
        if disputed := self._pooled[1]:
            warnings.append(
                f"The two runs label {counted(disputed, 'answer')} differently, so those labels are left out."
            )
        return warnings

    def gate_table(self) -> pd.DataFrame:
        """A row for each judge and one for the carried policy, with both error rates if there are labels."""
        carried = self.carry_over
        sides = [
            (self.base.name, self.base_verdicts, self.alike.base_rows, "–"),
            (self.new.name, self.new_verdicts, self.alike.new_rows, f"{self.flips.count:,}"),
            (
                f"{self.new.name}, carried over",
                carried.verdicts,
                self.alike.new_rows,
                f"{carried.flips.count:,}",
            ),
        ]
        table = pd.DataFrame(
            [(name, f"{verdicts.passed[rows].sum():,}", flips) for name, verdicts, rows, flips in sides],
            columns=["Judge", "Pass", "Verdicts changed"],
        )
        if errors := self.errors():
            each = errors.base, errors.new, errors.carried
            for at, heading, label, rates in (
                (1, ERROR_NAMES[0], 0, [found.false_pass for found in each]),
                (2, ERROR_NAMES[1], 1, [found.false_block for found in each]),
            ):
                unscored = not rates[0].total and (self.labels() == label).any()
                table.insert(at, heading, ["none scored by both" if unscored else r.text() for r in rates])
        unscored_cases = [Counts.of(verdicts.cases[rows]).unscored for _, verdicts, rows, _ in sides]
        if any(unscored_cases):
            table.insert(len(table.columns) - 1, "Unscored", [f"{count:,}" for count in unscored_cases])
        return table if self.offers_carry_over else table.head(2)

    @property
    def offers_carry_over(self) -> bool:
        """Whether the carried policy is any other than the old one."""
        rules = self.carry_over.policy.policy.rules
        moved = any(rules[name] != rule for name, rule in self.new_verdicts.policy.rules.items())
        return moved or bool(self.scoring_changes)

    def metric_table(self) -> pd.DataFrame:
        """A row per metric, with each figure as "base → new". A column that no metric has is left out."""
        rows = []
        for name in self.metrics_shown:
            new_name = self.counterparts[name]
            row = {"Metric": name if name == new_name else f"{name} → {new_name}"}
            if found := self.aurocs.get(name):
                row["AUROC"] = f"{found.base.value:.2f} → {found.new.value:.2f}"
                row["Change in AUROC"] = found.change if name in self.rescored else "the same scores"
            if len(self.metrics_shown) > 1 and (errors := self.errors(name)):
                row["Bad passed"] = f"{errors.base.false_pass.count:,} → {errors.new.false_pass.counts()}"
                row["Good blocked"] = f"{errors.base.false_block.count:,} → {errors.new.false_block.counts()}"
            row["Threshold"] = rule_text(self.base.run.metrics[name], self.policy.rule(name))
            if carried := self.carry_over.metrics.get(name):
                row["Carried over"] = carried.setting
                row["Still change"] = f"{carried.flips.count:,} of {carried.flips.of:,}"
            rows.append(row)
        order = [
            "Metric",
            "AUROC",
            "Change in AUROC",
            "Bad passed",
            "Good blocked",
            "Threshold",
            "Carried over",
        ]
        return pd.DataFrame(rows, columns=[*order, "Still change"]).dropna(axis=1, how="all").fillna("–")

    def differing_cases(self, most: int | None = None) -> list[dict[str, Any]]:
        """The answers that one judge passes and the other fails, with the label and each judge's reasons."""
        flips = self.most_telling_first(
            np.union1d(self.flips.now_pass, self.flips.now_fail), self.new_verdicts
        )[:most]
        before = describe_cases(self.base_verdicts, self.alike.base_rows[flips])
        after = describe_cases(self.new_verdicts, self.alike.new_rows[flips])
        gate = [*self.policy.gating, *self.policy.gating_parts]
        names = [name for name in dict.fromkeys(gate) if name in self.rescored]
        new_names = [self.counterparts[name] for name in names]
        cases = []
        for label, old, case in zip(self.labels()[flips], before, after, strict=True):
            texts = old.texts | case.texts
            found: dict[str, Any] = {"id": case.id, "label": LABEL_WORDS.get(label)}
            found |= {field: texts.get(field) for field in ("input", "actual_output")}
            for key, side, wanted in (("base", old, names), ("new", case, new_names)):
                results = {result.metric: result for result in side.results}
                scores = {
                    name: {"score": results[name].score, "reason": results[name].reason} for name in wanted
                }
                found[key] = {"verdict": side.verdict.word, "metrics": scores}
            cases.append(found)
        return cases

    def __repr__(self) -> str:
        carried = [self.carry_over.sentence, *self.carry_over.doubts] if self.offers_carry_over else []
        return "\n".join([self.headline, self.finding, *carried, *self.notes, *self.warnings])


def reason_lines(side: Mapping[str, Any]) -> list[str]:
    """For one judge's part of a case from `differing_cases`."""
    return [
        f"{name} {found['score']}" + (f": {shortened(found['reason'], 300)}" if found["reason"] else "")
        for name, found in side["metrics"].items()
    ]


def of_judges(comparison: Comparison) -> Comparison:
    """The comparison of two judges if the answers are the same, and otherwise this one."""
    if not comparison.same_answers:
        return comparison
    return JudgeComparison(**{field.name: getattr(comparison, field.name) for field in fields(comparison)})
