"""From a table to its runs, by whole columns."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evalcore import limits
from evalcore.errors import InputError
from evalcore.importers.grades import states_its_direction
from evalcore.importers.preview import ImportQuestion, Preview, RawRun
from evalcore.importers.source import run_name
from evalcore.importers.tables.cases import CaseIndex, asks_about_copies, find_cases
from evalcore.importers.tables.cells import CellReader, as_names, as_text, sample
from evalcore.importers.tables.columns import columns_of
from evalcore.importers.tables.layout import Layout, assign_roles
from evalcore.importers.tables.metric_rows import MetricRows, lowest_by_case, metric_rows
from evalcore.importers.tables.nested import with_cells_opened
from evalcore.importers.tables.roles import (
    METRIC_TEXTS,
    Role,
    header_key,
    names_ragas_metrics,
    parse_role,
    spelled_role,
)
from evalcore.importers.tables.table import Table
from evalcore.importers.tables.texts import TableTexts, as_list, spread
from evalcore.importers.tables.tools import TOOLS
from evalcore.importers.tables.vocabulary import Header
from evalcore.importers.values import as_prose
from evalcore.reading import Reading
from evalcore.run import CASE_FIELDS, OVERALL, TAG_LIST, TAG_SEPARATOR, TEXT_FIELDS, Labels, Run

_AVERAGE = re.compile(r"(.*[._])?(avg|average|mean)([._].*)?")


def read_score_columns(table: Table, preview: Preview) -> list[RawRun] | None:
    """A table with a `score.<metric>` column is in evalcore's own layout, whatever else it resembles."""
    headers = [Header(str(header)) for header in table.frame.columns]
    spelled = [header for header in headers if header_key(header.text).startswith("score.")]
    if not any(Header(header.text[6:]).subject for header in spelled):  # Not `score.value` or `score.reason`.
        return None
    return read_layout(Layout(with_cells_opened(table, texts_too=False), scores_spelled=True), preview)


def read_any_table(table: Table, preview: Preview) -> list[RawRun]:
    layout = Layout(with_cells_opened(table, texts_too=True))
    columns = {header_key(header): column for header, column in columns_of(layout.table).items()}
    for tool in TOOLS:
        if (scores := tool.scores(columns)) is not None:
            roles = {
                columns[key].header.text: Role(kind) for key, kind in tool.roles.items() if key in columns
            }
            layout = replace(
                layout,
                table=tool.prepared(layout.table) if tool.prepared else layout.table,
                source=tool.name,
                roles=roles | {header: Role("score", metric) for header, metric in scores.items()},
                lower_is_better={
                    name for name in scores.values() if tool.faults and tool.faults.fullmatch(name)
                },
                repeats_expected=tool.repeats_expected,
            )
            break
    return read_layout(layout, preview)


def read_layout(layout: Layout, preview: Preview) -> list[RawRun]:
    assign_roles(layout, preview)
    if preview.is_open("columns") or preview.is_open("twins"):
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


def _refuse_other_tables(layout: Layout, preview: Preview) -> None:
    frame = layout.table.frame
    if preview.is_open("mapping"):
        proposed = next(asked.answer.columns for asked in preview.questions if asked.topic == "mapping")
        layout = replace(layout, roles=layout.roles | {h: parse_role(role) for h, role in proposed.items()})
    scores = layout.headers("score")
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
        or (named_otherwise and len(frame.columns) == 2 and names_ragas_metrics(first_column))
    )
    if nameless or {"mean", "std"} <= first_column:
        raise InputError(
            f"it seems to hold averages only: {layout.table.place(0)} has no case id or input. A threshold "
            "applies to each case, so export the scores case by case (in Ragas, result.to_pandas())."
        )


