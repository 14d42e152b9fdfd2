"""promptfoo's JSON, versions 2 and 3, and its JSON Lines. Each prompt and provider pair is a run."""

import json
from collections import defaultdict
from dataclasses import replace
from typing import Any

from pydantic import Field

from evalcore.errors import InputError
from evalcore.importers.documents import Shape, shaped
from evalcore.importers.preview import Draft, Preview
from evalcore.importers.promptfoo_checks import HUMAN, Assertion, Check, Grading, checks_of
from evalcore.importers.promptfoo_texts import variables_as_input
from evalcore.importers.prose import as_prose, has_keys
from evalcore.importers.tables.cases import repeated_id_question
from evalcore.importers.tags import tags_from
from evalcore.importers.thresholds import usual_threshold
from evalcore.limits import MAX_RUNS, check_count
from evalcore.outcome import Outcome
from evalcore.run import DEFAULT_THRESHOLD, MetricInfo
from evalcore.run_builder import RunBuilder, numbered
from evalcore.wording import counted, shortened

_RUN_ERROR = 2


class _Prompt(Shape):
    raw: str = ""
    label: str = ""
    display: str = ""


class _Response(Shape):
    output: Any = None


class _Test(Shape):
    description: str = ""
    threshold: float | None = None
    assertions: list[Assertion] = Field(default_factory=list, alias="assert")
    options: dict[str, Any] = Field(default_factory=dict)
    metadata: dict[str, Any] = Field(default_factory=dict)


class _Row(Shape):
    test_idx: int | None = None
    prompt_idx: int | None = None
    provider: Any = None
    prompt: _Prompt = Field(default_factory=_Prompt)
    vars: dict[str, Any] = Field(default_factory=dict)
    response: _Response = Field(default_factory=_Response)
    test_case: _Test = Field(default_factory=_Test)
    grading_result: Grading | None = None
    named_scores: dict[str, float | None] = Field(default_factory=dict)
    success: bool = False
    error: Any = None
    failure_reason: int | None = None


class _Summary(Shape):
    results: list[_Row]


def _rows_in(document: Any) -> Any:
    while has_keys(document, ["results"]):
        document = document["results"]
    return document


def recognises(document: Any) -> bool:
    rows = _rows_in(document)
    first = rows[0] if isinstance(rows, list) and rows else rows
    return has_keys(document, ["evalId"]) or (
        has_keys(first, ("gradingResult", "namedScores", "testIdx")) and has_keys(first, ["success"])
    )


def read(document: Any, preview: Preview) -> list[Draft]:
    found = _rows_in(document)
    rows = shaped(
        _Summary, {"results": [found] if has_keys(found, ["success"]) else found}, "this promptfoo file"
    ).results
    if not rows:
        raise InputError("it holds no cases.")
    runs: dict[tuple[Any, ...], list[tuple[int, _Row]]] = defaultdict(list)
    for number, row in enumerate(rows, 1):
        runs[
            row.prompt_idx, _provider(row.provider), "" if row.prompt_idx is not None else _label(row)
        ].append((number, row))
    check_count(len(runs), MAX_RUNS, "runs")
    ordered = [
        sorted(runs[key], key=lambda pair: pair[1].test_idx or 0)
        for key in sorted(runs, key=lambda key: key[0] or 0)
    ]
    names = (
        " · ".join(filter(None, [shortened(_label(run[0][1]), 80), _provider(run[0][1].provider)]))
        for run in ordered
    )
    return [_draft(name or "run", run, preview) for name, run in zip(numbered(names), ordered, strict=True)]


def _label(row: _Row) -> str:
    return row.prompt.label or row.prompt.display


def _provider(given: Any) -> str:
    """Only its name: a provider's settings can hold a key."""
    if isinstance(given, dict):
        return _provider(given.get("label") or given.get("id") or given.get("text"))
    return given if isinstance(given, str) else ""


def _draft(name: str, numbered_rows: list[tuple[int, _Row]], preview: Preview) -> Draft:
    builder = RunBuilder(name, source="promptfoo", absent_applies=False)
    rows = [row for _, row in numbered_rows]
    cases = _add_cases(numbered_rows, builder, preview)
    checks = [_checks(row) for row in rows]
    deciding = {check.name for found in checks for check in found if check.decides}
    by_metric: dict[str, list[tuple[Check, _Row]]] = defaultdict(list)
    for case, row, found in zip(cases, rows, checks, strict=True):
        for rating in (check for check in found if check.assertion.type == HUMAN):
            builder.add_label(case, bool(rating.recorded), source="ratings in promptfoo")
        found = [check for check in found if check.assertion.type != HUMAN]
        names = (c.name if c.decides or c.name not in deciding else f"{c.name} (part)" for c in found)
        for metric, check in zip(numbered(names), found, strict=True):
            by_metric[metric].append((check, row))
            builder.add_outcome(case, metric, check.outcome, recorded=check.recorded)
    stated = set()
    for metric, results in by_metric.items():
        if _is_a_measurement(metric, [check for check, _ in results], preview):
            builder.notes.append(
                f"{metric} decides nothing and is not from 0 to 1, so it is left out; --scale brings it in."
            )
            continue
        threshold = usual_threshold([check.threshold for check, _ in results], metric, builder.notes)
        stated |= set() if threshold is None else {metric}
        builder.add_metric(_info(metric, DEFAULT_THRESHOLD if threshold is None else threshold, results))
    return Draft(
        builder.build(),
        place=lambda _, case: f"result {numbered_rows[cases.index(case)][0]}",
        stated_scales=frozenset(by_metric),
        stated_thresholds=frozenset(stated),
        reported_passes=sum(row.success for row in rows) if len(rows) == len(builder.ids) else None,
    )


