"""Thresholds that people can read, in the gap between two scores."""

from math import floor

import numpy as np

from evalcore.run import Floats
from evalcore.scale import DECIMALS

BILLION: int = 10**DECIMALS


def snapped(scores: Floats) -> Floats:
    """Scores as the verdict rules see them, without float noise."""
    rounded: Floats = np.rint(scores * BILLION) / BILLION
    return rounded


def full_marks(scores: Floats) -> float:
    return float(np.nanmax(scores, initial=1.0))


def just_above(blocked: float, scores: Floats) -> float:
    """The next round number above a score that blocks none of the higher ones. It never rounds down."""
    ceiling = round(float(scores.min(where=scores > blocked, initial=full_marks(scores))) * BILLION)
    for decimals in range(2, DECIMALS + 1):
        step = 10 ** (DECIMALS - decimals)
        above = (round(blocked * BILLION) // step + 1) * step
        if above <= ceiling:
            break
    return float(above / BILLION)


def midway(blocked: float, passed: float) -> float:
    """The roundest number in the middle half of a gap, clear of the scores at both ends."""
    middle = (blocked + passed) / 2
    for decimals in range(1, DECIMALS):
        rounded = floor(middle * 10**decimals + 0.5) / 10**decimals
        if abs(rounded - middle) <= (passed - blocked) / 4:
            return float(rounded)
    return passed
