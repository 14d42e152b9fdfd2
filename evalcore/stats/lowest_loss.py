"""The threshold with the best balance of the two errors, or the lowest cost."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, softmax

from evalcore.run import Bools, Floats, Rows
from evalcore.stats.scores import check_cost, full_marks, just_above, midway, round_scores, scores_and_labels

FOLDS = 5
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
    lines: Floats  # A row per bin: a constant, the rank and the score.
    waves: Floats  # A row per bin: ever finer and weaker cosines along the rank.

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


@dataclass(frozen=True)
class BestThreshold:
    threshold: float | None = None
    reason: str = ""  # Why there is no threshold; empty if there is one.
    low: float | None = None  # The labels cannot tell the thresholds from `low` to `high` from the best.
    high: float | None = None
    false_pass: float | None = None  # Both as expected on new answers, by cross-validation.
    false_block: float | None = None

    @property
    def balanced_accuracy(self) -> float | None:
        if self.false_pass is None or self.false_block is None:
            return None
        return 1 - (self.false_pass + self.false_block) / 2


def best_threshold(scores: ArrayLike, labels: ArrayLike, cost: float | None = None) -> BestThreshold:
    """The threshold with the best balanced accuracy, or the lowest cost if `cost` is given.

    This does not ask whether the judge beats chance, as `evalcore.recommend` does.

    Args:
        scores: One per case, 1 best; NaN for no score.
        labels: One per score: 1 for good, 0 for bad and NaN for unlabelled. Unlabelled scores help
            to place the threshold.
        cost: How many false blocks one false pass is worth.

    Returns:
        The `.threshold` with the errors to expect on new answers; or None there, with a `.reason`.
    """
    check_cost(cost)
    return fit_best(*scores_and_labels(scores, labels), cost, None)


def fit_best(scores: Floats, labels: Floats, cost: float | None, groups: Rows | None) -> BestThreshold:
    scores = round_scores(scores)
    rows = np.flatnonzero(~np.isnan(labels) & ~np.isnan(scores))
    good = labels[rows] == 1
    if good.all() or not good.any():
        return BestThreshold(reason="It takes both good and bad labelled answers to place a threshold.")
    levels = ScoreLevels.of(scores)
    level = np.searchsorted(levels.values, scores[rows])

    def passes(train: Bools) -> Bools:
        # Blocking everything is never handed over, so a fold does not settle on it either.
        return level >= min(choose_cut(levels, level[train], good[train], cost)[0], len(levels.values) - 1)

    cut, first, last = choose_cut(levels, level, good, cost)
    values = levels.values
    if cut == len(values) and values[-1] >= full_marks(values):
        return BestThreshold(reason="On these labels, blocking every answer does better than any threshold.")
    floor = min(0.0, float(values[0]))
    low = just_above(values[first - 1], values) if first else floor
    high = float(np.floor(values[last] * 100 + 1e-9)) / 100 if last < len(values) else full_marks(values)
    ends = np.append(values, full_marks(values))
    threshold = midway(float(ends[cut - 1]), float(ends[cut])) if cut else floor
    held_out = cross_validate(passes, level >= cut, good, None if groups is None else groups[rows])
    return BestThreshold(threshold, "", min(low, threshold), max(high, threshold), *held_out)


def error_weights(goods: float, bads: float, cost: float | None) -> tuple[float, float]:
    """What one false pass and one false block add to the loss."""
    return (0.5 / bads, 0.5 / goods) if cost is None else (cost / (goods + bads), 1 / (goods + bads))


def losses(good_at: Floats, bad_at: Floats, cost: float | None) -> Floats:
    """The loss when the lowest 0, 1, 2... levels of score are blocked."""
    per_pass, per_block = error_weights(good_at.sum(), bad_at.sum(), cost)
    steps = np.cumsum(per_block * good_at - per_pass * bad_at)
    loss: Floats = np.append(0.0, steps) + per_pass * bad_at.sum()
    return loss


def choose_cut(levels: ScoreLevels, level: Rows, good: Bools, cost: float | None) -> tuple[int, int, int]:
    """How many levels to block, and the ends of the unbroken stretch around that which does about as well.

    The labels' own minimum jumps with every label, so a smooth curve chooses among the cuts that are
    within a standard error of it.
    """
    good_at, bad_at = (
        np.bincount(level[kind], minlength=len(levels.values)).astype(float) for kind in (good, ~good)
    )
    seen = losses(good_at, bad_at, cost)
    least = int(seen.argmin())
    goods = good_at.sum()
    bads = bad_at.sum()
    per_pass, per_block = error_weights(goods, bads, cost)
    # One more error of each kind, since a few labels that show none do not rule them out.
    passed = (bad_at[least:].sum() + 1) / (bads + 2)
    blocked = (good_at[:least].sum() + 1) / (goods + 2)
    variance = per_pass**2 * bads * passed * (1 - passed) + per_block**2 * goods * blocked * (1 - blocked)
    error = np.sqrt(variance) if seen[least] > 1e-12 else 0.0  # Labels that separate cleanly are obeyed.
    close = seen <= seen[least] + error + 1e-12
    chance = chance_good(levels, good_at, bad_at)
    smooth = losses(levels.counts * chance, levels.counts * (1 - chance), cost)
    cut = int(np.where(close, smooth, np.inf).argmin())
    worse = np.flatnonzero(~close)
    first = worse[worse < cut].max(initial=-1) + 1
    last = worse[worse > cut].min(initial=len(close)) - 1
    return cut, int(first), int(last)


def assign_folds(good: Bools, groups: Rows | None, fold_count: int) -> Rows:
    """A seeded split that keeps each group whole and spreads the bad answers evenly."""
    codes = np.arange(len(good)) if groups is None else np.unique(groups, return_inverse=True)[1]
    bad_in_group = np.bincount(codes[~good], minlength=codes.max() + 1)
    shuffled = np.random.default_rng(0).permutation(len(bad_in_group))
    fold = np.empty(len(shuffled), dtype=np.intp)
    fold[shuffled[np.argsort(bad_in_group[shuffled], kind="stable")]] = np.arange(len(shuffled)) % fold_count
    return fold[codes]


def cross_validate(
    passes: Callable[[Bools], Bools], chosen: Bools, good: Bools, groups: Rows | None
) -> tuple[float, float] | tuple[None, None]:
    """The false passes and false blocks to expect of the gate that passes the `chosen` labelled cases.

    `passes` tunes on the marked labels and judges them all. A fold can settle on quite another gate, so its
    errors are not averaged. It only measures how much worse a gate does on labels that it has not seen, and
    that is added to the chosen gate's own errors (Burman's correction).
    """
    folds = assign_folds(good, groups, FOLDS)
    optimism = np.zeros(len(good))
    for fold in np.unique(folds):
        train = folds != fold
        if good[train].all() or not good[train].any():
            return None, None
        wrong = passes(train) != good
        on_all = np.where(good, wrong[good].mean(), wrong[~good].mean())
        optimism[~train] = (wrong - on_all)[~train]
    seen = np.array([(chosen != good)[kind].mean() for kind in (~good, good)])
    # A gate is not expected to do better on new answers than on the labels that chose it.
    worse = [0.0 if chosen.all() else max(optimism[kind].mean(), 0.0) for kind in (~good, good)]
    false_pass, false_block = np.minimum(seen + worse, 1).tolist()
    return false_pass, false_block


def chance_good(levels: ScoreLevels, good_at: Floats, bad_at: Floats) -> Floats:
    """For each level, from logistic regressions of rising flexibility, averaged by how well each fits."""
    goods, totals = (np.bincount(levels.bins, at).astype(float) for at in (good_at, good_at + bad_at))
    designs = [np.hstack([levels.lines, prior * levels.waves]) for prior in BEND_PRIORS]
    slopes, evidence = zip(*(fit_logistic(design, goods, totals) for design in designs), strict=True)
    by_bin = softmax(evidence) @ expit([design @ own for design, own in zip(designs, slopes, strict=True)])
    return np.asarray(np.interp(levels.ranks, levels.bin_ranks, by_bin))


def fit_logistic(features: Floats, goods: Floats, totals: Floats) -> tuple[Floats, float]:
    """Newton's method under a standard normal prior: the coefficients, and Laplace's log evidence."""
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
    return weights, float(likelihood - (weights @ weights + np.linalg.slogdet(curvature)[1]) / 2)