def assemble(layout: Layout, name: str, preview: Preview) -> RawRun:
    cases = find_cases(layout)
    cells = CellReader(preview, layout.table.row_word)
    every = [rows for rows in metric_rows(layout, cases, cells) if preview.wants(rows.name)]
    judged = {rows.name: rows.by_judges() for rows in every}
    judged = {metric: rows for metric, rows in judged.items() if rows.size} or {r.name: r for r in every}
    if not layout.headers("score"):
        asks_about_copies(layout, cases, preview)
    warnings: list[str] = []
    groups = layout.column("group")
    run = Run(
        name=name,
        ids=cases.ids,
        metrics={metric: rows.scores(warnings) for metric, rows in judged.items()},
        texts=_texts(layout, cases, list(judged.values())),
        tags=_tags(layout, cases),
        groups=None if groups is None else spread(as_names(groups), cases.of_row, len(cases.ids)),
        labels=rating_labels(every, judged) | column_labels(layout, cases, cells),
        real_ids=cases.real_ids,
        source=layout.source,
        open_directions=frozenset(metric for metric, rows in judged.items() if rows.is_in_shares),
    )
    return RawRun(
        replace(run, warnings=tuple(warnings)),
        place=lambda metric, case: judged[metric].place(case),
        stated_scales=frozenset(m for m, rows in judged.items() if rows.states_scale),
        stated_thresholds=frozenset(
            m for m, rows in judged.items() if rows.column("threshold") is not None or m in layout.infos
        ),
        lower_is_better=frozenset(layout.lower_is_better),
        names_decide=layout.source != "Table" and not layout.exported,
    )


def _texts(layout: Layout, cases: CaseIndex, metrics: list[MetricRows]) -> TableTexts:
    size = len(cases.ids)
    frame = layout.table.frame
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


def _tags(layout: Layout, cases: CaseIndex) -> pd.DataFrame:
    tags = {}
    for header in layout.headers("tag"):
        name = layout.roles[header].name or header
        column = layout.table.frame[header]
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


_MOST_SOURCES = 5


def column_labels(layout: Layout, cases: CaseIndex, cells: CellReader) -> dict[str, Labels]:
    labels = {}
    for header in layout.headers("label"):
        scope = layout.roles[header].name
        size = len(cases.ids)
        values = cells.verdicts(layout.table.frame[header], header)
        if np.isnan(values).all():
            continue
        if not layout.exported and _marks_bad_answers(header, cells.preview):
            values = 1 - values
        sources, draws = (
            layout.column(kind, scope if (kind, scope) in layout.roles.values() else OVERALL)
            for kind in ("label_source", "label_draw")
        )
        names = [] if sources is None else list(as_names(sources)[~np.isnan(values)].dropna().unique())
        picked = None
        if draws is not None and (is_picked := as_names(draws).str.lower() == "picked").any():
            picked = lowest_by_case(np.where(is_picked, 0.0, 1.0), cases.of_row, size) == 0
        source = ", ".join(names[:_MOST_SOURCES]) + " and others" * (len(names) > _MOST_SOURCES)
        labels[scope] = Labels(lowest_by_case(values, cases.of_row, size), source, picked)
    return labels


def _marks_bad_answers(header: str, preview: Preview) -> bool:
    """Under `is_hallucinated`, yes is a fail."""
    said = preview.options.directions.get(header)
    plain = spelled_role(header) or any(map(states_its_direction, preview.words.get(header, ())))
    if said is None and Header(header).names_a_fault and not plain:
        problem = f"the label {header} is named like a fault, so yes or 1 seems to mark a bad answer."
        preview.ask(ImportQuestion("direction", problem, Reading(lower_is_better={header: True}), header))
    return bool(said)


def rating_labels(every: list[MetricRows], judged: Mapping[str, MetricRows]) -> dict[str, Labels]:
    """A rating under a judge's name labels that metric. The others label the answer, and all must pass."""
    labels: dict[str, Labels] = {}
    for rows in every:
        rated = rows.by_people()
        if rated.size and judged.get(rows.name) is not rows:
            scope = rows.name if rows.name in judged else OVERALL
            values = rated.lowest(rows.cells.verdicts(rated.score_cells, f"the rating {rows.name}"))
            earlier = labels[scope].values if scope in labels else values
            labels[scope] = Labels(np.fmin(earlier, values), f"ratings in {rows.layout.source}")
    return labels
