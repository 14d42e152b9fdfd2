"""A blend: a weighted mean of metrics, which joins a run as one more metric."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache, partial, reduce
from operator import add

import numpy as np

from evalcore.cache import cache_per_object
from evalcore.errors import InputError
from evalcore.policy.rules import Policy, Weights
from evalcore.run import MetricInfo, MetricScores, Run
from evalcore.scale import DECIMALS
from evalcore.wording import listed

BLENDS_KEPT = 8  # For each run. Every edit of a weight makes another.
# Exports hold these words, so they never change.
_LEFT_OUT = "a blend, which only a policy can hold. Check it with that policy."

_Blends = tuple[tuple[str, tuple[tuple[str, float], ...]], ...]


def blend_scores(name: str, weights: Weights, metrics: Mapping[str, MetricScores]) -> MetricScores:
    """A case that a part has no score for is unscored, unless no part applies to it.

    The board repeats these steps, on whole billionths and in the run's order, and so gets the same bits.
    """
    parts = {part: metric for part, metric in metrics.items() if weights.get(part)}
    whole = reduce(add, (weights[part] for part in parts))  # From Python 3.12, `sum` rounds differently.
    size = len(next(iter(parts.values())).scores)
    mean = np.zeros(size)
    none_applies = np.ones(size, dtype=bool)
    for part, metric in parts.items():
        skipped = np.zeros(size, dtype=bool) if metric.not_applicable is None else metric.not_applicable
        mean += weights[part] / whole * np.where(skipped, np.nan, np.rint(metric.scores * 10**DECIMALS))
        none_applies &= skipped
    return MetricScores(
        MetricInfo(name, threshold=None, ratio=True),
        np.floor(mean + 0.5) / 10**DECIMALS,
        none_applies if none_applies.any() else None,
        weights=weights,
    )


def with_blends(run: Run, policy: Policy) -> Run:
    """With each of the policy's blends whose parts the run has."""
    wanted = tuple(
        (name, tuple(weights.items()))
        for name, weights in policy.blends.items()
        if run.blends.get(name) != weights
    )
    return _blender(run)(wanted) if wanted else run


@cache_per_object
def _blender(run: Run) -> Callable[[_Blends], Run]:
    return lru_cache(BLENDS_KEPT)(partial(_blended, replace(run)))  # A copy, so that the run can be freed.


def _blended(run: Run, blends: _Blends) -> Run:
    scored = run.scored_metrics
    metrics = dict(run.metrics)
    for name, weights in blends:
        if name.casefold() in map(str.casefold, scored):
            raise InputError(
                f"{run.name} has a metric of its own named {name}, and the policy has a blend of that name."
                " Rename the blend."
            )
        if all(part in scored for part, weight in weights if weight):
            metrics[name] = blend_scores(name, dict(weights), scored)
        else:
            metrics.pop(name, None)
    return replace(run, metrics=metrics)


def blend_name(run: Run) -> str:
    """For a new blend: a name that no metric has."""
    taken = {name.casefold() for name in run.metrics}
    names = ("Blend" if number == 1 else f"Blend {number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name.casefold() not in taken)


def weights_text(weights: Weights) -> str:
    """As in "60% Tone and 40% Facts"."""
    total = sum(weights.values())
    heaviest = sorted((part for part in weights if weights[part]), key=lambda part: -weights[part])
    return listed([f"{weights[part] / total * 100:.3g}% {part}" for part in heaviest])


def blend_sentences(policy: Policy) -> list[str]:
    return [f"{name} is {weights_text(weights)}." for name, weights in policy.blends.items()]


def blend_left_out(name: str) -> str:
    """What an export says of a gating blend. A check whose policy has that blend does not repeat it."""
    return f"The policy that this was exported under also gates on {name}, {_LEFT_OUT}"


def is_blend_left_out(warning: str) -> bool:
    return warning.endswith(_LEFT_OUT)
