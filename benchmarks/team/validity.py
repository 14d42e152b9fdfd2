"""How often a certificate breaks while a team comes and goes: python -m benchmarks.team.validity"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import islice

import numpy as np
from scipy.stats import beta

from evalcore.run import OVERALL
from evalcore.stats.certificate import FalsePassBound
from tests.support.runs import make_run
from tests.support.simulated_team import Habits, label_together

CASES = 400
LABELS = 200
BAD_SCORES = beta(2, 4)
BOUND = FalsePassBound(0.2, 0.95, anytime=True)
TEAMS = {
    "Every case is alike to them": Habits(),
    "Hard cases take 20 times as long": Habits(slower=20),
    "They walk away from 70% of hard cases": Habits(leave=0.7),
    "Both": Habits(slower=20, leave=0.7),
    "Both, and one of them skips hard cases": Habits(slower=20, leave=0.7, skippers=1),
}
COUNTED = ["evalcore", "Counting each label at once", "Also dropping what was left open"]
misses_allowed = cache(BOUND.misses_allowed)


def is_broken(bad_scores):
    """Whether these labelled bad answers certify a threshold that passes more than the limit."""
    if (allowed := misses_allowed(len(bad_scores))) < 0:
        return False
    return BAD_SCORES.sf(np.sort(bad_scores)[-1 - allowed]) > BOUND.limit


def trial(habits, seed):
    """For each way to count, whether a host who looks after every label ever sees a broken one."""
    rng = np.random.default_rng(seed)
    good = rng.random(CASES) < 0.5
    scores = np.where(good, rng.beta(6, 2, CASES), rng.beta(*BAD_SCORES.args, CASES))
    # The worst case for a certificate: people are put off by the very answers that the judge gets wrong.
    hard = ~good & (scores > BAD_SCORES.isf(BOUND.limit))
    broken = np.zeros(len(COUNTED), dtype=bool)
    session = label_together(make_run({"judge": scores}), good, hard, habits, rng)
    for labels, left_open in islice(session, LABELS):
        if given := labels.run.labels.get(OVERALL):
            kept = given.known & ~np.isin(np.arange(CASES), list(left_open))
            samples = (given.at_random, given.known, kept)
            broken |= [is_broken(scores[sample & (given.values == 0)]) for sample in samples]
    return *broken, given.at_random.sum() / given.known.sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    missed = False
    print(f"| The five people | {' | '.join(COUNTED)} | Labels that certify at the end |\n{'|---' * 5}|")
    with ProcessPoolExecutor() as pool:
        for name, habits in TEAMS.items():
            results = list(pool.map(partial(trial, habits), range(trials), chunksize=20))
            ours, *others, counting = np.mean(results, axis=0)
            error = np.sqrt(ours * (1 - ours) / trials)
            cells = [
                f"{ours:.1%} ± {error * 100:.1f}",
                *(f"{rate:.1%}" for rate in others),
                f"{counting:.0%}",
            ]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
            missed |= ours > 1 - BOUND.confidence and not habits.skippers  # A skip narrows the claim.
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
