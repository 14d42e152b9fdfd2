"""What the next labels would buy."""

import numpy as np

from evalcore.analysis.calibration.labelled import random_values
from evalcore.analysis.calibration.mistakes import FEWEST_LABELS, FEWEST_OF_A_KIND
from evalcore.analysis.calibration.refusals import labels_to_go
from evalcore.run import Run
from evalcore.stats.certificate import Promise
from evalcore.wording import counted, exact_percent

LIMITS = (0.3, 0.2, 0.1, 0.05, 0.02, 0.01)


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
    unlabelled = int(np.isnan(values).sum())
    # The next label from the app makes the set a growing one, whatever it is now.
    growing = labels.growing or unlabelled > 0
    for limit in LIMITS:
        if (needed := Promise(limit, anytime=growing).bad_needed()) > bad:
            goal = f"At least {counted(needed - bad, 'more bad answer')} to certify {exact_percent(limit)}."
            return bad / needed, f"{goal} {labels_to_go(needed - bad, total - bad, bad, unlabelled)}".strip()
    return (
        1.0,
        f"There are enough bad answers to certify {exact_percent(LIMITS[-1])}, if the judge blocks them.",
    )
