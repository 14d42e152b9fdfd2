"""The chance that an answer is good, as a smooth function of its score."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from evalcore.run import Floats, Rows

BINS = 200
WAVES = 24
# Prior standard deviations, in log odds. The straight part is nearly free; bends need labels to earn them.
SLOPE_PRIOR = 1.0
BEND_PRIORS = (0.2, 0.6, 2.0)


@dataclass(frozen=True, eq=False)
class ScoreLevels:
    """The distinct scores of a run, labelled or not, gathered into bins of neighbours."""

    values: Floats
    counts: Floats
    ranks: Floats
    bins: Rows
    bin_ranks: Floats
    lines: Floats  # A row a bin: a constant, the rank and the score.
    waves: Floats  # A row a bin: ever finer and weaker cosines along the rank.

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

        turns = np.arange(1, WAVES + 1)
        waves = np.cos(np.pi * np.outer(bin_ranks, turns)) / turns
        slopes = SLOPE_PRIOR * np.column_stack([standard(bin_ranks), standard(bin_values)])
        lines = np.column_stack([np.full(len(sizes), 10.0), slopes])
        return cls(values, counts, ranks, bins, bin_ranks, lines, waves)


def chance_good(levels: ScoreLevels, good_at: Floats, bad_at: Floats) -> Floats:
    """For each level, by stiff and supple logistic fits, weighed by how well they explain the labels."""
    goods, totals = (np.bincount(levels.bins, at).astype(float) for at in (good_at, good_at + bad_at))
    fits = [_fit(np.hstack([levels.lines, prior * levels.waves]), goods, totals) for prior in BEND_PRIORS]
    by_bin = softmax([evidence for _, evidence in fits]) @ np.array([chances for chances, _ in fits])
    return np.asarray(np.interp(levels.ranks, levels.bin_ranks, by_bin))


def _fit(features: Floats, goods: Floats, totals: Floats) -> tuple[Floats, float]:
    """Newton's method under a standard normal prior: the chances, and Laplace's log evidence."""
    prior = np.eye(features.shape[1])
    weights = np.zeros(features.shape[1])
    for _ in range(50):
        chance = expit(features @ weights)
        curvature = (features.T * (totals * chance * (1 - chance))) @ features + prior
        step = np.linalg.solve(curvature, features.T @ (goods - totals * chance) - weights)
        size = np.abs(features @ step).max()
        weights += step / max(1.0, size / 4)  # A full step overshoots when the labels separate.
        if size < 1e-2:
            break
    odds = features @ weights
    likelihood = goods @ odds - totals @ np.logaddexp(0, odds)
    return expit(odds), float(likelihood - (weights @ weights + np.linalg.slogdet(curvature)[1]) / 2)
