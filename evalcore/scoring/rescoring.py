"""Going back to a scored run: its metrics as a suite, and the strict answers that it lacks."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from evalcore.errors import InputError
from evalcore.metrics.base import MetricConfig
from evalcore.run import TAG_LIST, Bools, Floats, MetricInfo, MetricScores, Run
from evalcore.run_builder import SCORING_STOPPED
from evalcore.scoring.runs import fields_in
from evalcore.scoring.suite import SCORE_ONLY, metric_from
from evalcore.texts import FrameTexts

WITH_STRICT = " with strict answers"
STRICT_STOPPED = f"{SCORING_STOPPED} Some strict answers are missing."


def metrics_of(run: Run) -> list[MetricConfig]:
    """Those that its file describes well enough to score again."""
    metrics = []
    for metric in run.metrics.values():
        with suppress(InputError):
            # The questions that it holds, and no other, so that scoring it again costs nothing.
            asked = replace(
                _rebuilt(metric.info),
                ask_graded=not metric.info.recorded_strict,
                skip_on_missing_params=metric.not_applicable is not None,
            )
            lacks_strict = asked.scorer.strict_form() and metric.strict_kind == "estimate"
            metrics.append(replace(asked, ask_strict=False) if lacks_strict else asked)
    return metrics


def revisable(run: Run, name: str) -> MetricConfig | None:
    """The metric, if it is a G-Eval with grades and the run has what it takes to score it again."""
    metric = next((each for each in metrics_of(run) if each.name == name), None)
    if not (metric and metric.scorer.type == "geval" and metric.ask_graded):
        return None
    return metric if set(metric.scorer.reads) <= {*fields_in(run), TAG_LIST} else None


def _rebuilt(info: MetricInfo, **assumed: object) -> MetricConfig:
    settings = {key: value for key, value in info.definition.items() if key != "version"}
    threshold = SCORE_ONLY if info.threshold is None else info.threshold
    rule = {"name": info.name, "threshold": threshold, "strict_mode": info.strict, "flaky": info.flaky}
    return metric_from(assumed | settings | rule)


def lacking_strict(run: Run) -> dict[str, Bools]:
    """By G-Eval metric, the rows whose graded score has no strict answer beside it."""
    lacking = {
        name: _without_strict(metric)
        for name, metric in run.metrics.items()
        if metric.info.definition.get("type") == "geval" and metric.strict_kind != "locked"
    }
    return {name: rows for name, rows in lacking.items() if rows.any()}


def _strict_answers(metric: MetricScores) -> Floats:
    return np.full_like(metric.scores, np.nan) if metric.strict_answers is None else metric.strict_answers


def _without_strict(metric: MetricScores) -> Bools:
    rows: Bools = np.isnan(_strict_answers(metric)) & ~np.isnan(metric.scores)
    return rows


def strict_questions(infos: Sequence[MetricInfo], fields: Sequence[str]) -> list[MetricConfig]:
    """`fields` are shown to the judge where a file does not say which it saw."""
    # The strict question has no rubric, and another tool's file holds its own only as text.
    bare = [replace(info, definition={**info.definition, "rubric": None}) for info in infos]
    return [replace(_rebuilt(info, evaluation_params=fields), ask_graded=False, model=None) for info in bare]


def with_strict_answers(run: Run, asked: Run) -> Run:
    """The run with every graded score as it was, and the strict answers of `asked` where it had none."""
    metrics = dict(run.metrics)
    warnings = [*run.warnings, *asked.warnings]
    texts, said = (pd.DataFrame(list(each.records()), dtype=object) for each in (run, asked))
    for name, new in asked.metrics.items():
        old = metrics[name]
        answers, reasons = (
            (new.scores, "reason") if new.strict_answers is None else (new.strict_answers, "strict_reason")
        )
        gaps = _without_strict(old)
        metrics[name] = replace(old, strict_answers=np.where(gaps, answers, _strict_answers(old)))
        _fill(texts, f"strict_reason.{name}", said.get(f"{reasons}.{name}"), gaps)
        _fill(texts, f"error.{name}", said.get(f"error.{name}"), gaps)
        if new.info.judge != old.info.judge:
            graded_by = old.info.judge or "a judge that the file does not name"
            warnings.append(
                f"{name}: the strict answers are by {new.info.judge}, and the grades by {graded_by}."
            )
    before = run.incomplete.partition(STRICT_STOPPED)[0]
    cause = asked.incomplete.partition(SCORING_STOPPED)[2]
    return replace(
        run,
        name=run.name.removesuffix(WITH_STRICT) + WITH_STRICT,
        incomplete=(f"{before} {STRICT_STOPPED}{cause}" if cause else before).strip(),
        metrics=metrics,
        texts=FrameTexts(texts),
        notes=tuple(dict.fromkeys([*run.notes, *asked.notes])),
        warnings=tuple(dict.fromkeys(warnings)),
    )


def _fill(texts: pd.DataFrame, column: str, cells: "pd.Series[str] | None", rows: Bools) -> None:
    kept = texts[column].to_numpy() if column in texts else np.full(len(texts), None)
    texts[column] = pd.Series(
        np.where(rows, np.full(len(texts), None) if cells is None else cells, kept), dtype=object
    )
