"""The outcomes of a job, gathered into a run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from evalcore.metrics.base import Assignment
from evalcore.run import MetricInfo, Run
from evalcore.run_builder import RunBuilder
from evalcore.scoring.passes import Pass


def scored_run(
    cases: Run, metrics: Sequence[Assignment], passes: Sequence[Pass], judges: Mapping[str, str], stopped: str
) -> Run:
    builder = RunBuilder.from_cases(cases, source="evalcore")
    if not cases.metrics:  # A scored run's notes are about scores that are now left behind.
        builder.notes += cases.notes
    if stopped:
        builder.notes.append(f"Scoring stopped early. {stopped}")
    for metric in metrics:
        _add_metric(
            builder, metric, [each for each in passes if each.metric.name == metric.name], judges[metric.name]
        )
    return builder.build()


def _add_metric(builder: RunBuilder, metric: Assignment, passes: Sequence[Pass], judge: str) -> None:
    only_strict = all(each.strict for each in passes)
    methods = Counter(
        outcome.method for each in passes for outcome in each.outcomes.values() if outcome.method
    )
    mixed = len(methods) > 1
    concessions = sorted({concession for each in passes for concession in each.concessions})
    builder.add_metric(
        MetricInfo(
            metric.name,
            threshold=None if metric.threshold is None else float(metric.threshold),
            strict=metric.strict or only_strict,
            flaky=metric.flaky,
            ratio=metric.scorer.ratio,
            recorded_strict=only_strict,
            judge=judge,
            method=", ".join([*(["mixed"] if mixed else methods), *concessions]),
            definition=metric.scorer.definition,
        )
    )
    for each in passes:
        for row, outcome in each.outcomes.items():
            if each.strict and not only_strict:
                error = outcome.error and f"No strict answer. {outcome.error}"
                builder.add_strict(row, metric.name, replace(outcome, error=error) if error else outcome)
            elif mixed and outcome.method:
                builder.add_outcome(
                    row, metric.name, replace(outcome, reason=f"{outcome.reason} [{outcome.method}]")
                )
            else:
                builder.add_outcome(row, metric.name, outcome)
    if mixed:
        counts = " and ".join(f"{count:,} {method}" for method, count in sorted(methods.items()))
        builder.notes.append(
            f"{metric.name} mixes scoring methods ({counts}), because only some replies had usable log "
            "probabilities. Each reason names its method. For one method throughout, set top_logprobs to 0."
        )
    if steps := _made_steps(metric, passes[0]):
        builder.notes.append(f"{metric.name} was graded by steps made from its criteria: {steps}")


def _made_steps(metric: Assignment, used: Pass) -> str:
    if "evaluation_steps" in metric.scorer.settings:
        return ""
    steps = used.scorer.settings.get("evaluation_steps", [])
    return " ".join(f"({number}) {step}" for number, step in enumerate(steps, 1))
