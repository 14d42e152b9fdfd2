"""Populations whose truth is known: files of labelled scores, and simulated judges."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

SIZE = 20_000


@dataclass(frozen=True)
class Population:
    family: str
    name: str
    scores: np.ndarray  # A column a metric for a gate; otherwise flat.
    good: np.ndarray
    groups: list[np.ndarray] | None = None  # The rows of each.

    def draw(self, rng, labelled, unlabelled=0):
        rows = rng.integers(len(self.good), size=labelled + unlabelled)
        labels = self.good[rows].astype(float)
        labels[labelled:] = np.nan
        return self.scores[rows], labels

    def draw_groups(self, rng, labelled):
        """Whole groups, about `labelled` cases in all, with each case's group."""
        count = round(labelled * len(self.groups) / len(self.good))
        chosen = [self.groups[group] for group in rng.integers(len(self.groups), size=count)]
        rows = np.concatenate(chosen)
        return self.scores[rows], self.good[rows] * 1.0, np.repeat(np.arange(count), list(map(len, chosen)))

    def rates(self, threshold):
        """The shares of bad and of good answers that pass. With no threshold, none do."""
        if threshold is None:
            return 0.0, 0.0
        passed = (self.scores >= threshold).reshape(len(self.good), -1).all(axis=1)
        return passed[~self.good].mean(), passed[self.good].mean()


def from_file(path):
    """Each metric against its own labels, or those of the metric that its name extends; then the gate."""
    table, family = pd.read_csv(path), Path(path).stem
    scores = table.filter(regex=r"^score\.")
    if scores.max().max() > 1:
        scores = (scores - 1) / 4
    singles, groups = [], list(table.groupby("group").indices.values()) if "group" in table else None
    for column in scores:
        name = column.removeprefix("score.")
        label = next(c for c in (f"label.{name}", f"label.{name.rsplit('_', 1)[0]}", "label") if c in table)
        good = table[label].eq("pass").to_numpy()
        singles.append(Population(family, name, scores[column].to_numpy(float).round(9), good, groups))
    good = table["label"].eq("pass").to_numpy()
    return singles, [
        Population(family, f"all {scores.shape[1]}", scores.to_numpy(float).round(9), good, groups)
    ]


def simulated():
    rng = np.random.default_rng(1)

    def judge(good, gap, spread=1.0):
        return rng.normal(gap * (good - 0.5), np.where(good, 1.0, spread))

    usual, rare, common = (rng.random(SIZE) < share for share in (0.7, 0.95, 0.2))
    blunders = usual ^ (rng.random(SIZE) < 0.08)
    uniform = rng.random(SIZE)
    singles = {
        "smooth": (expit(judge(usual, 1.5)), usual),
        "weak": (expit(judge(usual, 0.6)), usual),
        "five grades": (np.round(expit(judge(usual, 1.5) + 0.7) * 4) / 4, usual),
        "binary": (blunders * 1.0, usual),
        "binary, 2% wrong": ((usual ^ (rng.random(SIZE) < 0.02)) * 1.0, usual),
        "rare bad answers": (expit(judge(rare, 2.0)), rare),
        "rare good answers": (expit(judge(common, 1.5)), common),
        "skewed": (expit(2 * judge(usual, 1.5) + 4), usual),
        "piled at both ends": (expit(4 * judge(blunders, 2.5)), usual),
        "unequal spread": (expit(judge(usual, 2.0, 2.5)), usual),
        "step at 0.2": (uniform, rng.random(SIZE) < np.where(uniform > 0.2, 0.9, 0.15)),
    }
    faults = rng.random((3, SIZE)) < 0.15
    sound = ~faults.any(axis=0)
    gates = {
        "3 metrics, a fault each": ([expit(judge(~fault, 2.5)) for fault in faults], sound),
        "1 good metric, 3 of noise": ([expit(judge(usual, gap)) for gap in (2.0, 0, 0, 0)], usual),
        "12 weak metrics": ([expit(judge(common, 0.6)) for _ in range(12)], common),
        "binary and smooth": ([blunders * 1.0, expit(judge(usual, 1.0))], usual),
    }
    return (
        [Population("simulated", name, scores.round(9), good) for name, (scores, good) in singles.items()],
        [
            Population("simulated", name, np.array(scores).T.round(9), good)
            for name, (scores, good) in gates.items()
        ],
    )


def grouped():
    """Answers to one question, whose scores and labels go together by a known amount."""
    rng = np.random.default_rng(2)

    def population(alike, name, sizes):
        group = np.repeat(np.arange(len(sizes)), sizes)

        def draw(share):
            shared = rng.normal(size=len(sizes))[group]
            return np.sqrt(share) * shared + np.sqrt(1 - share) * rng.normal(size=len(group))

        good = draw(0.4) > 0
        scores = expit(draw(alike) + 1.7 * (good - 0.5)).round(9)
        rows = np.split(np.arange(len(group)), np.cumsum(sizes)[:-1])
        return Population("simulated", f"{name}, correlation {alike}", scores, good, rows)

    sizes = {"groups of 5": np.full(SIZE // 5, 5), "uneven groups": rng.geometric(0.2, SIZE // 5)}
    return [population(alike, *each) for alike in (0, 0.3, 0.6, 0.95) for each in sizes.items()]
