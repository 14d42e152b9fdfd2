"""Pass rates along the threshold, in strict mode, and by tag."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evalcore.cache import cache_per_object
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.verdicts import GRID, Counts, Verdict, Verdicts, metric_verdicts, passes_at
from evalcore.run import DEFAULT_THRESHOLD, MetricScores, Run

MOST_TAG_CHOICES = 200


@cache_per_object
def _strict_passes(metric: MetricScores) -> int:
    return Counts.of(metric_verdicts(metric, Rule(strict=True))).passed


@cache_per_object
def applicable_cases(metric: MetricScores) -> int:
    return len(metric.scores) - (0 if metric.not_applicable is None else int(metric.not_applicable.sum()))


def _passes(metric: MetricScores, rule: Rule) -> int:
    return _strict_passes(metric) if rule.strict else int(passes_at(metric, np.array([rule.threshold]))[0])


def _share(metric: MetricScores) -> float:
    return 1 / max(applicable_cases(metric), 1)


def charted_metrics(run: Run, policy: Policy) -> list[str]:
    """Those with a threshold, gating ones first; all of them if none has one."""
    names = [name for name in run.metrics if policy.rule(name).effective_threshold is not None] or list(
        run.metrics
    )
    return sorted(names, key=lambda name: not policy.rule(name).gates)


def threshold_curves(run: Run, names: list[str]) -> pd.DataFrame:
    """Each metric's own pass rate at every step of its slider."""
    rates = [passes_at(run.metrics[name], GRID) * _share(run.metrics[name]) for name in names]
    return pd.DataFrame(
        {
            "metric": np.repeat(names, len(GRID)),
            "threshold": np.tile(GRID, len(names)),
            "rate": np.ravel(rates),
        }
    )


def current_points(run: Run, policy: Policy, names: list[str]) -> pd.DataFrame:
    rules = [(run.metrics[name], policy.rule(name)) for name in names]
    points = [
        (metric.info.name, rule.effective_threshold, _passes(metric, rule) * _share(metric), str(rule))
        for metric, rule in rules
        if rule.effective_threshold is not None
    ]
    return pd.DataFrame(points, columns=["metric", "threshold", "rate", "rule"])


def graded_against_strict(run: Run, policy: Policy, names: list[str]) -> pd.DataFrame:
    """A score-only metric is shown at the default threshold. One recorded in strict mode has no grade."""
    rows = []
    for name in names:
        metric = run.metrics[name]
        graded = replace(policy.rule(name), strict=False)
        if graded.threshold is None:
            graded = Rule(DEFAULT_THRESHOLD)
        strict = "strict, estimated" if metric.strict_kind == "estimate" else "strict"
        modes = [("strict", strict, _strict_passes(metric))]
        if metric.strict_kind != "locked":
            modes.insert(0, ("graded", str(Rule(graded.threshold)), _passes(metric, graded)))
        rows += [(name, mode, rule, passed, passed * _share(metric)) for mode, rule, passed in modes]
    return pd.DataFrame(rows, columns=["metric", "mode", "rule", "passed", "rate"])


@cache_per_object
def tag_choices(run: Run) -> dict[str, tuple[str, str]]:
    """Each tag and value, by a name for a menu."""
    return {
        f"{tag}: {value}": (tag, value)
        for tag in run.tags.columns
        for value in list(run.tag_codes(tag))[:MOST_TAG_CHOICES]
    }


def rates_by_tag(verdicts: Verdicts, tag: str) -> pd.DataFrame:
    """A row per value of the tag, the lowest pass rate first."""
    run = verdicts.run
    values = run.tag_codes(tag)
    cells = run.tags[tag].cat.codes.to_numpy().astype(np.intp) + 1  # No value is -1.
    slots = (len(run.tags[tag].cat.categories) + 1) * len(Verdict)
    by_cell = np.bincount(cells * len(Verdict) + verdicts.cases, minlength=slots).reshape(-1, len(Verdict))[
        :, :3
    ]
    tallies = [by_cell[1:][codes].sum(axis=0) for codes in values.values()] + [by_cell[0]]
    rates = pd.DataFrame(np.array(tallies), columns=["passed", "failed", "unscored"])
    rates["total"] = rates.sum(axis=1)
    rates["value"] = [*values, "(none)"]
    rates["rate"] = rates["passed"] / rates["total"]
    return rates[rates["total"] > 0].sort_values(["rate", "value"], ignore_index=True)
