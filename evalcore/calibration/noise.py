"""What the judge's own noise does to verdicts, where a case was scored more than once."""

from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd

from evalcore.policy.rules import Policy, Rule
from evalcore.policy.verdicts import Verdict, metric_verdicts
from evalcore.run import Floats, MetricScores, Rows, Run
from evalcore.stats.noise import chance_of_fewer, safe_count
from evalcore.stats.scores import BILLION
from evalcore.wording import counted, exact_percent, percent

THRESHOLDS = np.arange(21) / 20
RISK = 0.05


@dataclass(frozen=True, eq=False)
class Noise:
    unstable: Rows  # The cases that pass the gate in some repeats and not in others.
    gate_fails: float  # The chance that the gate does not hold if these answers are judged once more.
    safe_pass_rate: float  # The highest needed pass rate at which that chance is at most RISK.
    sentences: tuple[str, ...]


def repeated_metrics(run: Run) -> list[str]:
    return [name for name, got in run.metrics.items() if got.repeats is not None and got.repeats.shape[1] > 1]


def _chances(metric: MetricScores, rule: Rule) -> Floats:
    """For each case, the share of repeats in which this metric lets it through."""
    if metric.repeats is None:
        chances = (metric_verdicts(metric, rule) == Verdict.PASS.value) * 1.0
    elif rule.strict and metric.strict_answers is not None:
        chances = np.nan_to_num(metric.strict_answers)
    else:
        passes, scored = np.zeros(len(metric.scores)), np.zeros(len(metric.scores))
        for repeat in metric.repeats.T:
            passes += metric_verdicts(MetricScores(metric.info, repeat), rule) == Verdict.PASS.value
            scored += ~np.isnan(repeat)
        chances = passes / np.maximum(scored, 1)
    return chances if metric.not_applicable is None else np.where(metric.not_applicable, 1.0, chances)


def _gate_chances(run: Run, policy: Policy, names: list[str], leave_out: str = "") -> Floats:
    chances, none_applies = np.ones(len(run)), np.ones(len(run), dtype=bool)
    for name in names:
        metric = run.metrics[name]
        none_applies &= False if metric.not_applicable is None else metric.not_applicable
        if name != leave_out:
            chances *= _chances(metric, policy.rule(name))
    return np.where(none_applies, 0.0, chances)


def _needed(run: Run, policy: Policy) -> int:
    return ceil((policy.min_pass_rate - 0.5 / BILLION) * len(run))


def judge_noise(run: Run, policy: Policy) -> Noise | None:
    """None unless a gating metric has repeats. Cases and metrics are taken to vary independently."""
    gating = [name for name in policy.gating if name in run.metrics]
    if not set(gating) & set(repeated_metrics(run)):
        return None
    chances = _gate_chances(run, policy, gating)
    unstable = np.flatnonzero((chances > 0) & (chances < 1))
    fails = chance_of_fewer(chances, _needed(run, policy))
    safe = safe_count(chances, RISK) * 100 // len(run) / 100
    often = f"about {percent(round(fails, 3))} of the time"
    sentences = (
        f"The verdict changes between repeats on {len(unstable):,} of {counted(len(run), 'case')}.",
        f"The gate needs {exact_percent(policy.min_pass_rate)} to pass. Judged again with nothing changed,"
        f" this run would fail it {often}.",
        f"If it needed {exact_percent(safe)}, noise alone would fail it at most once in {1 / RISK:.0f} runs.",
    )
    return Noise(unstable, fails, safe, sentences)


def failure_curve(run: Run, policy: Policy, metric: str) -> pd.DataFrame:
    """That chance along one metric's threshold, with the other rules as they are."""
    names = [name for name in run.metrics if name == metric or policy.rule(name).gates]
    others, needed = _gate_chances(run, policy, names, metric), _needed(run, policy)
    chances = [
        chance_of_fewer(others * _chances(run.metrics[metric], Rule(threshold)), needed)
        for threshold in THRESHOLDS
    ]
    return pd.DataFrame({"threshold": THRESHOLDS, "chance": chances})
