"""DeepEval's `.deepeval-cache.json`, the only local copy of a run that was uploaded."""

from typing import Any

from pydantic import Field

from evalcore.importers.deepeval import Case, cases_draft
from evalcore.importers.deepeval_metrics import MetricData
from evalcore.importers.documents import Shape, shaped
from evalcore.importers.preview import Draft, Preview
from evalcore.importers.prose import has_keys
from evalcore.importers.source import run_name
from evalcore.importers.tables.texts import parse_cell


class _CachedMetric(Shape):
    metric_data: MetricData


class _Entry(Shape):
    cached_metrics_data: list[_CachedMetric] = Field(default_factory=list)


class _Cache(Shape):
    test_cases_lookup_map: dict[str, _Entry]


def recognises(document: Any) -> bool:
    return has_keys(document, ["test_cases_lookup_map"])


def read(document: dict[str, Any], preview: Preview) -> list[Draft]:
    cases = []
    entries = shaped(_Cache, document, "this DeepEval cache").test_cases_lookup_map
    for number, (key, entry) in enumerate(entries.items(), 1):
        case = shaped(Case, parse_cell(key), f"the key of entry {number}")
        case.metrics_data = [cached.metric_data for cached in entry.cached_metrics_data]
        cases.append(case)
    preview.notes.append(
        "DeepEval's cache can hold cases from several runs, and leaves out the results that were errors."
    )
    return [cases_draft(cases, run_name(preview), preview)]
