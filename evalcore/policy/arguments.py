"""A policy and its thresholds as a Python caller gives them."""

from collections.abc import Mapping
from numbers import Number
from os import PathLike
from typing import Any

from evalcore.errors import InputError
from evalcore.policy.decision import Decision, read_policy

PolicyOrPath = Decision | str | PathLike[str] | None


def given_decision(policy: PolicyOrPath) -> Decision | None:
    if isinstance(policy, str | PathLike):
        return read_policy(policy)
    if policy is not None and not isinstance(policy, Decision):
        raise InputError(
            "A policy is a file's path, or the .policy of a recommendation or a tuner, not a"
            f" {type(policy).__name__}."
        )
    return policy


def given_thresholds(thresholds: Any) -> dict[str, float | None]:
    if not isinstance(thresholds, Mapping) or not all(isinstance(name, str) for name in thresholds):
        raise InputError('Give thresholds by the name of their metric, as in {"Tone": 0.7}.')
    return {name: _threshold(name, value) for name, value in thresholds.items()}


def _threshold(metric: str, value: Any) -> float | None:
    if value is None:
        return None
    if isinstance(value, Number) and not isinstance(value, bool | complex):
        number = float(value)  # type: ignore[arg-type]
        if 0 <= number <= 1:
            return number
    raise InputError(
        f"A threshold must be from 0 to 1, or None for score-only. That of {metric} is {value!r}."
    )
