"""Whatever could change a verdict without showing in the counts. Every output repeats these sentences."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from evalcore.cache import cache_per_object
from evalcore.policy.verdicts import Verdicts
from evalcore.reading import names_a_fault
from evalcore.run import MetricScores, Run
from evalcore.wording import counted, listed

_NAMESAKE = re.compile(r"(.+?)( #\d+| \(.+\))+")  # As importers name a second metric with one name.
_FEWEST_LABELS = 3  # Of each kind, before their scores are compared.
_CLEAR_GAP = 0.2


def run_warnings(run: Run, metrics: Iterable[str]) -> list[str]:
    """About the run as a whole, and about the scores of these metrics and of their parts."""
    whole = [run.incomplete] if run.incomplete else []
    found = dict.fromkeys(warning for name in metrics for warning in _metric_warnings(run, name))
    return [*whole, *run.warnings, *found]


def policy_warnings(verdicts: Verdicts) -> Iterator[str]:
    """About rules that do not mean on this run what they seem to."""
    for change in verdicts.decision.stale_on(verdicts.run):
        yield f"The policy is stale. {change}"
    for name in verdicts.gating_metrics:
        rule = verdicts.policy.rule(name)
        if rule.effective_threshold == 0:
            yield f"{name} has a threshold of 0, which every score passes: it cannot fail a case."
        if rule.strict and verdicts.run.metrics[name].strict_kind == "estimate":
            yield f"Strict on {name} is an estimate: the top grade stands in for a strict answer."
    counting = verdicts.policy.parts(verdicts.gating_metrics)
    gating = {name.casefold(): name for name in counting}
    for name in verdicts.run.metrics:
        named_after = (found := _NAMESAKE.fullmatch(name)) and gating.get(found[1].casefold())
        if named_after and name not in verdicts.policy.rules and name not in counting:
            yield f"The policy gates on {named_after} but has no rule for {name}, so that one fails no case."


def remarks_on(runs: Sequence[Run], *, notes: bool = True, warnings: bool = True) -> list[str]:
    remarks = (
        (run.name, remark)
        for run in runs
        for remark in [*(run.notes if notes else ()), *(run_warnings(run, run.metrics) if warnings else ())]
    )
    return each_once(remarks, len(runs))


def each_once(
    remarks: Iterable[tuple[str, str]], runs: int, named: Callable[[Sequence[str]], str] = listed
) -> list[str]:
    """From pairs of a run's name and a remark. A remark names its runs unless it is about all of them."""
    about: dict[str, list[str]] = {}
    for name, remark in remarks:
        about.setdefault(remark, []).append(name)
    return [text if len(names) == runs else f"{named(names)}: {text}" for text, names in about.items()]


@cache_per_object
def _metric_warnings(run: Run, name: str) -> tuple[str, ...]:
    metric = run.metrics[name]
    if metric.weights is None:
        return (*_skipped(metric), *_short_of_repeats(metric), *_doubts_about_scale(run, metric))
    warnings = list(_skipped(metric))
    for part in (run.metrics[part] for part, weight in metric.weights.items() if weight):
        warnings += [
            *_skipped_by_part(metric, part),
            *_short_of_repeats(part),
            *_doubts_about_scale(run, part),
        ]
    return tuple(warnings)


def _skipped(metric: MetricScores) -> Iterator[str]:
    """Such gaps do not leave a case unscored, and so are in no count."""
    name = metric.info.name
    cases = len(metric.scores)
    if metric.not_applicable is not None and (skipped := int(metric.not_applicable.sum())):
        yield f"{name} applies to {cases - skipped:,} of {counted(cases, 'case')}, and cannot fail the rest."


def _skipped_by_part(blend: MetricScores, part: MetricScores) -> Iterator[str]:
    if part.not_applicable is None:
        return
    alone = (
        part.not_applicable if blend.not_applicable is None else part.not_applicable & ~blend.not_applicable
    )
    if cases := int(alone.sum()):
        yield (
            f"{part.info.name} does not apply to {counted(cases, 'case')}, which"
            f" {blend.info.name} leaves unscored."
        )


def _short_of_repeats(metric: MetricScores) -> Iterator[str]:
    name = metric.info.name
    cases = len(metric.scores)
    if metric.repeats is not None:
        lacking = np.isnan(metric.repeats).any(axis=1) & ~np.isnan(metric.scores)
        if short := int(lacking.sum()):
            yield (
                f"{name} has an error or no score in some of its {metric.repeats.shape[1]:,} repeats on"
                f" {short:,} of {counted(cases, 'case')}. The mean of the other repeats decides there."
            )


def _doubts_about_scale(run: Run, metric: MetricScores) -> Iterator[str]:
    name = metric.info.name
    scale = metric.info.scale
    if scale.high > 1 and np.fmax.reduce(scale.to_own(metric.every_score), None, initial=np.nan) <= 1 + 1e-6:
        yield f"No score of {name} is above 1, on a scale of {scale}. Check the scale."
    if _runs_against_labels(run, metric):
        yield f"Answers labelled good score worse on {name} than bad ones. Check its direction."
    elif names_a_fault(name) and run.has_open_direction(name) and not scale.lower_is_better:
        yield f"{name} is read as higher is better. If it counts faults, reverse it (--lower-is-better)."


def _runs_against_labels(run: Run, metric: MetricScores) -> bool:
    labels = run.labels_for(metric.info.name)
    if labels is None:
        return False
    scored = ~np.isnan(metric.scores)
    good, bad = (metric.scores[scored & (labels.values == value)] for value in (1, 0))
    return min(len(good), len(bad)) >= _FEWEST_LABELS and bool(bad.mean() - good.mean() > _CLEAR_GAP)
