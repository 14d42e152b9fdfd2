"""Both errors at every step of a slider."""

import numpy as np
import pandas as pd

from evalcore.analysis.calibration.labelled import label_scope, labelled
from evalcore.analysis.calibration.mistakes import Rate
from evalcore.analysis.rates import GRID
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.verdicts import State, apply_policy, ticks
from evalcore.run import OVERALL, Run

ERRORS = ("Bad answers passed", "Good answers blocked")


def error_curve(run: Run, metric: str, gate: Policy | None = None) -> pd.DataFrame:
    """For the metric alone, or for a gate whose other rules stay as they are. Empty without labels."""
    scope, points = label_scope(run, OVERALL if gate else metric), []
    if scope is not None:
        known = labelled(run, scope)
        at_zero = apply_policy(known.cases, Policy({**(gate.rules if gate else {}), metric: Rule(0.0)})).cases
        fails = np.searchsorted(ticks(GRID), ticks(known.cases.metric(metric).scores), side="right")
        fails[at_zero == State.FAIL.value] = 0  # The first step at which each case fails.
        for error, kind in zip(ERRORS, (~known.good, known.good), strict=True):
            blocked = np.bincount(fails[kind], minlength=len(GRID) + 1).cumsum()
            passing = fails[kind & (at_zero == State.PASS.value)]
            passed = len(passing) - np.bincount(passing, minlength=len(GRID) + 1).cumsum()
            wrong = passed if error == ERRORS[0] else blocked
            rates = map(Rate.of, wrong.tolist(), (passed + blocked).tolist())
            points += [
                (error, threshold, rate.share, rate.low, rate.high, f"{rate.count:,} of {rate.total:,}")
                for threshold, rate in zip(GRID, rates, strict=False)
                if rate.total
            ]
    return pd.DataFrame(points, columns=["error", "threshold", "rate", "low", "high", "cases"])
