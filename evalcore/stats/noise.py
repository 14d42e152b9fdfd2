"""How many cases would pass if the same answers were judged again."""

from dataclasses import dataclass
from math import floor, sqrt

import numpy as np
from scipy.special import ndtr, ndtri

from evalcore.run import Floats


@dataclass(frozen=True)
class NextCount:
    """A normal forecast of the next run's passes, between the fewest and the most that are possible."""

    mean: float
    deviation: float
    fewest: int
    most: int

    @classmethod
    def of(cls, passed: int, certain: int, chances: Floats, variance_factor: float) -> "NextCount":
        """From this run's passes, those that no resampling changes, and each other case's chance.

        The chances are centred on noisy means, so their sum counts the noise twice where many cases lie on
        one side of a threshold. This run's own count is a fair draw of the next, and anchors the forecast;
        being a draw, it also doubles the variance.
        """
        mean = float(np.clip(certain + chances.sum(), passed - 0.5, passed + 0.5))
        variance = 2 * variance_factor * float(chances @ (1 - chances))
        fewest = min(passed, certain + int(np.count_nonzero(chances == 1)))
        most = max(passed, certain + int(np.count_nonzero(chances)))
        return cls(mean, sqrt(variance), fewest, most)

    def chance_of_fewer(self, needed: int) -> float:
        if not self.fewest < needed <= self.most or not self.deviation:
            return float(needed > round(self.mean))
        return float(ndtr((needed - 0.5 - self.mean) / self.deviation))

    def safe_count(self, risk: float) -> int:
        """The most passes that one can ask for, and fall short with at most this chance."""
        return min(max(floor(self.mean + 0.5 + ndtri(risk) * self.deviation), self.fewest), self.most)
