"""What trying many rubrics does to "better" and to certificates, on simulated judges.

`python benchmarks/rubric_validity.py`. There are 200 independent labels, 40% of them bad, and half are held
out. A bad answer's score is uniform, so a threshold t truly passes 1 - t of bad answers.
"""

import numpy as np
from scipy.special import ndtr

from evalcore.analysis.rubric_result import confidence_of_try
from evalcore.stats import certify_threshold
from evalcore.stats.agreement import auroc, auroc_difference

TRIALS = 2000
LABELS = 200
HELD_OUT = slice(LABELS // 2)
SHARED = 0.5  # Of a judge's noise on a case, the part that no rubric changes.
SEPARATION = 1.2  # AUROC 0.80
IMPROVED = 1.8  # AUROC 0.90
LIMIT = 0.2
TRIES = 10
EXAMPLES = 4


def trial(random):
    good = random.random(LABELS) < 0.6
    shared = np.sqrt(SHARED) * random.normal(size=LABELS)

    def version(separation=SEPARATION):
        return ndtr(separation * good + shared + np.sqrt(1 - SHARED) * random.normal(size=LABELS))

    base = version()
    versions = [version() for _ in range(TRIES)]

    def better(scores, confidences):
        gain = auroc_difference(base[HELD_OUT], scores[HELD_OUT], good[HELD_OUT])
        return [gain.estimate > 0 and gain.p_value < 1 - confidence for confidence in confidences]

    def broken(scores, rows, confidence=0.95):
        found = certify_threshold(scores[rows], good[rows].astype(float), LIMIT, confidence)
        return found.threshold is not None and 1 - found.threshold > LIMIT

    lucky = np.any([better(each, [0.95, confidence_of_try(n)]) for n, each in enumerate(versions, 1)], axis=0)
    found = better(version(IMPROVED), map(confidence_of_try, (1, 5)))
    best = max(versions, key=lambda scores: auroc(scores[HELD_OUT], good[HELD_OUT]).value)
    mistakes = np.argsort(np.where(good, 0, base)[HELD_OUT.stop :])[-EXAMPLES:] + HELD_OUT.stop
    return {
        f"One of {TRIES} equal versions is called better, each at 95%": lucky[0],
        "The same, as evalcore counts tries": lucky[1],
        "A true gain from AUROC 0.80 to 0.90 is called better on try 1": found[0],
        "The same on try 5": found[1],
        f"Certificate broken, leaving out only {EXAMPLES} false passes that became examples": broken(
            versions[0], np.setdiff1d(np.arange(LABELS), mistakes)
        ),
        "The same, leaving out the visible half": broken(versions[0], HELD_OUT),
        f"Certificate broken for the best of {TRIES} versions on the held-out half": broken(best, HELD_OUT),
        "The same, with the risk divided by the tries": broken(best, HELD_OUT, 1 - 0.05 / TRIES),
    }


if __name__ == "__main__":
    random = np.random.default_rng(0)
    trials = [trial(random) for _ in range(TRIALS)]
    for name in trials[0]:
        print(f"{np.mean([each[name] for each in trials]):6.1%}  {name}")
