"""A policy: a rule for each metric, and the pass rates that a run needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from evalcore.errors import InputError
from evalcore.run import Run
from evalcore.scale import DECIMALS, show_number


def _share(value: float, what: str) -> float:
    if not 0 <= value <= 1:
        raise InputError(f"{what} must be from 0 to 1, not {value:g}.")
    return round(float(value), DECIMALS)


@dataclass(frozen=True)
class Rule:
    threshold: float | None = None  # None is score-only. Strict leaves it be, to come back to.
    strict: bool = False
    flaky: bool = False

    def __post_init__(self) -> None:
        if self.threshold is not None:
            object.__setattr__(self, "threshold", _share(self.threshold, "A threshold"))

    @property
    def effective_threshold(self) -> float | None:
        """The threshold in force."""
        return 1.0 if self.strict else self.threshold

    @property
    def gates(self) -> bool:
        return self.effective_threshold is not None and not self.flaky

    def __str__(self) -> str:
        if self.effective_threshold is None:
            return "score-only"
        return ("strict" if self.strict else f"≥ {show_number(self.effective_threshold)}") + (
            ", flaky" if self.flaky else ""
        )


@dataclass(frozen=True)
class TagNeed:
    """The pass rate needed among the cases with one value of a tag."""

    tag: str
    value: str
    min_pass_rate: float = 1.0

    def __post_init__(self) -> None:
        _share(self.min_pass_rate, "A needed pass rate")


@dataclass(frozen=True)
class Policy:
    rules: Mapping[str, Rule] = field(default_factory=dict)
    min_pass_rate: float = 1.0
    tag_needs: tuple[TagNeed, ...] = ()

    def __post_init__(self) -> None:
        _share(self.min_pass_rate, "A needed pass rate")

    def __hash__(self) -> int:
        return hash(frozenset(self.rules.items()))  # Equality still compares every field.

    @classmethod
    def of(cls, run: Run) -> "Policy":
        """The settings that came with the run's file."""
        infos = [metric.info for metric in run.metrics.values()]
        return cls({info.name: Rule(info.threshold, info.strict, info.flaky) for info in infos})

    def rule(self, metric: str) -> Rule:
        """A metric that the policy does not name is score-only."""
        return self.rules.get(metric, Rule())

    @property
    def gating(self) -> list[str]:
        return [name for name, rule in self.rules.items() if rule.gates]

    @property
    def summary(self) -> str:
        return ", ".join(f"{name} {self.rules[name]}" for name in self.gating) or "no gating metric"

    def with_rule(self, metric: str, **changes: Any) -> "Policy":
        return replace(self, rules={**self.rules, metric: replace(self.rule(metric), **changes)})
