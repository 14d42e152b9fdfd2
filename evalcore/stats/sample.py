"""Checking what a caller hands to the statistics."""

import numpy as np
from numpy.typing import ArrayLike

from evalcore.errors import InputError
from evalcore.run import Floats


def scores_and_labels(scores: ArrayLike, labels: ArrayLike) -> tuple[Floats, Floats]:
    checked_scores = _column(scores, "scores must be a list of numbers, with NaN for no score")
    advice = "labels must be a list with 1 for good, 0 for bad and NaN for unlabelled"
    checked_labels = _column(labels, advice)
    if len(checked_scores) != len(checked_labels):
        raise InputError(
            f"There are {len(checked_scores):,} scores and {len(checked_labels):,} labels;"
            " give one label a score, and NaN for unlabelled."
        )
    if np.isinf(checked_scores).any():
        raise InputError(f"The score at position {np.isinf(checked_scores).argmax()} is infinite; use NaN.")
    odd = (checked_labels != 0) & (checked_labels != 1) & ~np.isnan(checked_labels)
    if odd.any():
        raise InputError(f"{advice}; position {odd.argmax()} holds {checked_labels[odd][0]:g}.")
    return checked_scores, checked_labels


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
