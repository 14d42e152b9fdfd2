"""Shares of the labelled answers, with their intervals and their wording."""

from dataclasses import asdict, dataclass
from typing import Any

from evalcore.run import Bools
from evalcore.stats.intervals import wilson
from evalcore.wording import counted, percent


@dataclass(frozen=True)
class Rate:
    """So many of so many, with a 95% Wilson interval."""

    count: int
    total: int
    low: float
    high: float

    @classmethod
    def of(cls, count: int, total: int) -> "Rate":
        return cls(count, total, *wilson(count, total))

    @property
    def share(self) -> float | None:
        return self.count / self.total if self.total else None

    def to_dict(self) -> dict[str, Any]:
        return {"rate": self.share, **asdict(self)}

    def counts(self, noun: str = "") -> str:
        return f"{self.count:,} of {counted(self.total, noun) if noun else f'{self.total:,}'}"

    def text(self, noun: str = "") -> str:
        if self.share is None:
            return f"no {noun}, as none has a label and a score" if noun else "none labelled"
        span = f"{percent(self.low)} to {percent(self.high)}"
        return f"{self.counts(noun)} ({percent(self.share)}, likely {span})"


@dataclass(frozen=True)
class BadShare:
    """How many answers are bad, by the labels that were drawn at random."""

    passing: Rate  # Of those that pass.
    ungated: Rate  # Of all of them, as with no gate.

    @classmethod
    def of(cls, bad: Bools, passed: Bools) -> "BadShare | None":
        """Both have a value per random label. None if there is no such label."""
        if not len(bad):
            return None
        return cls(Rate.of(int(bad[passed].sum()), int(passed.sum())), Rate.of(int(bad.sum()), len(bad)))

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
            f" {percent(passing.low)} to {percent(passing.high)}), against {ungated} with no gate."
        )
