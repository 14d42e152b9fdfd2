"""Shares of the labelled answers, with their intervals and their wording."""

from dataclasses import asdict, dataclass
from typing import Any

from evalcore.groups import label_effect
from evalcore.run import Bools, Labels, Run
from evalcore.stats.intervals import wilson
from evalcore.wording import counted, percent


@dataclass(frozen=True)
class Rate:
    """So many of so many, with a 95% Wilson interval in which `effect` cases are worth one."""

    count: int
    total: int
    low: float
    high: float

    @classmethod
    def of(cls, count: int, total: int, effect: float) -> "Rate":
        return cls(count, total, *wilson(count / effect, total / effect))

    @classmethod
    def among(cls, flags: Bools, effect: float) -> "Rate":
        return cls.of(int(flags.sum()), len(flags), effect)

    @property
    def share(self) -> float | None:
        return self.count / self.total if self.total else None

    @property
    def span(self) -> str:
        return f"{percent(self.low)} to {percent(self.high)}"

    def to_dict(self) -> dict[str, Any]:
        return {"rate": self.share, **asdict(self)}

    def counts(self, noun: str = "") -> str:
        return f"{self.count:,} of {counted(self.total, noun) if noun else f'{self.total:,}'}"

    def text(self, noun: str = "") -> str:
        if self.share is None:
            return f"no {noun}, as none has a label and a score" if noun else "none labelled"
        return f"{self.counts(noun)} ({percent(self.share)}, likely {self.span})"


@dataclass(frozen=True)
class BadShare:
    """How many answers are bad, by the labels that were drawn at random."""

    passing: Rate  # Of those that pass.
    ungated: Rate  # Of all of them, as with no gate.

    @classmethod
    def of(cls, run: Run, labels: Labels, passed: Bools) -> "BadShare | None":
        """`passed` has a value for each of the run's cases. None if no label is random."""
        drawn = labels.at_random
        if not drawn.any():
            return None
        bad = labels.values == 0
        effect = label_effect(~bad, run.group_codes, drawn)
        return cls(Rate.among(bad[drawn & passed], effect), Rate.among(bad[drawn], effect))

    def to_dict(self) -> dict[str, Any]:
        return {"passing": self.passing.to_dict(), "no_gate": self.ungated.to_dict()}

    @property
    def sentence(self) -> str:
        passing = self.passing
        ungated = percent(self.ungated.count / self.ungated.total)
        if passing.share is None:
            return f"No answer with a random label passes. With no gate, {ungated} of answers are bad."
        return (
            f"Of the answers that pass, {percent(passing.share)} are bad ({passing.counts()} labelled, likely"
            f" {passing.span}), against {ungated} with no gate."
        )
