"""Intervals for a share, and what dependent cases do to them."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from math import sqrt
from statistics import fmean

import numpy as np
from scipy.special import ndtri

from evalcore.run import Bools, Floats, Rows

STEPS = 2**40


def normal_quantile(confidence: float) -> float:
    """The z of a two-sided interval."""
    return float(ndtri((1 + confidence) / 2))


def wilson(successes: float, trials: float, confidence: float = 0.95) -> tuple[float, float]:
    """Wilson's interval. The counts may be effective ones, not whole; with no trials it is 0 to 1."""
    if trials <= 0:
        return 0.0, 1.0
    z = normal_quantile(confidence)
    failures = max(trials - successes, 0)
    centre = (successes + z * z / 2) / (trials + z * z)
    reach = z * sqrt(successes * failures / trials + z * z / 4) / (trials + z * z)
    return (centre - reach if successes > 0 else 0.0), (centre + reach if failures > 0 else 1.0)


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


def interval_end(excess: Callable[[float], float], inside: float, outside: float) -> float:
    """Where `excess` reaches 0 on the way from `inside`; `outside` if it never does."""
    if excess(outside) <= 0:
        return outside
    # By bisection, since scipy.optimize takes longer to import than a recommendation takes.
    step = (outside - inside) / STEPS
    steps = bisect_left(range(STEPS), True, key=lambda taken: excess(inside + taken * step) > 0)
    return inside + steps * step
