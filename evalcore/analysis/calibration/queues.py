"""Which case to label next, and what the next labels would buy."""

from enum import StrEnum

import numpy as np
import pandas as pd

from evalcore.analysis.calibration.labelled import graded, random_values
from evalcore.analysis.calibration.mistakes import confusion
from evalcore.analysis.calibration.refusals import FEWEST_LABELS, FEWEST_OF_A_KIND
from evalcore.analysis.calibration.remembered import per_run
from evalcore.analysis.wording import counted, exact_percent
from evalcore.policy.rules import Policy
from evalcore.run import DEFAULT_THRESHOLD, Bools, Rows, Run
from evalcore.stats.certificate import Promise
from evalcore.store.keys import content_keys
from evalcore.store.random_order import Places, draw_order

LIMITS = (0.3, 0.2, 0.1, 0.05, 0.02, 0.01)


class Queue(StrEnum):
    RANDOM = "Random"
    DOUBTFUL = "Doubtful"
    SECOND_OPINION = "Second opinion"


@per_run
def _places(run: Run) -> Places:
    return draw_order(content_keys(run))


def _rows_of(run: Run, labels: pd.DataFrame) -> Bools:
    return pd.Index(content_keys(run)).isin(labels["case_key"])


def waiting(
    run: Run, policy: Policy, scope: str, queue: Queue, standing: pd.DataFrame, labeller: str
) -> Rows:
    """The queue's cases, with the next one first and the rest in no order.

    `run` holds the workspace's labels already, and `standing` is the table of them.
    """
    given = standing[standing["scope"] == scope]
    mine = given[given["labeller"] == labeller]
    known = ~np.isnan(run.labels[scope].values) if scope in run.labels else np.zeros(len(run), dtype=bool)
    unseen = ~known & ~_rows_of(run, given)
    if queue is Queue.DOUBTFUL:
        cells = confusion(run, policy, scope or None) if known.any() else None
        disputed = np.zeros(len(run), dtype=bool)
        if cells is not None:
            disputed[cells.bad_passed] = disputed[cells.good_blocked] = True
        disputed &= ~_rows_of(run, mine[(mine["looks"] > 1) | (mine["draw"] == "picked")])
        rows = np.flatnonzero(disputed | unseen)
        return _lowest_first(rows, np.where(disputed, -1, _distance_from_line(run, policy, scope))[rows])
    rows = np.flatnonzero(unseen if queue is Queue.RANDOM else known & ~_rows_of(run, mine))
    return _lowest_first(rows, _places(run)[rows])


def _lowest_first(rows: Rows, order: np.ndarray) -> Rows:
    return np.roll(rows, -int(order.argmin())) if len(rows) else rows


def _distance_from_line(run: Run, policy: Policy, scope: str) -> np.ndarray:
    """The gate's line is that of whichever metric comes nearest to failing the case, or fails it most."""
    margin = np.full(len(run), np.inf)
    for name in [scope] if scope else [name for name in policy.gating if name in run.metrics] or run.metrics:
        line = policy.rule(name).line
        margin = np.fmin(margin, graded(run.metrics[name]) - (DEFAULT_THRESHOLD if line is None else line))
    return np.abs(margin)


def next_goal(run: Run, scope: str) -> tuple[float, str]:
    """How far the labels are towards the next thing that they can buy, from 0 to 1, and what that is."""
    labels = run.labels.get(scope)
    values = np.empty(0) if labels is None else labels.values
    good, bad = int((values == 1).sum()), int((values == 0).sum())
    short_of_good, short_of_bad = max(FEWEST_OF_A_KIND - good, 0), max(FEWEST_OF_A_KIND - bad, 0)
    missing = max(FEWEST_LABELS - good - bad, short_of_good + short_of_bad)
    if labels is None or missing:
        noun = "more label"
        if good + bad >= FEWEST_LABELS:
            noun = "more bad answer" if short_of_bad else "more good answer"
        return 1 - missing / FEWEST_LABELS, f"{counted(missing, noun)} to get a first recommendation."
    drawn = random_values(labels)
    bad, total = int((drawn == 0).sum()), int((~np.isnan(drawn)).sum())
    # The next label from the app makes the set a growing one, whatever it is now.
    growing = labels.growing or bool(np.isnan(values).any())
    for limit in LIMITS:
        if (needed := Promise(limit, anytime=growing).bad_needed()) > bad:
            text = f"{counted(needed - bad, 'more bad answer')} to certify {exact_percent(limit)}"
            pace = (
                f", about {counted(-(-(needed - bad) * total // bad), 'random label')} at this rate"
                if bad
                else ""
            )
            return bad / needed, f"{text}{pace}, if the judge blocks them all."
    return (
        1.0,
        f"There are enough bad answers to certify {exact_percent(LIMITS[-1])}, if the judge blocks them.",
    )
