"""The outcomes of a job, gathered into a run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from evalcore.metrics.base import Assignment
from evalcore.outcome import Outcome
from evalcore.run import Floats, FrameTexts, MetricInfo, MetricScores, Run
from evalcore.scale import DECIMALS
from evalcore.scoring.cases import RECORD_FIELDS
from evalcore.scoring.passes import Pass

SOURCE = "evalcore"


def scored_run(
    cases: Run, metrics: Sequence[Assignment], passes: Sequence[Pass], judges: Mapping[str, str], stopped: str
) -> Run:
    texts = pd.DataFrame(list(cases.records()), columns=list(RECORD_FIELDS), dtype=object)
    columns: dict[str, list[Any]] = {}
    notes = [*cases.notes, *([f"Scoring stopped early. {stopped}"] if stopped else [])]
    scores = {}
    for metric in metrics:
        own = [each for each in passes if each.metric.name == metric.name]
        result = _MetricResult.of(metric, own, len(cases))
        scores[metric.name] = result.scores(judges[metric.name])
        columns |= result.texts()
        notes += result.notes()
    texts = pd.concat([texts, pd.DataFrame(columns, dtype=object)], axis="columns")
    return replace(cases, metrics=scores, texts=FrameTexts(texts), source=SOURCE, notes=tuple(notes))


@dataclass(frozen=True)
class _MetricResult:
    metric: Assignment
    main: Sequence[Pass]  # A pass a repeat: of the graded question or, failing that, of the strict one.
    outcomes: list[Outcome]
    strict: list[Outcome] | None
    methods: Counter[str]
    concessions: list[str]

    @classmethod
    def of(cls, metric: Assignment, passes: Sequence[Pass], size: int) -> "_MetricResult":
        graded, strict = ([each for each in passes if each.strict == kind] for kind in (False, True))
        main = graded or strict
        methods = Counter(got.method for each in main for got in each.outcomes.values() if got.method)
        concessions = sorted(set().union(*(each.concessions for each in passes)))
        answers = _over_repeats(strict, size) if graded and strict else None
        return cls(metric, main, _over_repeats(main, size), answers, methods, concessions)

    def scores(self, judge: str) -> MetricScores:
        metric, only_strict = self.metric, self.main[0].strict
        method = ["mixed"] if len(self.methods) > 1 else list(self.methods)
        info = MetricInfo(
            metric.name,
            threshold=None if metric.threshold is None else float(metric.threshold),
            strict=metric.strict or only_strict,
            flaky=metric.flaky,
            ratio=metric.scorer.ratio,
            recorded_strict=only_strict,
            judge=judge,
            method=", ".join(method + self.concessions),
            definition=metric.scorer.definition,
        )
        scores = _numbers(self.outcomes)
        skipped = np.array([not outcome.applicable for outcome in self.outcomes])
        repeats = None
        if len(self.main) > 1:
            rows = range(len(scores))
            repeats = np.column_stack([_numbers([each.outcomes[row] for row in rows]) for each in self.main])
            repeats[np.isnan(scores)] = np.nan
        strict = None if self.strict is None else _numbers(self.strict)
        return MetricScores(info, scores, skipped if skipped.any() else None, strict, repeats)

    def texts(self) -> dict[str, list[Any]]:
        mixed = len(self.methods) > 1
        columns: dict[str, list[Any]] = {
            "reason": [
                f"{got.reason} [{got.method} score]" if mixed and got.method else got.reason or None
                for got in self.outcomes
            ],
            "error": [got.error or None for got in self.outcomes],
            "claims": [[dict(vars(claim)) for claim in got.claims] or None for got in self.outcomes],
            "strict_reason": [got.error or got.reason or None for got in self.strict or []],
        }
        return {f"{kind}.{self.metric.name}": cells for kind, cells in columns.items() if any(cells)}

    def notes(self) -> list[str]:
        if len(self.methods) < 2:
            return []
        counts = " and ".join(f"{count:,} {method}" for method, count in sorted(self.methods.items()))
        return [
            f"{self.metric.name} mixes scoring methods ({counts}), because only some replies had usable log "
            "probabilities. Each reason names its method. For one method throughout, set top_logprobs to 0."
        ]


def _numbers(outcomes: Sequence[Outcome]) -> Floats:
    return np.array([outcome.score for outcome in outcomes], dtype=float)


def _over_repeats(passes: Sequence[Pass], size: int) -> list[Outcome]:
    if len(passes) == 1:
        return [passes[0].outcomes[row] for row in range(size)]
    return [_mean([each.outcomes[row] for each in passes]) for row in range(size)]


def _mean(repeats: list[Outcome]) -> Outcome:
    """The mean, with the reason of the repeat nearest to it. A case is scored once all of its repeats are."""
    scores = [outcome.score for outcome in repeats if outcome.score is not None]
    if len(scores) < len(repeats):
        return next(outcome for outcome in repeats if outcome.score is None)
    mean = round(fmean(scores), DECIMALS)
    nearest = min(range(len(scores)), key=lambda repeat: abs(scores[repeat] - mean))
    return replace(repeats[nearest], score=mean)
