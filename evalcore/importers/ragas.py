"""Ragas's `result.to_pandas()`: each column of scores beside the case is a metric."""

import re

from evalcore.importers.preview import Preview, RawRun
from evalcore.importers.tables.assemble import read_layout
from evalcore.importers.tables.cells import holds_numbers
from evalcore.importers.tables.layout import NOT_A_SCORE, Layout
from evalcore.importers.tables.roles import (
    ALIASES,
    Role,
    by_key,
    header_key,
    names_ragas_metrics,
    spelled_role,
)
from evalcore.importers.tables.table import Table

_COUNTS_FAULTS = re.compile(r"noise_sensitivity.*|harmfulness|maliciousness")
_OTHER_FIELDS = {"multi_responses", "rubrics", "reference_tool_calls", "reference_topics", "persona_name"}
_OTHER_FIELDS |= {"retrieved_context_ids", "reference_context_ids", "query_style", "query_length"}


def read_ragas(table: Table, preview: Preview) -> list[RawRun] | None:
    keys = by_key(table.frame.columns)
    new = "user_input" in keys and not keys.keys().isdisjoint({"response", "retrieved_contexts", "reference"})
    old = "question" in keys and "contexts" in keys
    by_metrics = not keys.keys().isdisjoint({"user_input", "question"}) and names_ragas_metrics(keys)
    if not (new or old or by_metrics) or "metric" in keys:
        return None
    found = Layout(table, "Ragas")
    aliases = {alias for names in ALIASES.values() for alias in names.split()} | _OTHER_FIELDS
    for header, column in table.frame.items():
        name = str(header)
        if (
            header_key(name) in aliases
            or spelled_role(name)
            or name.startswith("Unnamed: ")
            or name == "index"
        ):
            continue
        numeric = holds_numbers(column) or column.isna().all()
        if names_ragas_metrics([name]) or (numeric and not NOT_A_SCORE.fullmatch(header_key(name))):
            found.roles[name] = Role("score", name)
            if _COUNTS_FAULTS.fullmatch(header_key(name)):
                found.lower_is_better.add(name)
    return read_layout(found, preview)
