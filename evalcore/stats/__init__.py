"""Thresholds and pass rates from scores and labels. docs/statistics.md gives the methods."""

from evalcore.stats.certificate import certify_threshold
from evalcore.stats.lowest_loss import best_threshold
from evalcore.stats.pass_rate import estimate_pass_rate

__all__ = ["best_threshold", "certify_threshold", "estimate_pass_rate"]
