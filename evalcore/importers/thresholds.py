"""A file may give each case its own threshold. A policy has one a metric."""

from collections.abc import Sequence

import numpy as np

from evalcore.run import Floats


def usual_threshold(stated: Floats | Sequence[float | None], metric: str, notes: list[str]) -> float | None:
    """The commonest of the stated thresholds, or None if there is none."""
    given = np.asarray(stated, dtype=float)
    values, counts = np.unique(given[~np.isnan(given)], return_counts=True)
    if len(values) == 0:
        return None
    usual = float(values[counts.argmax()])
    if len(values) > 1:
        notes.append(
            f"The threshold of {metric} varies by case, from {values[0]:g} to {values[-1]:g}. "
            f"The commonest, {usual:g}, is used for all."
        )
    return usual
