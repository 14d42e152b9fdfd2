"""From a file's own numbers to scores from 0 to 1. A guess is only proposed, and nothing is clamped."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from evalcore.importers.grades import states_its_direction
from evalcore.importers.preview import ImportOptions, ImportQuestion, Preview, RawRun
from evalcore.importers.scale_guesses import UNIT, ScaleGuess, fits, guess_scales, scale_in
from evalcore.reading import Reading, names_a_fault
from evalcore.run import DEFAULT_THRESHOLD, Floats, MetricScores, Run
from evalcore.run_builder import mean_of_repeats
from evalcore.scale import Scale
from evalcore.wording import counted

FileRuns = Sequence[tuple[Preview, RawRun]]


def on_unit_scale(raw: RawRun, preview: Preview) -> Run:
    notes = list(raw.run.notes)
    warnings = list(raw.run.warnings)
    metrics = {}
    for name, metric in raw.run.metrics.items():
        if preview.wants(name):
            converted = _converted(metric, raw, preview.options)
            if converted.info.scale.lower_is_better and name in raw.lower_is_better:
                notes.append(f"{name} counts faults in this file, so it is reversed: here 1 is best.")
            if preview.options.unscore_outside and (problem := _outside(converted, raw)):
                warnings.append(f"Left unscored: {problem}")
            metrics[name] = _inside_scale(converted, warnings)
    directed = set(preview.options.directions)
    # An export states how its scores were converted so far, and also which scales a policy may still give.
    settled = (raw.stated_scales - raw.run.open_scales) | directed
    return replace(
        raw.run,
        metrics=metrics,
        notes=tuple(notes),
        warnings=tuple(warnings),
        open_scales=frozenset(metrics) - settled,
        open_directions=raw.run.open_directions.intersection(metrics) - directed,
    )


def _by_name(scales: Mapping[str, Scale], metric: str) -> Scale | None:
    alike = (scale for name, scale in scales.items() if name.casefold() == metric.casefold())
    return scales.get(metric) or next(alike, None)


def _own_numbers(metric: MetricScores) -> Floats:
    return metric.info.scale.to_own(metric.every_score).ravel()


def _given_scales(metric: MetricScores, raw: RawRun, options: ImportOptions) -> list[Scale]:
    """Those of the flags, the policy and the header, with the one that counts first."""
    name = metric.info.name
    scales = [options.scales.get(name)]
    if name not in raw.stated_scales or metric.outside_scale.any():
        scales += [options.common_scale, _by_name(options.remembered.scales, name)]
        if stated := scale_in(name):
            numbers = _own_numbers(metric)
            numbers = numbers[~np.isnan(numbers)]
            # Fractions under a header that says 0 to 100 were converted already.
            scales += [None if fits(numbers, UNIT) and (numbers % 1).any() else stated]
    return list(filter(None, scales))


def _converted(metric: MetricScores, raw: RawRun, options: ImportOptions) -> MetricScores:
    name = metric.info.name
    scales = [*_given_scales(metric, raw, options), metric.info.scale]
    known = name in raw.lower_is_better or any(scale.lower_is_better for scale in scales)
    scale = replace(scales[0], lower_is_better=options.lower_is_better.get(name, known))
    return metric.rescaled(scale, with_threshold=name in raw.stated_thresholds)


def _outside(metric: MetricScores, raw: RawRun) -> str:
    """A sentence on the first score that lies outside the scale; empty if there is none."""
    outside = metric.outside_scale
    if not outside.any():
        return ""
    info = metric.info
    row, repeat = np.argwhere(outside)[0]
    return (
        f"{raw.place(info.name, int(row))} has {info.scale.to_own(metric.every_score[row, repeat]):.10g} for "
        f"{info.name}, outside its scale of {info.scale} ({counted(int(outside.sum()), 'such score')})."
    )


def _inside_scale(metric: MetricScores, warnings: list[str]) -> MetricScores:
    info = metric.info
    scores = metric.every_score
    outside = metric.outside_scale
    if info.threshold is not None and not 0 <= info.threshold <= 1:
        own = info.scale.to_own(info.threshold)
        warnings.append(f"The file's threshold for {info.name}, {own:g}, is off its scale; 0.5 is used.")
        info = replace(info, threshold=DEFAULT_THRESHOLD)
    if not ((scores < 0) | (scores > 1)).any():
        return replace(metric, info=info)
    scores = np.where(outside, np.nan, scores.clip(0, 1))
    repeats = None if metric.repeats is None else scores
    return replace(metric, info=info, scores=mean_of_repeats(scores), repeats=repeats)


def ask_about_scales(runs: FileRuns, asking: bool) -> None:
    """For all runs together, so that they stay comparable.

    Scores that fit their scale raise no question of their own. If the user is `asking` to confirm
    something in any case, the proposal covers those too.
    """
    outside = {}
    for preview, raw in [] if runs and runs[0][0].options.unscore_outside else reversed(runs):
        for name, metric in raw.run.metrics.items():
            if preview.wants(name) and (problem := _outside(_converted(metric, raw, preview.options), raw)):
                outside[name] = (preview, problem)
    asking = asking or bool(outside)
    guesses = _guesses(runs) if asking else {}
    for preview, raw in runs:
        options = preview.options
        for name, metric in raw.run.metrics.items():
            if not preview.wants(name) or preview.is_open("scale", name):
                continue
            given = name in options.scales or options.common_scale or scale_in(name)
            if name in outside and outside[name][0] is preview:
                guess = guesses[name]
                scales = {} if given else {name: guess.scale}
                answer = Reading(scales=scales, unscore_outside=bool(given) or guess.has_typos)
                preview.ask(ImportQuestion("scale", outside[name][1], answer, name))
            elif asking and _is_unsettled(metric, raw, options) and guesses[name].scale != UNIT:
                problem = f"the scale of {name} is taken from the metrics beside it."
                preview.ask(
                    ImportQuestion("siblings", problem, Reading(scales={name: guesses[name].scale}), name)
                )
        for name, metric in raw.run.metrics.items():
            if (asking or raw.names_decide) and _seems_reversed(metric, raw, preview):
                problem = f"the name {name} suggests a fault, of which less is better."
                preview.ask(ImportQuestion("direction", problem, Reading(lower_is_better={name: True}), name))


def _is_unsettled(metric: MetricScores, raw: RawRun, options: ImportOptions) -> bool:
    name = metric.info.name
    given = name in raw.stated_scales or name in options.policy_metrics or _given_scales(metric, raw, options)
    return not given


def _guesses(runs: FileRuns) -> dict[str, ScaleGuess]:
    numbers: dict[str, list[Floats]] = defaultdict(list)
    in_words: set[str] = set()
    for preview, raw in runs:
        for name, metric in raw.run.metrics.items():
            if preview.wants(name):
                numbers[name].append(_own_numbers(metric))
        in_words |= raw.stated_scales | {name for name, met in preview.words.items() if _has_worth(met)}
    return guess_scales({name: np.concatenate(parts) for name, parts in numbers.items()}, in_words)


def _has_worth(words: Mapping[str, float]) -> bool:
    return not np.isnan(list(words.values())).all()


def _seems_reversed(metric: MetricScores, raw: RawRun, preview: Preview) -> bool:
    name = metric.info.name
    options = preview.options
    said = {*options.directions, *options.policy_metrics}
    is_open = name not in raw.stated_scales or name in raw.run.open_directions
    return (
        names_a_fault(name)
        and is_open
        and preview.wants(name)
        and name not in said
        and not _converted(metric, raw, options).info.scale.lower_is_better
        and not any(map(states_its_direction, preview.words.get(name, ())))
    )