def _add_cases(numbered_rows: list[tuple[int, _Row]], builder: RunBuilder, preview: Preview) -> list[int]:
    """Each row's case. promptfoo counts each repeat of a test, so they stay apart, in one group."""
    rows = [row for _, row in numbered_rows]
    numbers: dict[int | None, int] = {}
    for number, row in numbered_rows:
        first = numbers.setdefault(row.test_idx, number)
        if first != number and row.test_idx is not None and not preview.options.merge_repeats:
            preview.ask(
                repeated_id_question(str(row.test_idx), f"result {first}", f"result {number}", in_table=False)
            )
    firsts: dict[str, int] = {}
    tests = (json.dumps([row.vars, row.test_case.description, str(row.test_case.assertions)]) for row in rows)
    originals = [firsts.setdefault(test, position) for position, test in enumerate(tests)]
    kept = list(firsts.values()) if preview.options.merge_repeats else list(range(len(rows)))
    grouped = len(kept) > len(firsts)
    if grouped:
        builder.notes.append(
            f"{counted(len(rows), 'result')} come from {counted(len(firsts), 'test')}. Each counts, as in "
            "promptfoo; --merge-repeats averages them."
        )
    descriptions = [rows[at].test_case.description for at in kept]
    builder.real_ids = all(descriptions) and len(set(descriptions)) == len(kept)
    tags = tags_from([rows[at].test_case.metadata for at in kept])
    cases = {
        at: builder.add_case(
            description if builder.real_ids else str(len(builder.ids) + 1),
            _texts(rows[at]),
            tags=cells,
            group=f"test {originals[at] + 1}" if grouped else None,
        )
        for at, description, cells in zip(kept, descriptions, tags, strict=True)
    }
    return [cases.get(position, cases[first]) for position, first in enumerate(originals)]


def _texts(row: _Row) -> dict[str, Any]:
    context = row.vars.get("context")
    about = {"description": row.test_case.description, "prompt": row.prompt.raw}
    return {
        "input": variables_as_input(row.vars) if row.vars else row.test_case.description or row.prompt.raw,
        "actual_output": None if row.response.output is None else as_prose(row.response.output),
        "context": [as_prose(item) for item in (context if isinstance(context, list) else [context])]
        if context
        else None,
        "metadata": row.test_case.metadata | {key: text for key, text in about.items() if text},
    }


def _checks(row: _Row) -> list[Check]:
    # `error` is also filled for an assertion that merely failed.
    if row.failure_reason == _RUN_ERROR or row.grading_result is None:
        failure = Outcome(error=as_prose(row.error) or "promptfoo recorded no result.")
        return [
            Check(one.metric or one.type, failure, one, None, one.weight != 0)
            for one in row.test_case.assertions
        ]
    checks = checks_of(row.grading_result, row.test_case.threshold)
    named = {check.name for check in checks}
    extra = {name: score for name, score in row.named_scores.items() if name not in named}
    return checks + [Check(name, Outcome(score), Assertion(), decides=False) for name, score in extra.items()]


def _is_a_measurement(metric: str, checks: list[Check], preview: Preview) -> bool:
    """Such as a latency or a word count that was only recorded."""
    if checks[0].decides or metric in preview.options.scales or not preview.wants(metric):
        return False
    return any(not 0 <= (check.outcome.score or 0) <= 1 for check in checks)


def _info(metric: str, threshold: float, results: list[tuple[Check, _Row]]) -> MetricInfo:
    first = results[0][0]
    info = MetricInfo(metric, threshold=threshold if first.decides else None)
    judged = [(check.assertion, row) for check, row in results if check.judged]
    if not judged:
        return info
    judges = {
        _provider(assertion.provider or row.test_case.options.get("provider")) for assertion, row in judged
    }
    rubrics = {as_prose(assertion.value) for assertion, _ in judged}
    definition = {"type": judged[0][0].type} | ({"rubric": rubrics.pop()} if len(rubrics) == 1 else {})
    return replace(info, judge=", ".join(sorted(judges - {""})), definition=definition)
