"""What a user should know about a run before trusting its counts."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from evalcore.importers.preview import Draft, Preview
from evalcore.importers.recorded import differing_rows
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import apply_policy
from evalcore.run import OVERALL, MetricScores, Run
from evalcore.wording import counted, listed

_NAMES_A_FAULT = re.compile(r"(toxicity|hallucination|bias|harmfulness|error.rate)(.score)?", re.IGNORECASE)
_FEWEST_LABELS = 3  # Of each kind, before their scores are compared.
_CLEAR_GAP = 0.2


def cautions_on(run: Run, draft: Draft, preview: Preview) -> Iterator[str]:
    differing = sum(len(differing_rows(metric)) for metric in run.metrics.values())
    if draft.reported_passes is not None:
        counts = apply_policy(run, Policy.of(run)).counts
        if counts.passed != draft.reported_passes:
            yield (
                f"{run.source} passed {counted(draft.reported_passes, 'case')}; "
                f"its scores and thresholds pass {counts.passed:,}."
            )
    if differing:
        yield (
            f"The file's own verdict differs from evalcore's on {counted(differing, 'result')}: here "
            "only the score decides, and an error is not a fail. The Data screen lists them for the open run."
        )
    for name, metric in run.metrics.items():
        if _runs_against_labels(run, metric):
            yield f"Answers labelled good score worse on {name} than bad ones. Check its direction."
        elif _NAMES_A_FAULT.fullmatch(name) and not (
            name in draft.stated_scales
            or name in preview.options.lower_is_better
            or metric.info.scale.lower_is_better
        ):
            yield f"{name} is read as higher is better. If it counts faults, reverse it (--lower-is-better)."


def notes_of(runs: Sequence[Run]) -> list[str]:
    """Each note once, after the names of its runs unless it is about all of them."""
    about: dict[str, list[str]] = {}
    for run in runs:
        for note in run.notes:
            about.setdefault(note, []).append(run.name)
    return [note if len(names) == len(runs) else f"{listed(names)}: {note}" for note, names in about.items()]


def _runs_against_labels(run: Run, metric: MetricScores) -> bool:
    labels = run.labels.get(metric.info.name) or run.labels.get(OVERALL)
    if labels is None:
        return False
    scored = ~np.isnan(metric.scores)
    good, bad = (metric.scores[scored & (labels.values == value)] for value in (1, 0))
    return min(len(good), len(bad)) >= _FEWEST_LABELS and bool(bad.mean() - good.mean() > _CLEAR_GAP)
