"""What cases that share a group are worth as evidence.

This stands outside `stats`, so that the board can open without importing SciPy.
"""

from collections.abc import Iterable
from statistics import fmean

import numpy as np

from evalcore.run import Bools, Floats, Rows


def design_effect(values: Floats, groups: Rows | None) -> float:
    """How many cases it takes to be worth one independent case, for the mean of these values."""
    if groups is None or not len(values):
        return 1.0
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) == len(values):
        return 1.0
    all_alike = float(sizes @ sizes) / len(values)
    centred = values - values.mean()
    spread = float(centred @ centred)
    # Values that never vary, or one group alone, say nothing about the dependence: assume the worst.
    if spread < 1e-12 or len(sizes) == 1:
        return all_alike
    totals = np.bincount(codes, centred)
    return max(1.0, float(totals @ totals) / spread * len(sizes) / (len(sizes) - 1))


def mean_design_effect(samples: Iterable[tuple[Bools, Rows]]) -> float:
    """Over several yes-or-no views of the same cases, each with its groups: one alone is too noisy."""
    views = [(flags, groups) for flags, groups in samples if len(flags)]
    telling = [(flags, groups) for flags, groups in views if flags.any() and not flags.all()] or views
    return fmean([design_effect(flags.astype(float), groups) for flags, groups in telling] or [1.0])


def label_effect(good: Bools, groups: Rows | None, counted: Bools | slice = slice(None)) -> float:
    """The design effect for any share of these labelled cases.

    It goes by the labels alone, so it holds for a whole drag. An estimate from the few errors at one
    threshold is noisier, and its intervals cover less often.
    """
    return 1.0 if groups is None else design_effect(good[counted].astype(float), groups[counted])
