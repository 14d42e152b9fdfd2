"""evalcore's own exports: a table of cases, with settings that hold what a table cannot."""

from dataclasses import replace
from typing import Any

import pandas as pd
from pydantic import BaseModel

from evalcore.errors import InputError
from evalcore.exporters.columns import FORMAT, FORMULA_START, SETTINGS_COLUMN, VERSION
from evalcore.importers.documents import parse_json, shaped
from evalcore.importers.preview import Draft, Preview
from evalcore.importers.tables import layout_drafts
from evalcore.importers.tables.cells import as_text
from evalcore.importers.tables.layout import Layout
from evalcore.importers.tables.records import read_records
from evalcore.importers.tables.roles import Role
from evalcore.importers.tables.table import Table
from evalcore.run import MetricInfo


class _Settings(BaseModel):
    name: str
    metrics: list[MetricInfo]
    source: str = ""
    cases: int | None = None
    real_ids: bool = True
    notes: tuple[str, ...] = ()
    growing_labels: list[str] = []
    columns: list[str] = []


def is_header(document: Any) -> bool:
    return isinstance(document, dict) and document.get("format") == FORMAT


def read_results(lines: dict[int, Any], preview: Preview) -> list[Draft]:
    settings = _settings(lines.pop(min(lines)))
    if settings.cases is not None and len(lines) < settings.cases:
        raise InputError(
            f"it is cut off after line {max(lines, default=1)}: it has {len(lines):,} of its "
            f"{settings.cases:,} cases. Copy it again or, if cases were removed on purpose, "
            'correct "cases" on line 1.'
        )
    if not lines:
        raise InputError("it holds no cases.")
    table = read_records(lines, "line", flatten=False)
    # A line leaves out what its case lacks, so a column that is empty throughout is only in the settings.
    headers = list(dict.fromkeys([*map(str.strip, settings.columns), *table.frame.columns]))
    return _drafts(Table.of(table.frame.reindex(columns=headers), headers, "line"), settings, preview)


def read_exported_table(table: Table, preview: Preview) -> list[Draft]:
    cells = as_text(table.frame[SETTINGS_COLUMN]).dropna()
    frame = table.frame.drop(columns=SETTINGS_COLUMN)
    if cells.empty:
        preview.notes.append(f"The {SETTINGS_COLUMN} cell is gone, and with it strict mode and the judges.")
        return layout_drafts(Layout(replace(table, frame=frame), roles=_verdict_roles(frame)), preview)
    written = parse_json(cells.iloc[0], first_line=int(cells.index[0]))
    settings = _settings(written)
    if written.get("quoted_formulas"):
        for header, column in frame.items():
            if column.dtype == "str" and column.str.startswith("'").any():
                frame[header] = column.str.replace(f"^'({FORMULA_START})", r"\1", regex=True)
    return _drafts(replace(table, frame=frame), settings, preview)


def _settings(written: Any) -> _Settings:
    version = written.get("version") if isinstance(written, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise InputError(f"a newer evalcore wrote it (format {version}). Upgrade evalcore.")
    return shaped(_Settings, written, "its settings")


def _verdict_roles(frame: pd.DataFrame) -> dict[str, Role]:
    """Verdicts are arithmetic, and are worked out again."""
    return {header: Role("ignore") for header in frame.columns if header.partition(".")[0] == "verdict"}


def _drafts(table: Table, settings: _Settings, preview: Preview) -> list[Draft]:
    infos = {info.name: info for info in settings.metrics}
    layout = Layout(table, settings.source, _verdict_roles(table.frame), infos, exported=True)
    drafts = []
    for draft in layout_drafts(layout, preview):
        run = draft.run
        labels = {
            scope: replace(given, growing=scope in settings.growing_labels)
            for scope, given in run.labels.items()
        }
        run = replace(
            run,
            name=run.name if layout.headers("run") else settings.name,
            real_ids=run.real_ids and settings.real_ids,
            labels=labels,
            notes=(*settings.notes, *run.notes),
        )
        drafts.append(replace(draft, run=run))
    return drafts
