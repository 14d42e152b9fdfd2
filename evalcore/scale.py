"""Scores run from 0 to 1, and 1 is best. A Scale converts from and to the numbers in a user's file."""

from dataclasses import dataclass
from math import isfinite
from typing import Any, TypeVar, cast

from evalcore.errors import InputError

# Scores and thresholds are rounded before they meet, so that float noise never decides a verdict.
DECIMALS = 9

Numbers = TypeVar("Numbers", bound=Any)


def show_number(value: float) -> str:
    """Every digit that counts, and at least two: 0.70, 0.705."""
    whole, fraction = f"{value:.{DECIMALS}f}".split(".")
    return f"{whole}.{fraction.rstrip('0').ljust(2, '0')}"


@dataclass(frozen=True)
class Scale:
    low: float = 0.0
    high: float = 1.0
    lower_is_better: bool = False

    def __post_init__(self) -> None:
        if not (isfinite(self.low) and isfinite(self.high) and self.low < self.high):
            raise InputError(
                f"A scale runs from low to high, as in 1:5; {self.low:g}:{self.high:g} does not."
            )

    def to_unit(self, own: Numbers) -> Numbers:
        share = (own - self.low) / (self.high - self.low)
        return cast(Numbers, 1 - share if self.lower_is_better else share)

    def to_own(self, unit: Numbers) -> Numbers:
        share = 1 - unit if self.lower_is_better else unit
        return cast(Numbers, self.low + share * (self.high - self.low))

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}" + (", lower is better" if self.lower_is_better else "")
