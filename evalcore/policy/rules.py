"""A policy: a rule for each metric, and what a run needs to pass the gate.

This module does not import NumPy or pandas, because the metric classes use it.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from math import inf
from typing import TYPE_CHECKING, Any

from evalcore.errors import InputError
from evalcore.scale import DECIMALS, Scale, show_number

if TYPE_CHECKING:
    from evalcore.run import MetricInfo, Run

Weights = Mapping[str, float]  # By metric. Only their ratios matter, and one of 0 takes no part.


def meets(score: float, threshold: float) -> bool:
    """Whether one score passes. `verdicts.metric_verdicts` does the same for a column of them."""
    return bool(round(score * 10**DECIMALS, 0) >= round(threshold * 10**DECIMALS, 0))


def show_score(score: float, threshold: float | None = None) -> str:
    """Two decimals, or as many more as it takes for the text to fall on the score's side of the threshold."""
    for decimals in range(2, DECIMALS):
        shown = round(score, decimals)
        if threshold is None or meets(shown, threshold) == meets(score, threshold):
            return f"{shown:.{decimals}f}"
    return show_number(score)


def _share(value: float, what: str) -> float:
    if not 0 <= value <= 1:
        raise InputError(f"{what} must be from 0 to 1, not {value:g}.")
    return round(float(value), DECIMALS)


@dataclass(frozen=True)
class Rule:
    """How one metric's score becomes a verdict."""

    threshold: float | None = None  # None is score-only. Strict leaves it be, to come back to.
    strict: bool = False
    flaky: bool = False

    def __post_init__(self) -> None:
        if self.threshold is not None:
            object.__setattr__(self, "threshold", _share(self.threshold, "A threshold"))

    @classmethod
    def of(cls, info: "MetricInfo") -> "Rule":
        """The settings that came with the metric's file."""
        return cls(info.threshold, info.strict, info.flaky)

    @property
    def effective_threshold(self) -> float | None:
        return 1.0 if self.strict else self.threshold

    @property
    def graded_threshold(self) -> float | None:
        """Where the rule stands on a curve of graded scores. Strict is nowhere on it."""
        return None if self.strict else self.threshold

    @property
    def gates(self) -> bool:
        return self.effective_threshold is not None and not self.flaky

    def __str__(self) -> str:
        if self.effective_threshold is None:
            return "score-only"
        text = "strict" if self.strict else f"≥ {show_number(self.effective_threshold)}"
        return f"{text}, flaky" if self.flaky else text


@dataclass(frozen=True)
class TagNeed:
    """What the cases with one value of a tag need."""

    tag: str
    value: str
    min_pass_rate: float = 1.0
    min_cases: int = 0

    def __post_init__(self) -> None:
        _share(self.min_pass_rate, "A needed pass rate")

    @property
    def scope(self) -> str:
        return f"{self.tag} = {self.value}"


@dataclass(frozen=True)
class Policy:
    rules: Mapping[str, Rule] = field(default_factory=dict)
    min_pass_rate: float = 1.0
    tag_needs: tuple[TagNeed, ...] = ()
    # How to read a metric whose file does not say. Only those other than 0 to 1, higher is better.
    scales: Mapping[str, Scale] = field(default_factory=dict)
    min_cases: int = 0
    blends: Mapping[str, Weights] = field(default_factory=dict)  # Each has its rule in `rules`.
    max_drop: float = 0.0  # How far the pass rate may fall below a baseline's.

    def __post_init__(self) -> None:
        _share(self.min_pass_rate, "A needed pass rate")
        _share(self.max_drop, "The fall that is allowed (0.02 for two points)")
        for name, weights in self.blends.items():
            if not (0 < sum(weights.values()) < inf and min(weights.values()) >= 0):
                raise InputError(f"The weights of {name} must be 0 or more, with at least one above 0.")
            if nested := [part for part in weights if part in self.blends]:
                raise InputError(f"{name} has the blend {nested[0]} as a part. Blend scored metrics only.")

    def __hash__(self) -> int:
        return hash(frozenset(self.rules.items()))  # Equality still compares every field.

    @classmethod
    def of(cls, run: "Run") -> "Policy":
        """The settings that came with the run's file."""
        rules = {name: Rule.of(metric.info) for name, metric in run.scored_metrics.items()}
        return cls(rules, scales=run.scales)

    def rule(self, metric: str) -> Rule:
        """A metric that the policy does not name is score-only."""
        return self.rules.get(metric, Rule())

    def scale(self, metric: str) -> Scale:
        return self.scales.get(metric, Scale())

    @property
    def gating(self) -> list[str]:
        return [name for name, rule in self.rules.items() if rule.gates]

    def parts(self, metrics: Iterable[str]) -> list[str]:
        """The scored metrics behind these: each blend gives way to the parts that have a weight."""
        weights = (self.blends.get(name, {name: 1}) for name in metrics)
        return list(dict.fromkeys(part for each in weights for part, weight in each.items() if weight))

    @property
    def gating_parts(self) -> list[str]:
        """The scored metrics that can fail a case, alone or in a blend."""
        return self.parts(self.gating)

    def gating_blends_with(self, part: str) -> list[str]:
        return [name for name, weights in self.blends.items() if weights.get(part) and self.rule(name).gates]

    @property
    def summary(self) -> str:
        return ", ".join(f"{name} {self.rules[name]}" for name in self.gating) or "no gating metric"

    def with_rule(self, metric: str, **changes: Any) -> "Policy":
        return replace(self, rules={**self.rules, metric: replace(self.rule(metric), **changes)})

    def with_blend(self, name: str, weights: Weights) -> "Policy":
        return replace(self.with_rule(name), blends={**self.blends, name: weights})

    def without(self, metrics: Collection[str]) -> "Policy":
        return replace(
            self,
            rules={name: rule for name, rule in self.rules.items() if name not in metrics},
            blends={name: weights for name, weights in self.blends.items() if name not in metrics},
        )
