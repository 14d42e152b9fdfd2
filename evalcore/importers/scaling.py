"""From a file's own numbers to scores from 0 to 1. A scale is never guessed, and a score never clamped."""

import shlex
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from evalcore.importers.preview import ImportOptions, ImportQuestion, Preview, RawRun
from evalcore.run import DEFAULT_THRESHOLD, Floats, MetricScores, Run
from evalcore.run_builder import mean_of_repeats
from evalcore.scale import Scale
from evalcore.wording import counted

COMMON_SCALES = (Scale(1, 5), Scale(0, 5), Scale(-1, 1), Scale(1, 10), Scale(0, 10), Scale(0, 100))


def on_unit_scale(raw: RawRun, preview: Preview) -> Run:
    notes = list(raw.run.notes)
    warnings = list(raw.run.warnings)
    metrics = {}
    for name, metric in raw.run.metrics.items():
        if preview.wants(name):
            scale = _chosen_scale(metric, raw, preview.options)
            if scale.lower_is_better and name in raw.lower_is_better:
                notes.append(f"{name} counts faults in this file, so it is reversed: here 1 is best.")
            converted = metric.rescaled(scale, with_threshold=name in raw.stated_thresholds)
            metrics[name] = _inside_scale(converted, raw, preview, warnings)
    directed = set(preview.options.lower_is_better)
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


def _chosen_scale(metric: MetricScores, raw: RawRun, options: ImportOptions) -> Scale:
    name = metric.info.name
    own = metric.info.scale
    candidates = [options.scales.get(name)]
    if name not in raw.stated_scales or metric.outside_scale.any():
        candidates += [options.common_scale, _by_name(options.default_scales, name)]
    scales = [*filter(None, candidates), own]
    known = name in raw.lower_is_better or any(scale.lower_is_better for scale in scales)
    return replace(scales[0], lower_is_better=options.lower_is_better.get(name, known))


def _inside_scale(metric: MetricScores, raw: RawRun, preview: Preview, warnings: list[str]) -> MetricScores:
    info = metric.info
    scores = metric.every_score
    outside = metric.outside_scale
    if outside.any():
        row, repeat = np.argwhere(outside)[0]
        problem = (
            f"{raw.place(info.name, int(row))} has {info.scale.to_own(scores[row, repeat]):.10g} for "
            f"{info.name}, outside its scale of {info.scale} ({counted(int(outside.sum()), 'such score')})."
        )
        if preview.options.unscore_outside:
            warnings.append(f"Left unscored: {problem}")
        else:
            preview.ask(_scale_question(problem, info.name, info.scale.to_own(scores)))
    if info.threshold is not None and not 0 <= info.threshold <= 1:
        if not outside.any():
            own = info.scale.to_own(info.threshold)
            warnings.append(f"The file's threshold for {info.name}, {own:g}, is off its scale; 0.5 is used.")
        info = replace(info, threshold=DEFAULT_THRESHOLD)
    if not ((scores < 0) | (scores > 1)).any():
        return replace(metric, info=info)
    scores = np.where(outside, np.nan, scores.clip(0, 1))
    repeats = None if metric.repeats is None else scores
    return replace(metric, info=info, scores=mean_of_repeats(scores), repeats=repeats)


def _scale_question(problem: str, metric: str, own: Floats) -> ImportQuestion:
    low = np.nanmin(own)
    high = np.nanmax(own)
    likely = next((scale for scale in COMMON_SCALES if scale.low <= low and high <= scale.high), None)
    example = likely or COMMON_SCALES[0]
    flag = shlex.quote(f"{metric}={example.low:g}:{example.high:g}")
    return ImportQuestion(
        "scale",
        f"{problem} Its scores run from {low:.10g} to {high:.10g}.",
        f"State the scale, as in --scale {flag} (with no name, for every metric), "
        "or leave such scores unscored with --unscore-outside.",
        metric,
        likely,
    )
