"""DeepEval's test runs, from 3.x on."""

import re
from collections import Counter, defaultdict
from typing import Any

from pydantic import Field

from evalcore.errors import InputError
from evalcore.importers.deepeval_metrics import MetricData, metric_info, outcome_of, reversed_metrics
from evalcore.importers.documents import Shape, shaped
from evalcore.importers.preview import Draft, Preview
from evalcore.importers.prose import as_prose, has_keys
from evalcore.importers.source import run_name
from evalcore.importers.tables.cases import repeated_id_question
from evalcore.importers.tags import tags_from
from evalcore.run import TAG_LIST
from evalcore.run_builder import RunBuilder, numbered
from evalcore.wording import counted

_POSITION = re.compile(r"(conversational_)?test_case_\d+")
_SPAN_LISTS = ("baseSpans", "agentSpans", "llmSpans", "retrieverSpans", "toolSpans")


class _Span(Shape):
    name: str = ""
    metrics_data: list[MetricData] = Field(default_factory=list)


class Case(Shape):
    name: str = ""
    input: Any = None
    actual_output: Any = None
    expected_output: Any = None
    context: list[Any] | None = None
    retrieval_context: list[Any] | None = None
    turns: list[dict[str, Any]] = Field(default_factory=list)
    scenario: str | None = None
    expected_outcome: str | None = None
    tags: list[str] = Field(default_factory=list)
    metadata: dict[str, Any] = Field(default_factory=dict)
    additional_metadata: dict[str, Any] = Field(default_factory=dict)
    success: bool | None = None
    metrics_data: list[MetricData] = Field(default_factory=list)
    trace: dict[str, Any] = Field(default_factory=dict)


class _TestRun(Shape):
    test_cases: list[Case] = Field(default_factory=list)
    conversational_test_cases: list[Case] = Field(default_factory=list)
    identifier: str = ""


def recognises(document: Any) -> bool:
    return has_keys(document, ("testRunData", "testRunLink", "testCases", "conversationalTestCases"))


def read(document: dict[str, Any], preview: Preview, name: str | None = None) -> list[Draft]:
    if "testRunLink" in document and not document.get("testRunData"):
        raise InputError(
            "DeepEval uploaded this run and kept only a link. The scores are in .deepeval-cache.json in "
            "the same folder; or set DEEPEVAL_RESULTS_FOLDER, and DeepEval saves each run there."
        )
    run = shaped(_TestRun, document.get("testRunData", document), "this DeepEval run")
    name = name or run_name(preview)
    if name.startswith("latest_") and run.identifier:
        name = run.identifier
    return [cases_draft(run.test_cases + run.conversational_test_cases, name, preview)]


def cases_draft(cases: list[Case], name: str, preview: Preview) -> Draft:
    builder = RunBuilder(name, source="DeepEval", absent_applies=False)
    rows = _add_cases(cases, builder, preview)
    results = [_results(case) for case in cases]
    graded = {data.name for found in results for data in found if not data.strict_mode}
    by_metric: dict[str, list[MetricData]] = defaultdict(list)
    for row, found in zip(rows, results, strict=True):
        names = (f"{d.name} (strict)" if d.strict_mode and d.name in graded else d.name for d in found)
        for metric, data in zip(numbered(names), found, strict=True):
            by_metric[metric].append(data)
            builder.add_outcome(row, metric, outcome_of(data), recorded=data.success)
    lower_is_better = reversed_metrics(by_metric, preview)
    for metric, data_list in by_metric.items():
        builder.add_metric(metric_info(metric, data_list, metric in lower_is_better, builder.notes))
    verdicts = [case.success for case in cases]
    return Draft(
        builder.build(),
        place=lambda _, row: f"case {rows.index(row) + 1} ({builder.ids[row]})",
        stated_scales=frozenset(by_metric),
        stated_thresholds=frozenset(m for m, info in builder.infos.items() if not info.strict),
        lower_is_better=lower_is_better,
        reported_passes=None if None in verdicts else verdicts.count(True),
    )


def _add_cases(cases: list[Case], builder: RunBuilder, preview: Preview) -> list[int]:
    """Each case's row. A name is not an id in DeepEval: only the same name on the same input is a repeat."""
    texts = [_texts(case) for case in cases]
    names = [case.name or f"test_case_{position}" for position, case in enumerate(cases)]
    firsts: dict[tuple[str, str], int] = {}
    originals = []
    for position, name in enumerate(names):
        first = firsts.setdefault((name, texts[position]["input"]), position)
        originals.append(first)
        if first != position and not preview.options.merge_repeats:
            preview.ask(
                repeated_id_question(name, f"case {first + 1}", f"case {position + 1}", in_table=False)
            )
    kept = list(firsts.values())
    shared = [name for name, uses in Counter(names[at] for at in kept).items() if uses > 1]
    if shared:
        builder.notes.append(
            f"Different cases share {counted(len(shared), 'name')}, first {shared[0]!r}; they are numbered."
        )
    builder.real_ids = not shared and not any(map(_POSITION.fullmatch, names))
    tags = tags_from([texts[at]["metadata"] for at in kept])
    rows = {
        at: builder.add_case(case_id, texts[at], tags={**cells, TAG_LIST: cases[at].tags})
        for at, case_id, cells in zip(kept, numbered(names[at] for at in kept), tags, strict=True)
    }
    return [rows[first] for first in originals]


def _texts(case: Case) -> dict[str, Any]:
    metadata = (
        case.additional_metadata | case.metadata | ({"scenario": case.scenario} if case.scenario else {})
    )
    asked, answered = case.input, case.actual_output
    if case.turns:
        answers = case.turns[-1].get("role") == "assistant" and len(case.turns) > 1
        asked, answered = (case.turns[:-1], case.turns[-1].get("content")) if answers else (case.turns, None)
    expected = case.expected_outcome if case.expected_output is None else case.expected_output
    return {
        "input": as_prose(asked),
        "actual_output": None if answered is None else as_prose(answered),
        "expected_output": None if expected is None else as_prose(expected),
        "context": case.context and [as_prose(item) for item in case.context],
        "retrieval_context": case.retrieval_context and [as_prose(item) for item in case.retrieval_context],
        "metadata": metadata,
    }


def _results(case: Case) -> list[MetricData]:
    """The case's own metrics, and those on the components of its trace."""
    results = list(case.metrics_data)
    for key in _SPAN_LISTS:
        spans = case.trace.get(key)
        for given in spans if isinstance(spans, list) else ():
            span = shaped(_Span, given, f"the trace of {case.name}")
            results += [
                data.model_copy(update={"name": f"{data.name} ({span.name})"}) for data in span.metrics_data
            ]
    return results
