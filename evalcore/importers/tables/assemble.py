"""From a table whose columns have roles to a run, by whole columns."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evalcore import limits
from evalcore.exporters.columns import METRIC_TEXTS
from evalcore.importers.preview import Draft, Preview
from evalcore.importers.prose import as_prose
from evalcore.importers.tables.cases import Cases, asks_about_copies, find_cases
from evalcore.importers.tables.cells import CellReader, as_names, as_text
from evalcore.importers.tables.labels import column_labels, rating_labels
from evalcore.importers.tables.layout import Layout
from evalcore.importers.tables.metric_rows import MetricRows, metric_rows
from evalcore.importers.tables.texts import TableTexts, as_list, spread
from evalcore.run import CASE_FIELDS, TAG_LIST, TAG_SEPARATOR, TEXT_FIELDS, Run


def assemble(layout: Layout, name: str, preview: Preview) -> Draft:
    cases = find_cases(layout)
    cells = CellReader(preview, layout.table.row_word)
    every = [rows for rows in metric_rows(layout, cases, cells) if preview.wants(rows.name)]
    judged = {rows.name: rows.by_judges() for rows in every}
    judged = {metric: rows for metric, rows in judged.items() if rows.size} or {r.name: r for r in every}
    if not layout.headers("score"):
        asks_about_copies(layout, cases, preview)
    notes: list[str] = []
    groups = layout.column("group")
    run = Run(
        name=name,
        ids=cases.ids,
        metrics={metric: rows.scores(notes) for metric, rows in judged.items()},
        texts=_texts(layout, cases, list(judged.values())),
        tags=_tags(layout, cases),
        groups=None if groups is None else spread(as_names(groups), cases.of_row, len(cases.ids)),
        labels=rating_labels(every, judged) | column_labels(layout, cases, cells),
        real_ids=cases.real_ids,
        source=layout.source,
    )
    return Draft(
        replace(run, notes=tuple(notes)),
        place=lambda metric, case: judged[metric].place(case),
        stated_scales=frozenset(m for m, rows in judged.items() if m in layout.infos or rows.in_percent),
        stated_thresholds=frozenset(
            m for m, rows in judged.items() if rows.column("threshold") is not None or m in layout.infos
        ),
        lower_is_better=frozenset(layout.lower_is_better),
    )


def _texts(layout: Layout, cases: Cases, metrics: list[MetricRows]) -> TableTexts:
    size, frame = len(cases.ids), layout.table.frame
    metadata = {f"metadata.{header}": header for header in layout.headers("metadata")}
    by_case = {key: layout.column(key) for key in CASE_FIELDS} | {k: frame[h] for k, h in metadata.items()}
    columns = {
        key: spread(_prose(column) if key in TEXT_FIELDS else as_text(column), cases.of_row, size)
        for key, column in by_case.items()
        if column is not None
    }
    for rows in metrics:
        for kind in METRIC_TEXTS:
            if (column := rows.column(kind)) is not None:
                columns[f"{kind}.{rows.name}"] = spread(as_text(column), rows.cases, size)
    present = {key: column for key, column in columns.items() if column.notna().any()}
    return TableTexts(pd.DataFrame(present), metadata, layout.piped_lists)


def _prose(column: "pd.Series[Any]") -> "pd.Series[str]":
    if column.dtype != object:
        return as_text(column)
    return as_text(column.map(lambda cell: as_prose(cell) if isinstance(cell, list) else cell))


def _tags(layout: Layout, cases: Cases) -> pd.DataFrame:
    tags = {}
    for header in layout.headers("tag"):
        name, column = layout.roles[header].name or header, layout.table.frame[header]
        values = spread(
            as_text(column) if layout.exported else as_names(column), cases.of_row, len(cases.ids)
        )
        if name == TAG_LIST and not layout.exported:
            values = as_names(values.map({cell: _tag_list(cell) for cell in values.dropna().unique()}))
        if values.notna().any():
            tags[name] = values.astype("category")
    limits.check_count(len(tags) * len(cases.ids), limits.MAX_CELLS, "cells")
    return pd.DataFrame(tags, index=np.arange(len(cases.ids)) if tags else None).reset_index(drop=True)


def _tag_list(cell: str) -> str:
    items = as_list(cell)
    if items == [cell]:
        items = cell.split(next((mark for mark in (TAG_SEPARATOR, ";") if mark in cell), ","))
    return TAG_SEPARATOR.join(filter(None, map(str.strip, items)))
