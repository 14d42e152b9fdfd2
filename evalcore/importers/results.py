"""evalcore's own exports: a table of cases, with settings that hold what a table cannot."""

from dataclasses import replace
from itertools import islice
from typing import Any

import pandas as pd
from pydantic import BaseModel

from evalcore.errors import InputError
from evalcore.importers.documents import JsonDocument, JsonLines, parse_json, shaped
from evalcore.importers.preview import Preview, RawRun
from evalcore.importers.tables.assemble import read_layout
from evalcore.importers.tables.cells import as_text
from evalcore.importers.tables.layout import Layout
from evalcore.importers.tables.records import read_records
from evalcore.importers.tables.roles import (
    FORMAT,
    FORMULA_START,
    SETTINGS_COLUMN,
    VERSION,
    Role,
    by_key,
    header_key,
    spelled_role,
)
from evalcore.importers.tables.table import Table, check_size
from evalcore.run import MetricInfo


class _ExportSettings(BaseModel):
    name: str
    metrics: list[MetricInfo]
    source: str = ""
    cases: int | None = None
    real_ids: bool = True
    notes: tuple[str, ...] = ()
    growing_labels: list[str] = []
    columns: list[str] = []


def read_exported_lines(lines: JsonLines, preview: Preview) -> list[RawRun] | None:
    if not _is_header(lines.first):
        return None
    return _read_records(lines.first, read_records(islice(lines, 1, None), "line", flatten=False), preview)


def read_exported_json(document: JsonDocument, preview: Preview) -> list[RawRun] | None:
    """The lines of an export, gathered into one array."""
    first, *rest = document.value if isinstance(document.value, list) and document.value else [document.value]
    if not _is_header(first):
        return None
    return _read_records(first, read_records(enumerate(rest, 2), "item", flatten=False), preview)


def _is_header(document: Any) -> bool:
    return isinstance(document, dict) and document.get("format") == FORMAT


def _read_records(header: dict[str, Any], table: Table, preview: Preview) -> list[RawRun]:
    settings = _settings(header)
    size = len(table.frame)
    if settings.cases is not None and size < settings.cases:
        raise InputError(
            f"it is cut off after {table.place(-1) if size else 'line 1'}: it has {size:,} of its "
            f"{settings.cases:,} cases. Copy it again or, if cases were removed on purpose, "
            'correct "cases" on line 1.'
        )
    if not size:
        raise InputError("it holds no cases.")
    # A line leaves out what its case lacks, so a column that is empty throughout is only in the settings.
    headers = list(dict.fromkeys([*map(str.strip, settings.columns), *table.frame.columns]))
    check_size(size, len(headers))
    return _raw_runs(replace(table, frame=table.frame.reindex(columns=headers)), settings, preview)


def read_exported_table(table: Table, preview: Preview) -> list[RawRun] | None:
    settings_header = by_key(table.frame.columns).get(SETTINGS_COLUMN)
    if settings_header is None:
        return None
    cells = as_text(table.frame[settings_header]).dropna()
    frame = table.frame.drop(columns=settings_header)
    if cells.empty:
        preview.notes.append(f"The {SETTINGS_COLUMN} cell is gone, and with it the names of the judges.")
        raw_runs = read_layout(Layout(replace(table, frame=frame), roles=_verdict_roles(frame)), preview)
        return [replace(raw, stated_scales=frozenset(raw.run.metrics)) for raw in raw_runs]
    fullest = int(cells.str.len().argmax())
    written = parse_json(cells.iloc[fullest], first_line=int(cells.index[fullest]))
    settings = _settings(written)
    if written.get("quoted_formulas"):
        for header, column in frame.items():
            if column.dtype == "str" and column.str.startswith("'").any():
                frame[header] = column.str.replace(f"^'({FORMULA_START})", r"\1", regex=True)
    return _raw_runs(replace(table, frame=frame), settings, preview)


def _settings(written: Any) -> _ExportSettings:
    version = written.get("version") if isinstance(written, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise InputError(f"a newer evalcore wrote it (format {version}). Upgrade evalcore.")
    return shaped(_ExportSettings, written, "its settings")


def _verdict_roles(frame: pd.DataFrame) -> dict[str, Role]:
    """Verdicts are arithmetic, and are worked out again."""
    return {h: Role("ignore") for h in frame.columns if header_key(h.partition(".")[0]) == "verdict"}


def _raw_runs(table: Table, settings: _ExportSettings, preview: Preview) -> list[RawRun]:
    infos = {info.name: info for info in settings.metrics}
    roles = _verdict_roles(table.frame)
    names = by_key(infos) | {name.strip(): name for name in infos}
    for header in table.frame.columns:
        # A metric keeps its name, and with it its settings, though its header is retyped in capitals.
        if (role := spelled_role(header)) and role.kind == "score":
            name = names.get(role.name) or names.get(header_key(role.name), role.name)
            roles[header] = Role("score", name)
    layout = Layout(table, settings.source, roles, infos, exported=True)
    raw_runs = []
    for raw in read_layout(layout, preview):
        run = raw.run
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
        raw_runs.append(replace(raw, run=run))
    return raw_runs
