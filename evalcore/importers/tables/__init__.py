"""Tables: one column a metric, or one row a case and metric."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from evalcore import limits
from evalcore.errors import InputError
from evalcore.exporters.columns import SETTINGS_COLUMN
from evalcore.importers.preview import Draft, Preview
from evalcore.importers.source import run_name
from evalcore.importers.tables import deepeval_dataset, langfuse, langsmith, phoenix, promptfoo_csv, ragas
from evalcore.importers.tables.assemble import assemble
from evalcore.importers.tables.cells import as_names, sample
from evalcore.importers.tables.layout import Layout, assign_roles
from evalcore.importers.tables.roles import by_key, header_key, is_known_header, spelled_role
from evalcore.importers.tables.table import Table
from evalcore.run import CASE_FIELDS

_TOOLS = (phoenix, langfuse, langsmith, deepeval_dataset, ragas)
_AVERAGE = re.compile(r"(.*[._])?(avg|average|mean)([._].*)?")


def table_drafts(table: Table, preview: Preview) -> list[Draft]:
    if table.frame.empty:
        known = any(map(is_known_header, table.frame.columns))
        raise InputError(
            "it has a header and no cases." if known else "it is not a results file: it has no table."
        )
    if SETTINGS_COLUMN in by_key(table.frame.columns):
        from evalcore.importers.results import read_exported_table

        return read_exported_table(table, preview)
    if promptfoo_csv.recognises(table):
        return promptfoo_csv.read(table, preview)
    return layout_drafts(_layout(table), preview)


def layout_drafts(layout: Layout, preview: Preview) -> list[Draft]:
    assign_roles(layout, preview)
    if preview.is_open("columns"):
        return []
    _refuse_other_tables(layout, preview)
    column = layout.column("run")
    if column is None:
        return [assemble(layout, run_name(preview), preview)]
    codes, names = pd.factorize(as_names(column).fillna("(blank)"))
    limits.check_count(len(names), limits.MAX_RUNS, "runs")
    return [
        assemble(replace(layout, table=layout.table.rows(np.flatnonzero(codes == code))), name, preview)
        for code, name in enumerate(names)
    ]


def _layout(table: Table) -> Layout:
    if not any(
        (spelled_role(header) or ("",))[0] == "score" and "." in header for header in table.frame.columns
    ):
        for tool in _TOOLS:
            layout: Layout | None = tool.layout(table)
            if layout:
                return layout
    return Layout(table)


def _refuse_other_tables(layout: Layout, preview: Preview) -> None:
    frame, scores = layout.table.frame, layout.headers("score")
    has_texts = any(layout.headers(kind) for kind in CASE_FIELDS)
    if has_texts or layout.exported:
        return
    if not scores and not preview.options.columns and (len(frame.columns) < 2 or len(frame) < 2):
        raise InputError("it is not a results file: it has no cases or scores that evalcore can find.")
    first_column = {cell.lower() for cell in sample(frame.iloc[:10, 0])}
    named_otherwise = preview.is_open("mapping") or (layout.source != "Table" and bool(scores))
    nameless = not layout.headers("id") and (
        bool(layout.headers("metric"))
        or (named_otherwise and (len(frame) == 1 or all(_AVERAGE.fullmatch(header_key(h)) for h in scores)))
        or (named_otherwise and len(frame.columns) == 2 and ragas.names_metrics(first_column))
    )
    if nameless or {"mean", "std"} <= first_column:
        raise InputError(
            f"it seems to hold averages only: {layout.table.place(0)} has no case id or input. A threshold "
            "applies to each case, so export the scores case by case (in Ragas, result.to_pandas())."
        )
