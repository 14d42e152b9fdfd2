"""How many cases would pass if the same answers were judged again."""

from dataclasses import dataclass
from math import floor, sqrt

import numpy as np
from scipy.special import ndtr, ndtri

from evalcore.run import Floats
from evalcore.run_builder import mean_of_repeats

_LEVELS = np.linspace(0, 1, 101)  # The true means that a case may have.
_BORROWED_REPEATS = 4  # A few repeats say little of a case's variance, so it leans on that of all cases.
_EM_STEPS = 100


def next_means(repeats: Floats, times: int, random: np.random.Generator) -> Floats:
    """Draws of the mean that each case would get from as many new repeats: a row per case, NaN if unscored.

    Each draw is a true mean, given all cases' scores, plus a resample of the case's own noise. Resampling
    around the observed mean would count the noise twice, since that mean is noisy itself.
    """
    repeats = np.sort(repeats, axis=1)  # NaN goes last.
    means = mean_of_repeats(repeats)
    draws = np.repeat(means[:, np.newaxis], times, axis=1)
    varies = np.fmax.reduce(repeats, axis=1) > repeats[:, 0] + 1e-9
    if not varies.any():
        return draws
    residuals = (repeats - means[:, np.newaxis])[varies]
    counts = np.count_nonzero(~np.isnan(residuals), axis=1)
    squares = np.nansum(residuals**2, axis=1)
    pooled = squares.sum() / (counts - 1).sum()
    variances = (squares + _BORROWED_REPEATS * pooled) / (counts - 1 + _BORROWED_REPEATS)
    residuals *= np.sqrt(variances * counts / squares)[:, np.newaxis]
    noise = np.zeros((len(counts), times))
    for repeat in range(repeats.shape[1]):
        picks = random.integers(counts[:, np.newaxis], size=noise.shape)
        noise += np.take_along_axis(residuals, picks, axis=1) * ((repeat < counts) / counts)[:, np.newaxis]
    true_means = _true_means(means[varies], np.sqrt(variances / counts), times, random)
    draws[varies] = (true_means + noise).clip(0, 1)
    return draws


def _true_means(means: Floats, errors: Floats, times: int, random: np.random.Generator) -> Floats:
    """Empirical Bayes: draws from each case's posterior, under a prior that is fitted to all of them."""
    # Cases with the same rounded mean and standard error share a posterior, which bounds the work.
    kinds, kind_of, sizes = np.unique(
        means.round(2) + 1j * np.maximum(errors.round(2), 0.005), return_inverse=True, return_counts=True
    )
    likelihood = np.exp(-0.5 * ((kinds.real[:, np.newaxis] - _LEVELS) / kinds.imag[:, np.newaxis]) ** 2)
    prior = np.ones(len(_LEVELS))
    for _ in range(_EM_STEPS):
        prior *= (sizes / (likelihood @ prior)) @ likelihood / len(means)
    cumulative = np.cumsum(likelihood * prior, axis=1)
    # Each kind's distribution function is lifted by its number, so that one search serves them all.
    ladder = cumulative / cumulative[:, -1:] + np.arange(len(kinds))[:, np.newaxis]
    rungs = kind_of[:, np.newaxis] + random.random((len(means), times))
    steps = np.searchsorted(ladder.ravel(), rungs, "right")
    drawn: Floats = _LEVELS[steps % len(_LEVELS)] + (means - means.round(2))[:, np.newaxis]
    return drawn


@dataclass(frozen=True)
class NextCount:
    """A normal forecast of the next run's passes, between the fewest and the most that are possible."""

    mean: float
    deviation: float
    fewest: int
    most: int
    chance_of_most: float  # Exact, for a gate that needs every case: the normal curve is poor in its tail.

    @classmethod
    def of(cls, passed: int, certain: int, chances: Floats, draws: int) -> "NextCount":
        """From this run's passes, those that no noise changes, and each other case's share of `draws`.

        This run's own count is a fair draw of the next, and anchors the forecast. Being a draw, it also
        doubles the variance.
        """
        mean = float(np.clip(certain + chances.sum(), passed - 0.5, passed + 0.5))
        variance = 2 * float(chances @ (1 - chances)) * draws / (draws - 1)
        fewest = min(passed, certain + int(np.count_nonzero(chances == 1)))
        most = max(passed, certain + int(np.count_nonzero(chances)))
        return cls(mean, sqrt(variance), fewest, most, float(chances[chances > 0].prod()))

    def chance_of_fewer(self, needed: int) -> float:
        if not self.fewest < needed <= self.most or not self.deviation:
            return float(needed > round(self.mean))
        if needed == self.most:
            return 1 - self.chance_of_most
        return float(ndtr((needed - 0.5 - self.mean) / self.deviation))

    def safe_count(self, risk: float) -> int:
        """The most passes that one can ask for, and fall short with at most this chance."""
        return min(max(floor(self.mean + 0.5 + ndtri(risk) * self.deviation), self.fewest), self.most)
