"""A decision: a policy with its name, what it was tuned on, and the evidence for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import Counts
from evalcore.run import MetricInfo, Run
from evalcore.scale import Scale


def _plain(value: Any) -> Any:
    """As it would come back from TOML, which has no null and no tuple."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value if item is not None]
    return value


@dataclass(frozen=True)
class ScoringSetup:
    """What a threshold was tuned on. With another judge or rubric the same number means something else."""

    scale: Scale = field(default_factory=Scale)
    judge: str = ""
    method: str = ""
    definition: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, info: MetricInfo) -> "ScoringSetup":
        return cls(info.scale, info.judge, info.method, _plain(info.definition))

    def changes_to(self, now: "ScoringSetup", direction_known: bool = True) -> list[str]:
        """A file that does not name its judge or definition is not taken to have changed them."""
        changes = [
            f"the {what} was {before} and is now {after}"
            for what, before, after in [("judge", self.judge, now.judge), ("method", self.method, now.method)]
            if before and after and before != after
        ]
        turned = self.scale.lower_is_better != now.scale.lower_is_better and not direction_known
        if turned or (self.scale.low, self.scale.high) != (now.scale.low, now.scale.high):
            changes.append(f"the scale was {self.scale} and is now {now.scale}")
        if self.definition and now.definition:
            keys = dict.fromkeys([*self.definition, *now.definition])
            if edited := [key for key in keys if self.definition.get(key) != now.definition.get(key)]:
                changes.append(f"its {' and '.join(key.replace('_', ' ') for key in edited)} changed")
        return changes


@dataclass(frozen=True)
class Evidence:
    """What the policy did on the run that it was chosen on."""

    run: str
    passed: int
    failed: int
    unscored: int
    findings: tuple[str, ...] = ()

    @property
    def counts(self) -> Counts:
        return Counts(self.passed, self.failed, self.unscored)


@dataclass(frozen=True)
class Decision:
    policy: Policy
    name: str = ""
    note: str = ""
    tuned_on: Mapping[str, ScoringSetup] = field(default_factory=dict)
    evidence: Evidence | None = None

    @property
    def scales(self) -> dict[str, Scale]:
        return {name: setup.scale for name, setup in self.tuned_on.items() if setup.scale != Scale()}

    def named_as_in(self, run: Run) -> "Decision":
        """With the names of metrics and tags in the letter case that the run's file uses."""
        spellings = {name.casefold(): name for name in run.metrics if name not in self.policy.rules}
        names = {
            name: name if name in run.metrics else spellings.pop(name.casefold(), name)
            for name in self.policy.rules
        }
        tags = {tag.casefold(): tag for tag in run.tags.columns}
        needs = tuple(
            need if need.tag in run.tags else replace(need, tag=tags.get(need.tag.casefold(), need.tag))
            for need in self.policy.tag_needs
        )
        rules = {names[name]: rule for name, rule in self.policy.rules.items()}
        policy = replace(self.policy, rules=rules, tag_needs=needs)
        return replace(
            self, policy=policy, tuned_on={names.get(name, name): on for name, on in self.tuned_on.items()}
        )

    def stale_on(self, run: Run) -> list[str]:
        """A sentence for each gating metric that this run scored in another way than the tuning run did."""
        # DeepEval turned some metrics round, and its files show which way they run.
        known = run.source == "DeepEval"
        return [
            f"{name}: {'; '.join(changes)}."
            for name in self.policy.gating
            if name in self.tuned_on
            and name in run.metrics
            and (changes := self.tuned_on[name].changes_to(ScoringSetup.of(run.metrics[name].info), known))
        ]
