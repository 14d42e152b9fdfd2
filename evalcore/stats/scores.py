"""Scores and labels as the statistics take them, and readable thresholds in the gaps between scores."""

from dataclasses import dataclass
from math import floor

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evalcore.errors import InputError
from evalcore.run import Bools, Floats, Rows, number_groups
from evalcore.scale import DECIMALS

BILLION: int = 10**DECIMALS


@dataclass(frozen=True, eq=False)
class RankedLabels:
    """Labelled cases, each at its level among the distinct scores of the run, the lowest first."""

    level: Rows
    good: Bools
    groups: Rows | None
    counts: Floats  # The run's cases at each level, labelled or not.

    @classmethod
    def all_bad(cls, scores: Floats, groups: Rows | None) -> "RankedLabels":
        _, level, counts = np.unique(scores, return_inverse=True, return_counts=True)
        return cls(level, np.zeros(len(scores), dtype=bool), groups, counts.astype(float))

    def take(self, kept: Bools) -> "RankedLabels":
        groups = None if self.groups is None else self.groups[kept]
        return RankedLabels(self.level[kept], self.good[kept], groups, self.counts)


def round_scores(scores: Floats) -> Floats:
    """Scores as the verdict rules see them, without float noise."""
    rounded: Floats = np.rint(scores * BILLION) / BILLION
    return rounded


def full_marks(scores: Floats) -> float:
    return float(np.nanmax(scores, initial=1.0))


def just_above(blocked: float, scores: Floats) -> float:
    """The next round number above a score that blocks none of the higher ones. It never rounds down."""
    ceiling = round(float(scores.min(where=scores > blocked, initial=full_marks(scores))) * BILLION)
    for decimals in range(2, DECIMALS + 1):
        step = 10 ** (DECIMALS - decimals)
        above = (round(blocked * BILLION) // step + 1) * step
        if above <= ceiling:
            break
    return float(above / BILLION)


def midway(blocked: float, passed: float) -> float:
    """The roundest number in the middle half of a gap, clear of the scores at both ends."""
    middle = (blocked + passed) / 2
    for decimals in range(1, DECIMALS):
        rounded = floor(middle * 10**decimals + 0.5) / 10**decimals
        if abs(rounded - middle) <= (passed - blocked) / 4:
            return float(rounded)
    return passed


def scores_and_labels(scores: ArrayLike, labels: ArrayLike) -> tuple[Floats, Floats]:
    checked_scores = _column(scores, "scores must be a list of numbers, with NaN for no score")
    advice = "labels must be a list with 1 for good, 0 for bad and NaN for unlabelled"
    checked_labels = _column(labels, advice)
    if len(checked_scores) != len(checked_labels):
        raise InputError(
            f"There are {len(checked_scores):,} scores and {len(checked_labels):,} labels;"
            " give one label per score, and NaN for unlabelled."
        )
    if np.isinf(checked_scores).any():
        raise InputError(f"The score at position {np.isinf(checked_scores).argmax()} is infinite; use NaN.")
    odd = (checked_labels != 0) & (checked_labels != 1) & ~np.isnan(checked_labels)
    if odd.any():
        raise InputError(f"{advice}; position {odd.argmax()} holds {checked_labels[odd][0]:g}.")
    return checked_scores, checked_labels


def group_codes(groups: ArrayLike, size: int) -> Rows:
    """A case with no group is a group of its own."""
    names = np.asarray(groups, dtype=object)
    if names.shape != (size,):
        raise InputError(f"groups must be a list with one entry per score: {size:,} in all.")
    return number_groups(pd.Series(names, dtype=object))


def _column(values: ArrayLike, advice: str) -> Floats:
    try:
        column = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{advice} ({error}).") from error
    if column.ndim != 1:
        raise InputError(f"{advice}, not an array of shape {column.shape}.")
    return column


def check_share(value: float, what: str, example: float) -> None:
    if not 0 < value < 1:
        raise InputError(f"{what} must be above 0 and below 1, as in {example:g}; {value:g} is not.")


def check_cost(cost: float | None) -> None:
    if cost is not None and not 0 < cost < np.inf:
        raise InputError(f"The cost of a false pass must be a number above 0, as in 5; {cost:g} is not.")
