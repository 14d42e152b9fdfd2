"""The chance that an answer is good, as a smooth function of its score."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from evalcore.run import Floats, Rows

BINS = 200
BENDS = 12
# Prior standard deviations, in log odds. The straight part is nearly free; bends need labels to earn them.
SLOPE_PRIOR = 2.0
BEND_PRIOR = 1.0


@dataclass(frozen=True, eq=False)
class ScoreLevels:
    """The distinct scores of a run, labelled or not, gathered into bins of neighbours."""

    values: Floats
    counts: Floats
    ranks: Floats
    bins: Rows
    bin_ranks: Floats
    features: Floats  # A row a bin, scaled so that each coefficient has a standard normal prior.

    @classmethod
    def of(cls, scores: Floats) -> "ScoreLevels":
        values, whole_counts = np.unique(scores[~np.isnan(scores)], return_counts=True)
        counts = whole_counts.astype(float)
        ranks = (np.cumsum(counts) - counts / 2) / counts.sum()
        bins = np.unique((ranks * BINS).astype(int), return_inverse=True)[1]
        sizes = np.bincount(bins, counts)
        bin_ranks, bin_values = (np.bincount(bins, counts * axis) / sizes for axis in (ranks, values))

        def standard(axis: Floats) -> Floats:
            centred = axis - np.average(axis, weights=sizes)
            return centred / (float(np.sqrt(np.average(centred**2, weights=sizes))) or 1.0)

        waves = np.arange(1, BENDS + 1)
        bends = BEND_PRIOR * np.cos(np.pi * np.outer(bin_ranks, waves)) / waves
        lines = SLOPE_PRIOR * np.column_stack([standard(bin_ranks), standard(bin_values)])
        features = np.column_stack([np.full(len(sizes), 10.0), lines, bends])
        return cls(values, counts, ranks, bins, bin_ranks, features)


def chance_good(levels: ScoreLevels, good_at: Floats, bad_at: Floats) -> Floats:
    """For each level, by a ridge logistic regression on the score, its rank, and waves along the rank."""
    features = levels.features
    goods, totals = np.bincount(levels.bins, good_at), np.bincount(levels.bins, good_at + bad_at)
    prior = np.eye(features.shape[1])
    weights = np.zeros(features.shape[1])
    for _ in range(50):
        chance = expit(features @ weights)
        curvature = (features.T * (totals * chance * (1 - chance))) @ features + prior
        step = np.linalg.solve(curvature, features.T @ (goods - totals * chance) - weights)
        size = np.abs(features @ step).max()
        weights += step / max(1.0, size / 4)  # A full Newton step overshoots when the labels separate.
        if size < 1e-2:
            break
    chances: Floats = expit(np.interp(levels.ranks, levels.bin_ranks, features @ weights))
    return chances
