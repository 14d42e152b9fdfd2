"""Runs in and out of scoring: a run's records become test cases, and outcomes become a run."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from evalcore.conversation import CONVERSATION
from evalcore.judge.chat_api import NO_LOGPROBS
from evalcore.judge.prices import Usage
from evalcore.metrics.base import MetricConfig
from evalcore.run import CASE_FIELDS, TAG_LIST, TAG_SEPARATOR, MetricInfo, Rows, Run
from evalcore.run_builder import SCORING_STOPPED, RunBuilder
from evalcore.scoring.tasks import ScoringTask
from evalcore.test_case import Case, LLMTestCase, flattened
from evalcore.texts import FrameTexts
from evalcore.wording import counted, dollars

RECORD_FIELDS = (*CASE_FIELDS, "metadata")


def cases_of(run: Run) -> Iterator[LLMTestCase]:
    return _cases(run.records(), _tag_cells(run))


def cases_at(run: Run, rows: Rows) -> list[LLMTestCase]:
    tags = _tag_cells(run)
    return list(_cases(run.texts.page(rows), [tags[row] for row in rows]))


def _tag_cells(run: Run) -> list[Any]:
    return run.tags[TAG_LIST].tolist() if TAG_LIST in run.tags else [None] * len(run)


def _cases(records: Iterable[dict[str, Any]], tags: Sequence[Any]) -> Iterator[LLMTestCase]:
    blank = LLMTestCase(input="")
    for record, cell in zip(records, tags, strict=True):
        fields = {name: record.get(name) for name in RECORD_FIELDS}
        fields["tags"] = cell.split(TAG_SEPARATOR) if isinstance(cell, str) else None
        if isinstance(metadata := fields["metadata"], dict) and CONVERSATION in metadata:  # Not the user's.
            fields["metadata"] = {
                key: value for key, value in metadata.items() if key != CONVERSATION
            } or None
        yield blank.model_copy(update=fields)


def run_of(cases: Sequence[Case], name: str) -> Run:
    """Names serve as ids only if every case has its own."""
    cases = [flattened(case) for case in cases]
    names = [case.name for case in cases]
    named = all(names) and len(set(names)) == len(names)
    texts: dict[str, Any] = {field: [getattr(case, field) for case in cases] for field in RECORD_FIELDS}
    tags = [TAG_SEPARATOR.join(case.tags) if case.tags else None for case in cases]
    return Run(
        name=name,
        ids=pd.Series(names if named else [str(row) for row in range(1, len(cases) + 1)], dtype="str"),
        texts=FrameTexts(pd.DataFrame(texts, dtype=object)),
        tags=pd.DataFrame({TAG_LIST: tags} if any(tags) else {}, dtype="str").astype("category"),
        real_ids=named,
    )


def fields_in(run: Run) -> set[str]:
    """The fields that its first cases have."""
    return {name for record in run.texts.page(range(min(len(run), 20))) for name in record}


def scored_run(
    cases: Run,
    metrics: Sequence[MetricConfig],
    tasks: Sequence[ScoringTask],
    judges: Mapping[str, str],
    stopped: str,
) -> Run:
    builder = RunBuilder.from_cases(cases, source="evalcore")
    if not cases.metrics:  # A scored run's remarks are about scores that are now left behind.
        builder.notes = list(cases.notes)
        builder.warnings = list(cases.warnings)
    if stopped:
        builder.incomplete = f"{builder.incomplete} {SCORING_STOPPED} {stopped}".strip()
    for metric in metrics:
        _add_metric(
            builder, metric, [task for task in tasks if task.metric.name == metric.name], judges[metric.name]
        )
    return builder.build()


def with_cost_note(run: Run, answers: Collection[Usage]) -> Run:
    """What its answers took when they were new, so that the note is the same if they come from the cache."""
    usage = sum(answers, Usage())
    if not (usage.input_tokens or usage.cost):
        return run
    tokens = f"took {usage.input_tokens:,} input and {usage.output_tokens:,} output tokens, and "
    cost = f"cost {dollars(usage.cost)}"
    if usage.unpriced_calls:
        cost = (
            f"{cost} without the {usage.unpriced_calls:,} of unknown price"
            if usage.cost
            else "had no known price"
        )
    note = (
        f"{counted(len(answers), 'judge answer')} in this run {tokens if usage.input_tokens else ''}{cost}."
    )
    return replace(run, notes=(*run.notes, note))


def with_texts_in_memory(run: Run) -> Run:
    """So that deleting it from the workspace takes nothing from a job that is under way."""
    return replace(run, texts=FrameTexts(pd.DataFrame(list(run.records()), dtype=object)))


def _add_metric(builder: RunBuilder, metric: MetricConfig, tasks: Sequence[ScoringTask], judge: str) -> None:
    only_strict = all(task.strict for task in tasks)
    methods = Counter(
        outcome.method for task in tasks for outcome in task.outcomes.values() if outcome.method
    )
    mixed = len(methods) > 1
    # The method "plain" already says that there were no log probabilities.
    fallbacks = sorted({each for task in tasks for each in task.fallbacks} - {NO_LOGPROBS})
    builder.add_metric(
        MetricInfo(
            metric.name,
            metric.scale,
            threshold=None if metric.threshold is None else float(metric.threshold),
            strict=metric.strict or only_strict,
            flaky=metric.flaky,
            ratio=metric.scorer.ratio,
            recorded_strict=only_strict,
            judge=judge,
            method=", ".join([*(["mixed"] if mixed else methods), *fallbacks]),
            definition=metric.scorer.definition,
        )
    )
    for task in tasks:
        for row, outcome in task.outcomes.items():
            if task.strict and not only_strict:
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
        builder.warnings.append(
            f"{metric.name} mixes scoring methods ({counts}), because only some replies had usable log "
            "probabilities. Each reason names its method. For one method throughout, set top_logprobs to 0."
        )
    builder.warnings += [f"{metric.name}: {doubt}" for doubt in metric.scorer.doubts]
    empty = {row: each.found_no for task in tasks for row, each in task.outcomes.items() if each.found_no}
    if empty:
        builder.warnings.append(
            f"{metric.name}: the judge found no {next(iter(empty.values()))} in {len(empty):,} of "
            f"{counted(len(builder.ids), 'case')}, and such a case scores 1."
        )
    if steps := _generated_steps(metric, tasks[0]):
        builder.notes.append(f"{metric.name} was graded by steps made from its criteria: {steps}")


def _generated_steps(metric: MetricConfig, used: ScoringTask) -> str:
    if "evaluation_steps" in metric.scorer.settings:
        return ""
    steps = used.scorer.settings.get("evaluation_steps", [])
    return " ".join(f"({number}) {step}" for number, step in enumerate(steps, 1))
