"""Tables in JSON: a list of objects, one object per line, or any layout that pandas writes."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from evalcore.errors import InputError
from evalcore.importers.preview import Preview
from evalcore.importers.tables.roles import is_known_header, keeps_its_object
from evalcore.importers.tables.table import Table, check_size
from evalcore.wording import listed

_NOT_RESULTS = "it is JSON, but not a list of cases or the results of a tool that evalcore knows."
_ROWS_BETWEEN_CHECKS = 1000


def read_document(document: Any, preview: Preview) -> Table:
    return read_records(enumerate(_rows(document, preview), 1), "item")


def read_records(records: Iterable[tuple[int, Any]], row_word: str, flatten: bool = True) -> Table:
    """From numbered records. Only their cells are kept: a million objects would take most of a gigabyte."""
    numbers: list[int] = []
    cells: dict[str, list[Any]] = {}
    for number, record in records:
        if not isinstance(record, dict):
            raise InputError(f"{row_word} {number} is not an object with a case's fields.")
        row = dict(_flat(record)) if flatten and dict in map(type, record.values()) else record
        if new := [header for header in row if header not in cells]:
            check_size(len(numbers), len(cells) + len(new))
            cells |= {header: [None] * len(numbers) for header in new}
        for header, column in cells.items():
            column.append(row.get(header))
        numbers.append(number)
        if len(numbers) % _ROWS_BETWEEN_CHECKS == 0:
            check_size(len(numbers), len(cells))
    headers = list(cells)
    frame = pd.DataFrame({header: _column(cells.pop(header)) for header in headers}, range(len(numbers)))
    return Table.of(frame.set_axis(pd.Index(numbers)), headers, row_word)


def _column(cells: list[Any]) -> "pd.Series[Any]":
    kinds = set(map(type, cells)) - {type(None)}
    return pd.Series(cells, dtype="float64" if kinds == {float} else "str" if kinds == {str} else object)


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and not keeps_its_object(prefix + key):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _rows(document: Any, preview: Preview) -> Iterable[Any]:
    if isinstance(document, list):
        if not all(isinstance(row, dict) for row in document[:1]):
            raise InputError(_NOT_RESULTS)
        return document
    if isinstance(document.get("columns"), list) and _all_are(list, document.get("data")):
        return [dict(zip(map(str, document["columns"]), row, strict=False)) for row in document["data"]]
    values = list(document.values())
    if _all_are(list, values) and len(set(map(len, values))) == 1 and not _all_are(dict, values[0]):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if lists := {key: value for key, value in document.items() if _all_are(dict, value)}:
        longest = max(lists, key=lambda key: len(lists[key]))
        if others := [repr(key) for key in lists if key != longest]:
            preview.warnings.append(f"The cases under {longest!r} were read. Left out: {listed(others)}.")
        return list(lists[longest])
    if _all_are(dict, values):
        return _keyed_rows(document)
    if not document:
        raise InputError(_NOT_RESULTS)
    return [document]


def _keyed_rows(document: dict[str, dict[str, Any]]) -> Iterable[dict[str, Any]]:
    """An object of objects has a key per column, as pandas writes by default, or else a key per case."""
    inner = list(dict.fromkeys(key for cells in document.values() for key in cells))
    numbered = all(key.isdecimal() for key in inner)
    if not numbered and sum(map(is_known_header, document)) <= sum(map(is_known_header, inner)):
        return [{"id": key, **record} for key, record in document.items()]
    check_size(len(inner), len(document))
    return (
        ({} if numbered else {"id": row}) | {name: cells.get(row) for name, cells in document.items()}
        for row in (sorted(inner, key=lambda key: (len(key), key)) if numbered else inner)
    )


def _all_are(kind: type, values: Any) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, kind) for value in values)
