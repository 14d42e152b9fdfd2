"""Which format a file is in, by its content. Each reader is imported when it is needed, to start quickly."""

import re
from itertools import chain

import pandas as pd

from evalcore import limits
from evalcore.errors import InputError
from evalcore.importers.preview import Draft, Preview
from evalcore.importers.source import Upload, text_of
from evalcore.importers.tables import table_drafts
from evalcore.importers.tables.delimited import read_delimited
from evalcore.importers.tables.frames import read_frame, read_parquet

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


def drafts_of(source: Upload | pd.DataFrame, preview: Preview) -> list[Draft]:
    if isinstance(source, pd.DataFrame):
        return table_drafts(read_frame(source), preview)
    data = source.data
    limits.check_file_size(len(data))
    for start, what in _NOT_RESULTS.items():
        if data.startswith(start):
            raise InputError(f"it is not a results file. It is {what}.")
    if data.startswith(b"PAR1"):
        return table_drafts(read_parquet(data), preview)
    if data.startswith(b"SQLite format 3\0"):
        from evalcore.importers.deepeval_database import read_database

        return read_database(source, preview)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _packed(data, preview)
    text = text_of(data, preview) if data else ""
    if not text or text.isspace():
        raise InputError("it is empty. Export it again.")
    if _JSON_START.match(text):
        return _json(text, preview)
    for pattern, what in _OUR_SETTINGS.items():
        if re.match(pattern, text[:2000]):
            raise InputError(f"it is not a results file. It is {what}.")
    return table_drafts(read_delimited(text, preview), preview)


def _packed(data: bytes, preview: Preview) -> list[Draft]:
    from evalcore.importers.archive import Archive
    from evalcore.importers.inspect_log import is_inspect_archive, read_inspect_archive
    from evalcore.importers.tables.workbook import read_workbook

    archive = Archive(data) if data.startswith(b"PK") else None
    if archive and is_inspect_archive(archive):
        return read_inspect_archive(archive, preview)
    table = read_workbook(data, archive, preview)
    return [] if table is None else table_drafts(table, preview)


def _json(text: str, preview: Preview) -> list[Draft]:
    from evalcore.importers import results
    from evalcore.importers.documents import is_json_lines, parse_json, parse_lines
    from evalcore.importers.tables.records import read_document, read_records

    if is_json_lines(text):
        lines = parse_lines(text)
        number, first = next(lines)
        if results.is_header(first):
            return results.read_results(first, read_records(lines, "line", flatten=False), preview)
        from evalcore.importers import promptfoo

        if promptfoo.recognises(first):
            return promptfoo.read([first, *(row for _, row in lines)], preview)
        return table_drafts(read_records(chain([(number, first)], lines), "line"), preview)
    document = parse_json(text)
    first, *rest = document if isinstance(document, list) and document else [document]
    if results.is_header(first):
        return results.read_results(first, read_records(enumerate(rest, 2), "item", flatten=False), preview)
    from evalcore.importers import deepeval, deepeval_cache, inspect_log, promptfoo

    for format_ in (deepeval, deepeval_cache, promptfoo, inspect_log):
        if format_.recognises(document):
            drafts: list[Draft] = format_.read(document, preview)
            return drafts
    return table_drafts(read_document(document), preview)
