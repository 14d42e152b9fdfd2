"""Thresholds as a person would write them: "yes" for a yes/no judge, and a whole grade on a graded scale."""

from math import ceil, floor, log10

import numpy as np

from evalcore.cache import cache_per_object
from evalcore.policy.verdicts import only_scores, passes_at
from evalcore.run import MetricScores, Rows
from evalcore.scale import DECIMALS, Scale, show_number

GRADE_STEPS = (1.0, 0.5, 0.25, 0.1)
NOISE = 1e-6


@cache_per_object
def grade_step(metric: MetricScores) -> float | None:
    """The step between the grades on the metric's own scale. None if its scores are not grades."""
    own = metric.info.scale.to_own(np.unique(metric.scores[~np.isnan(metric.scores)]))
    on_grid = (step for step in GRADE_STEPS if np.abs(own / step - np.rint(own / step)).max() < NOISE)
    return next(on_grid, None) if len(own) else None


def is_yes_or_no(metric: MetricScores) -> bool:
    scale = metric.info.scale
    return (scale.low, scale.high) == (0, 1) and only_scores(metric) == (0, 1)


def plain_threshold(
    metric: MetricScores, threshold: float, room: int = 0, fixed: Rows | None = None
) -> float:
    """A rounder threshold on the metric's own scale that gives its scores the same verdicts.

    With `room`, it may also fail up to so many more cases, though none of the `fixed` rows.
    """
    scale = metric.info.scale
    if threshold == 0:
        return threshold
    own = scale.to_own(threshold)
    stricter, looser = (floor, ceil) if scale.lower_is_better else (ceil, floor)
    if step := grade_step(metric):
        steps = (
            [1.0, step] if scale.high - scale.low > 1 else [step]
        )  # A few half grades are no reason for one.
        choices = [stricter(round(own / each, 6)) * each for each in steps]
    else:  # From hundredths of the scale on.
        powers = [10.0**digits for digits in range(2 - round(log10(scale.high - scale.low)), DECIMALS)]
        choices = [to(round(own * power, 6)) / power for power in powers for to in (stricter, looser)]
    units = np.array([round(scale.to_unit(choice), DECIMALS) for choice in choices] + [threshold])
    lost = passes_at(metric, units[-1:]) - passes_at(metric, units)
    fits = (lost >= 0) & (lost <= room) & (units > 0) & (units <= 1)
    if fixed is not None:
        passes = passes_at(metric.take(fixed), units)
        fits &= passes == passes[-1]
    return float(units[fits][0])


def threshold_text(metric: MetricScores, threshold: float) -> str:
    """As in “yes”, "at least 5" or "0.70"."""
    scale = metric.info.scale
    if is_yes_or_no(metric) and threshold > 0:
        return "“no”" if scale.lower_is_better else "“yes”"
    if scale == Scale():
        return show_number(threshold)
    return f"{'at most' if scale.lower_is_better else 'at least'} {round(scale.to_own(threshold), 6):.9g}"


def setting_text(metric: MetricScores, threshold: float) -> str:
    """As in "Tone at 0.70" or "Fluency at least 5"."""
    return f"{metric.info.name} at {threshold_text(metric, threshold).removeprefix('at ')}"
