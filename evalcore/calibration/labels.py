"""Which labels speak for a metric or the gate, and what to bear in mind about them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from evalcore.analysis.held_out import shaped_metrics, tries_behind, vouching_labels
from evalcore.cache import cache_per_object
from evalcore.groups import label_effect
from evalcore.run import OVERALL, Bools, Floats, Labels, MetricScores, Rows, Run
from evalcore.stats.agreement import same_distribution_p_value
from evalcore.wording import counted, listed

FALSE_ALARMS = 0.001


@cache_per_object
def label_scope(run: Run, scope: str) -> str | None:
    """The scope whose labels stand for this one."""
    for candidate in (scope, OVERALL):
        if candidate in run.labels and run.labels[candidate].known.any():
            return candidate
    return None


def borrowed_labels(run: Run, scope: str) -> int:
    """How many overall labels stand in for a metric that has some of its own."""
    if scope == OVERALL or label_scope(run, scope) != scope:
        return 0
    return len(labelled_cases(run, scope).rows) - int(run.labels[scope].known.sum())


def speaking_labels(run: Run, scope: str) -> Labels:
    """For a scope that `label_scope` gave."""
    labels = vouching_labels(run, scope)
    assert labels is not None
    return labels


def rubric_tries(run: Run, metrics: Iterable[str]) -> int:
    """Among how many versions these metrics' rubrics were chosen, on labels that may go on to certify."""
    parts = {part for name in metrics for part in run.blends.get(name, [name])}
    return prod(max(tries_behind(run.metric(name).info.definition), 1) for name in parts)


def random_values(labels: Labels) -> Floats:
    """The labels that can certify, with NaN for the rest."""
    return labels.values if labels.picked is None else np.where(labels.picked, np.nan, labels.values)


def graded(metric: MetricScores) -> Floats:
    """The scores, with NaN wherever the metric gives no verdict."""
    skipped = metric.not_applicable
    return metric.scores if skipped is None else np.where(skipped, np.nan, metric.scores)


@dataclass(frozen=True, eq=False)
class LabelledCases:
    rows: Rows
    good: Bools
    picked: Bools
    groups: Rows | None
    cases: Run  # The scores of these rows alone, so that a verdict on them costs little in a large run.

    @cached_property
    def effect(self) -> float:
        return label_effect(self.good, self.groups)


@cache_per_object
def labelled_cases(run: Run, scope: str) -> LabelledCases:
    """The cases with a label that speaks for this scope, which must have some."""
    labels = speaking_labels(run, scope)
    rows = np.flatnonzero(labels.known)
    metrics = {name: metric.take(rows) for name, metric in run.metrics.items()}
    return LabelledCases(
        rows,
        labels.values[rows] == 1,
        labels.not_at_random[rows],
        None if run.group_codes is None else run.group_codes[rows],
        Run(
            run.name,
            run.ids.iloc[rows],
            metrics,
            open_scales=run.open_scales,
            open_directions=run.open_directions,
        ),
    )


@cache_per_object
def sampling_warning(run: Run, scope: str) -> str:
    """A file's labels are taken as random unless it says otherwise. Empty if the scores bear that out."""
    if (labels := run.labels_for(scope)) is None:
        return ""
    rest = np.isnan(random_values(labels))
    names = [scope] if scope else list(run.metrics)
    for name in names:
        scores = graded(run.metric(name))
        if same_distribution_p_value(scores[~rest], scores[rest]) < FALSE_ALARMS / len(names):
            return (
                f"The labelled cases do not look like a random draw: they score unlike the rest on {name}."
                " If they were chosen by score, no certificate holds and the true pass rate is off. Mark"
                " them as picked in a column named label_draw, and label from the random queue."
            )
    return ""


@cache_per_object
def label_caveats(run: Run, scope: str) -> tuple[str, ...]:
    found = label_scope(run, scope)
    if found is None:
        return ()
    known = labelled_cases(run, found)
    doubt = sampling_warning(run, scope)
    caveats = [doubt] if doubt else []
    if found != scope and len(run.metrics) > 1:
        caveats.append(
            f"{scope} has no labels of its own, so the overall labels stand in. An answer may be bad for a"
            " reason that this metric does not look at."
        )
    if borrowed := borrowed_labels(run, scope):
        caveats.append(
            f"{scope} has {counted(len(known.rows) - borrowed, 'label')} of its own, and overall labels stand"
            f" in on {counted(borrowed, 'other case')}."
        )
    given = run.labels_for(found)
    assert given is not None
    caveats += given.caveats
    picked = int(given.not_at_random.sum())
    if spent := int(known.picked.sum()) - picked:
        caveats.append(
            f"The rubric of {listed(shaped_metrics(run))} may have been shaped by {spent:,} of the"
            f" {counted(len(known.rows), 'label')}, as examples or by being in sight while it was revised."
            " They flatter its error rates; certificates and the true pass rate leave them out."
        )
    if picked:
        caveats.append(
            f"Not drawn at random: {picked:,} of the {counted(len(known.rows), 'label')}. Such labels help to"
            " place a threshold but skew the error rates; certificates and the true pass rate leave them out."
        )
    if known.groups is not None and (groups := len(np.unique(known.groups))) < len(known.rows):
        caveats.append(
            f"The {len(known.rows):,} labelled cases fall in {counted(groups, 'group')}."
            " Certificates and likely ranges allow for that."
        )
    return tuple(caveats)
