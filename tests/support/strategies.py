"""Random runs and policies, rich in ties, gaps and float noise."""

import numpy as np
from hypothesis import strategies as st

from evalcore.policy.rules import Policy, Rule, TagNeed
from evalcore.run import MetricInfo, MetricScores
from tests.support.runs import make_run

NAMES = ("a", "b", "c", "d")
NOISY = [0.1 * 7, 0.9999999999, 1 - 0.9, 0.1 + 0.2, 1 / 3, 0.699999999, 0.6999999996]
GRID = [step / 10 for step in range(11)]

shares = st.sampled_from(GRID + NOISY) | st.floats(0, 1)
rules = st.builds(Rule, st.none() | shares, st.booleans(), st.booleans())
needs = st.builds(
    TagNeed, st.just("topic"), st.sampled_from("xyz"), st.sampled_from(GRID), st.sampled_from([0, 3])
)
policies = st.builds(
    Policy,
    st.dictionaries(st.sampled_from(NAMES), rules),
    st.sampled_from(GRID),
    st.lists(needs, max_size=2).map(tuple),
    min_cases=st.sampled_from([0, 0, 20]),
)


def random_run(seed, size=40):
    random = np.random.default_rng(seed)

    def scores():
        drawn = np.where(random.random(size) < 0.7, random.choice(GRID + NOISY, size), random.random(size))
        return np.where(random.random(size) < 0.1, np.nan, drawn)

    sometimes = scores()
    not_applicable = np.isnan(sometimes) | (random.random(size) < 0.2)
    answers = random.choice([0, 1, np.nan], size, p=[0.45, 0.45, 0.1])
    metrics = {
        "a": MetricScores(MetricInfo("a"), scores()),
        "b": MetricScores(MetricInfo("b", judge="a judge"), scores(), strict_answers=answers),
        "c": MetricScores(
            MetricInfo("c", ratio=True), np.where(not_applicable, np.nan, sometimes), not_applicable
        ),
        "d": MetricScores(MetricInfo("d", threshold=None), scores()),
    }
    return make_run(
        metrics,
        labels=random.choice([0, 1, np.nan], size),
        tags={"topic": random.choice(["x", "y", None], size)},
        texts={
            "input": [f"question {row}" for row in range(size)],
            "actual_output": [f"answer {seed}"] * size,
        },
    )


runs = st.builds(random_run, st.integers(0, 10_000), st.integers(1, 40))
