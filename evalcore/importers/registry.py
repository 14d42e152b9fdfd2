"""Which importer reads a file. A file is recognised by its content, whatever its name."""

import re
from typing import Any, Protocol, TypeVar

import pandas as pd

from evalcore import limits
from evalcore.errors import InputError
from evalcore.files import SQLITE_START
from evalcore.importers.archive import Archive
from evalcore.importers.deepeval import (
    read_deepeval_cache,
    read_deepeval_database,
    read_deepeval_dataset,
    read_deepeval_run,
)
from evalcore.importers.documents import JsonDocument, JsonLines, is_json_lines, parse_json
from evalcore.importers.inspect_log import read_inspect_archive, read_inspect_json
from evalcore.importers.langfuse import read_langfuse
from evalcore.importers.preview import Preview, RawRun
from evalcore.importers.promptfoo import read_promptfoo_json, read_promptfoo_lines
from evalcore.importers.promptfoo_csv import read_promptfoo_csv
from evalcore.importers.results import read_exported_json, read_exported_lines, read_exported_table
from evalcore.importers.source import Database, Upload, text_of
from evalcore.importers.tables.assemble import read_any_table, read_score_columns
from evalcore.importers.tables.delimited import read_delimited
from evalcore.importers.tables.frames import read_frame, read_parquet
from evalcore.importers.tables.records import read_records
from evalcore.importers.tables.roles import is_known_header
from evalcore.importers.tables.rows import read_document
from evalcore.importers.tables.summary_rows import without_run_records
from evalcore.importers.tables.table import Table
from evalcore.importers.tables.workbook import read_workbook

Content = Table | JsonDocument | JsonLines | Archive | Database
ContentT = TypeVar("ContentT", bound=Content, contravariant=True)


class Importer(Protocol[ContentT]):
    def __call__(self, content: ContentT, preview: Preview, /) -> list[RawRun] | None:
        """The runs in the content, or None if it is not in this importer's format."""


# For each kind of content, the first importer that recognises it reads it. The rest is read as a table.
IMPORTERS: dict[type[Content], tuple[Importer[Any], ...]] = {
    Database: (read_deepeval_database,),
    Archive: (read_inspect_archive,),
    JsonLines: (read_exported_lines, read_promptfoo_lines),
    JsonDocument: (
        read_exported_json,
        read_deepeval_run,
        read_deepeval_cache,
        read_promptfoo_json,
        read_inspect_json,
    ),
    Table: (
        read_exported_table,
        read_promptfoo_csv,
        read_score_columns,
        read_langfuse,
        read_deepeval_dataset,
        read_any_table,
    ),
}

_JSON_START = re.compile(r'\s*(?:(?://|#|/\*)[^\n]*+\s*){0,50}(\{|\[\s*([\[\]{"\d]|$))')
_NOT_RESULTS = {
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x1f\x8b": "packed with gzip; unpack it first",
    b"\x80\x04": "a Python pickle, which is unsafe to open; save the table as CSV or Parquet",
    b"\x80\x05": "a Python pickle, which is unsafe to open; save the table as CSV or Parquet",
    b"version https://git-lfs": "a Git LFS pointer; fetch the file with `git lfs pull`",
    b"<!DOCTYPE": "a web page; export the results as JSON or CSV",
    b"<!doctype": "a web page; export the results as JSON or CSV",
    b"<html": "a web page; export the results as JSON or CSV",
    b"<?xml": "XML; export the results as JSON or CSV",
}
_OUR_SETTINGS = {
    r"(?:#.*\n|\r?\n|version *=.*\n)*\[\[metric\]\]": "a suite; load it on Score, or with --suite",
    r"(?:#.*\n|\r?\n)*version *= *\d+\s": "a policy; load it on Decide, or with --policy",
}


def read_raw_runs(source: Upload | pd.DataFrame, preview: Preview) -> list[RawRun]:
    content = read_frame(source) if isinstance(source, pd.DataFrame) else _unpacked(source, preview)
    return _imported(content, preview)


def _imported(content: Content | None, preview: Preview) -> list[RawRun]:
    if content is None:  # The user has yet to choose a sheet.
        return []
    if isinstance(content, Table) and content.frame.empty:
        known = any(map(is_known_header, content.frame.columns))
        raise InputError(
            "it has a header and no cases." if known else "it is not a results file: it has no table."
        )
    for importer in IMPORTERS[type(content)]:
        if (runs := importer(content, preview)) is not None:
            return runs
    return _imported(_as_table(content, preview), preview)


def _as_table(content: Content, preview: Preview) -> Table | None:
    if isinstance(content, Archive):
        return read_workbook(content.data, content, preview)
    if isinstance(content, JsonLines):
        return without_run_records(read_records(content, "line"), preview)
    assert isinstance(content, JsonDocument), "The last importer of any other kind takes all that is left."
    return read_document(content.value, preview)


def _unpacked(upload: Upload, preview: Preview) -> Content | None:
    data = upload.data
    limits.check_file_size(len(data))
    for start, what in _NOT_RESULTS.items():
        if data.startswith(start):
            raise InputError(f"it is not a results file. It is {what}.")
    if data.startswith(b"PAR1"):
        return read_parquet(data)
    if data.startswith(SQLITE_START):
        return Database(data, upload.path)
    if data.startswith(b"PK\x03\x04"):
        return Archive(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):  # Excel before 2007.
        return read_workbook(data, None, preview)
    text = text_of(data, preview) if data else ""
    if not text or text.isspace():
        raise InputError("it is empty. Export it again.")
    if _JSON_START.match(text):
        return JsonLines(text) if is_json_lines(text) else JsonDocument(parse_json(text))
    for pattern, what in _OUR_SETTINGS.items():
        if re.match(pattern, text[:2000]):
            raise InputError(f"it is not a results file. It is {what}.")
    return read_delimited(text, preview)
