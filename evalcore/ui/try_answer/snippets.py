"""The lines of Python that give the same verdicts. Every value in them is written by `repr`."""

from collections.abc import Mapping
from inspect import signature
from typing import Any

from evalcore.metrics.base import MetricConfig
from evalcore.metrics.catalogue import metric_class
from evalcore.policy.rules import Rule

LINE_LENGTH = 60


def case_lines(metric: MetricConfig, fields: Mapping[str, Any]) -> str:
    """What the lines of every rule start from."""
    lines = [
        f"from evalcore.metrics import {metric_class(metric.scorer.type).__name__}",
        "from evalcore.test_case import LLMTestCase",
        "",
        _call("case = LLMTestCase", fields),
    ]
    if settings := _settings(metric):
        lines.append(_call("settings = dict", settings))
    return "\n".join(lines)


def rule_lines(metric: MetricConfig, rule: Rule, printed: str = "") -> str:
    """`printed` is what the last line prints, if that is known."""
    kind = metric_class(metric.scorer.type)
    # Exact Match has no such argument, since a threshold of 1 says the same.
    by_flag = rule.strict and "strict_mode" in signature(kind).parameters
    argument = "strict_mode=True" if by_flag else f"threshold={rule.effective_threshold!r}"
    lines = [
        f"metric = {kind.__name__}({'**settings, ' if _settings(metric) else ''}{argument})",
        "metric.measure(case)",
        "print(metric.is_successful())" + (f"  # {printed}" if printed else ""),
    ]
    return "\n".join(lines)


def _settings(metric: MetricConfig) -> dict[str, Any]:
    takes_name = "name" in signature(metric_class(metric.scorer.type)).parameters
    return ({"name": metric.name} if takes_name else {}) | metric.scorer.settings


def _call(function: str, arguments: Mapping[str, Any]) -> str:
    lines = [f"{function}("]
    for name, value in arguments.items():
        if isinstance(value, list) and len(repr(value)) > LINE_LENGTH:
            lines += [f"    {name}=[", *(f"        {each!r}," for each in value), "    ],"]
        else:
            lines.append(f"    {name}={value!r},")
    return "\n".join([*lines, ")"])
