"""A threshold above which, with stated confidence, at most a given share of the answers is bad.

That share need not fall as the threshold rises, so thresholds are tested in a set order, from strict to
loose. Each start has a part of the risk, which is handed on until a test fails (Wiens's fallback procedure).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrin

from evalcore.groups import mean_design_effect
from evalcore.run import Floats, Rows
from evalcore.stats.certificate import Bound
from evalcore.stats.scores import RankedLabels, check_share

MOST_TESTS = 50
# For a finished set. A test that can bear a few bad answers is not lost to one unlucky label.
MISSES_AT_START = 3
EARLIEST_START = 0.85  # As a share of the latest.
GOOD_AT_START = 0.85  # At most so many answers pass there, as a share of the good ones.
# With labels to spare, a stricter start saves a weak judge, and a looser one a judge that errs at the top.
LABELS_TO_SPARE = 8  # As a multiple of those that a start takes.
SPARE_RISKS = [0.2, 0.55, 0.25]
# For a growing set: by the share of the run that passes, the part of the risk.
ANYTIME_STARTS = {0.1: 0.15, 0.24: 0.2, 0.4: 0.2, 0.6: 0.25, 0.8: 0.2}


@dataclass(frozen=True)
class BadShareBound(Bound):
    """At most this share of the answers that pass is bad."""

    def __post_init__(self) -> None:
        check_share(self.limit, "The limit on the share of passing answers that are bad", 0.1)
        super().__post_init__()

    def design_effect(self, labels: RankedLabels) -> float:
        if (groups := labels.groups) is None or not len(groups):
            return 1.0
        passing = [
            labels.level >= line for line in np.quantile(labels.level, [0.2, 0.4, 0.6], method="lower")
        ]
        return mean_design_effect((~labels.good[kept], groups[kept]) for kept in passing)

    def cuts(self, labels: RankedLabels, effect: float) -> list[int]:
        if not len(labels.level):
            return []
        everyone = np.sort(labels.level)
        bad = np.sort(labels.level[~labels.good])
        tried, starts = (
            self._on_the_run(labels.counts) if self.anytime else self._on_labels(everyone, len(bad), effect)
        )
        certified = []
        risk = 0.0
        for cut in np.unique([*tried, *starts])[::-1].tolist():
            risk += starts.get(cut, 0.0)
            passing, misses = (len(kind) - int(np.searchsorted(kind, cut)) for kind in (everyone, bad))
            if risk and self.with_risk(min(risk, 1)).supported_by(misses, passing, effect):
                certified.append(cut)
            else:
                risk = 0.0
        return certified

    def _on_the_run(self, counts: Floats) -> tuple[Rows, dict[int, float]]:
        """The same thresholds however many labels there are, or each look would be a new try."""
        passing = np.cumsum(counts[::-1]) / counts.sum()

        def cut_at(shares: Floats) -> Rows:
            return len(counts) - 1 - np.searchsorted(passing, shares - 1e-9)

        starts = cut_at(np.array(list(ANYTIME_STARTS)))
        return cut_at(np.linspace(0, 1, MOST_TESTS + 1)[1:]), _added(starts, list(ANYTIME_STARTS.values()))

    def _on_labels(self, levels: Rows, bad: int, effect: float) -> tuple[Rows, dict[int, float]]:
        """Only where one more bad answer may pass: a test between two of those could only fail sooner."""
        size = len(levels)
        bearable = self.cases_needed(MISSES_AT_START, effect)
        risks = SPARE_RISKS if size >= LABELS_TO_SPARE * bearable else [0.0, 1.0, 0.0]
        misses = np.unique(np.linspace(0, size * self.limit, MOST_TESTS).astype(int))
        needed = np.ceil(effect * bdtrin(misses / effect, (1 - self.confidence) * sum(risks[:2]), self.limit))
        # Ties pass together, and so does all that lies above the next labelled score.
        blocked = np.searchsorted(
            levels, levels[size - np.append(needed[needed < size], size).astype(np.intp)]
        )
        tried = np.where(blocked > 0, levels[blocked - 1] + 1, 0)
        passing = size - blocked
        # Who asks for a high limit has many bad answers, so fewer can pass.
        latest = min(max(0.9 - 2 * self.limit, 0.2) * size, GOOD_AT_START * (size - bad))
        wanted = np.clip(bearable, EARLIEST_START * latest, latest)
        main = passing[max(np.searchsorted(passing, wanted, side="right") - 1, 0)]
        starts = tried[np.searchsorted(passing, [main / 3, main, (main + size) / 2])]
        return tried, _added(starts, risks)


def _added(cuts: Rows, risks: list[float]) -> dict[int, float]:
    return {cut: float(np.dot(cuts == cut, risks)) for cut in cuts.tolist()}
