"""Tables in JSON: a list of objects, a line an object, or any layout that pandas writes."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from evalcore.errors import InputError
from evalcore.importers.tables.roles import keeps_its_object
from evalcore.importers.tables.table import Table, check_size

_NOT_RESULTS = "it is JSON, but not a list of cases or the results of a tool that evalcore knows."


def read_document(document: Any) -> Table:
    return read_records(dict(enumerate(_rows(document), 1)), "item")


def read_records(records: Mapping[int, Any], row_word: str, flatten: bool = True) -> Table:
    rows = []
    headers: dict[str, None] = {}
    for number, record in records.items():
        if not isinstance(record, dict):
            raise InputError(f"{row_word} {number} is not an object with a case's fields.")
        rows.append(dict(_flat(record)) if flatten else record)
        if not headers.keys() >= rows[-1].keys():
            headers |= dict.fromkeys(rows[-1])
            check_size(len(records), len(headers))
    columns = {header: _column([row.get(header) for row in rows]) for header in headers}
    frame = pd.DataFrame(columns, index=range(len(rows))).set_axis(pd.Index(records))
    return Table.of(frame, list(headers), row_word)


def _column(cells: list[Any]) -> "pd.Series[Any]":
    kinds = set(map(type, cells)) - {type(None)}
    return pd.Series(cells, dtype="float64" if kinds == {float} else "str" if kinds == {str} else object)


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and not keeps_its_object(prefix + key):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _rows(document: Any) -> list[Any]:
    if isinstance(document, list):
        if not all(isinstance(row, dict) for row in document[:1]):
            raise InputError(_NOT_RESULTS)
        return document
    if isinstance(document.get("columns"), list) and _all_are(list, document.get("data")):
        return [dict(zip(map(str, document["columns"]), row, strict=False)) for row in document["data"]]
    values = list(document.values())
    if _all_are(list, values) and len(set(map(len, values))) == 1 and not _all_are(dict, values[0]):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if lists := [value for value in values if _all_are(dict, value)]:
        return list(max(lists, key=len))
    if _all_are(dict, values):
        if all(key.isdecimal() for key in values[0]):
            return [{name: cells.get(row) for name, cells in document.items()} for row in values[0]]
        return [{"id": key, **record} for key, record in document.items()]
    if not document:
        raise InputError(_NOT_RESULTS)
    return [document]


def _all_are(kind: type, values: Any) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, kind) for value in values)
