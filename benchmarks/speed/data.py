"""Seeded tables of made-up scores: five metrics, a tag, and labels on 1% of the cases."""

import numpy as np
import pandas as pd

SIZES = (1_000, 100_000, 1_000_000)
METRICS = ["correctness", "faithfulness", "relevancy", "recall", "tone"]
TOPICS = ["prices", "refunds", "shipping", "warranty", "products"]


def metric_names(count):
    return [*METRICS, *(f"rubric {number}" for number in range(len(METRICS) + 1, count + 1))]


def scores_file(folder, size, text_bytes=0, metrics=METRICS, topics=TOPICS):
    path = folder / f"scores-{size}-{text_bytes}-{len(metrics)}-{len(topics)}.csv"
    if path.exists():
        return path
    chance = np.random.default_rng(0)
    good = chance.random(size) < 0.7
    table = pd.DataFrame({"id": np.char.add("case-", np.arange(size).astype(str))})
    table["topic"] = chance.choice(topics, size)
    if text_bytes:
        words = np.array([f"word{number:03} " for number in range(1000)])
        for field in ("input", "actual_output"):
            table[field] = ["".join(row) for row in chance.choice(words, (size, text_bytes // 16))]
    for name in metrics:
        table[f"score.{name}"] = chance.beta(np.where(good, 6, 2.5), 2).round(3)
    # So that every step of the first slider changes the count, which is what the stopwatch waits for.
    table.loc[:100, [f"score.{name}" for name in metrics]] = 1.0
    table.loc[:100, f"score.{metrics[0]}"] = np.arange(101) / 100
    table["label"] = np.where(np.arange(size) % 100 == 0, np.where(good, "pass", "fail"), "")
    table.to_csv(path, index=False)
    return path
