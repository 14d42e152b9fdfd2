"""Small runs for tests."""

import numpy as np
import pandas as pd

from evalcore.run import OVERALL, Labels, MetricInfo, MetricScores, Run
from evalcore.texts import FrameTexts


def floats(values):
    return np.array(values, dtype=float)


def make_run(scores, *, name="run", ids=None, labels=None, tags=None, texts=None, groups=None, **fields):
    """`scores` maps a metric's name to a list (None for no score) or to a ready MetricScores."""
    metrics = {
        metric: given if isinstance(given, MetricScores) else MetricScores(MetricInfo(metric), floats(given))
        for metric, given in scores.items()
    }
    size = len(next(iter(metrics.values())).scores)
    return Run(
        name=name,
        ids=pd.Series(ids or [f"case-{row}" for row in range(size)], dtype="str"),
        metrics=metrics,
        texts=FrameTexts(pd.DataFrame(texts or {})),
        tags=pd.DataFrame(tags or {}).astype("category"),
        groups=None if groups is None else pd.Series(groups, dtype="str"),
        labels={} if labels is None else {OVERALL: Labels(floats(labels))},
        **fields,
    )
