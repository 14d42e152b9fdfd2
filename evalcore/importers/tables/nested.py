"""Cells that hold more than a value: an object, a list of one, or a list of names and values."""

import ast
import operator
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evalcore.importers.tables.columns import Column
from evalcore.importers.tables.records import typed_column
from evalcore.importers.tables.roles import by_key, keeps_its_object
from evalcore.importers.tables.table import Table, check_size
from evalcore.importers.tables.texts import parse_cell
from evalcore.importers.tables.vocabulary import PERSON, SET_UP, Header
from evalcore.run_builder import numbered

_NAME_KEYS = (
    "name",
    "metric_name",
    "metric",
    "key",
    "criterion",
    "dimension",
    "evaluator",
    "scorer",
    "check",
)
_VALUE_KEYS = ("score", "value", "result", "label", "rating", "passed", "pass", "verdict", "feedback")
_MOST_KEYS = 200  # An object with more holds data, such as a count per word.
_MOST_LEVELS = 8
_CELLS_STUDIED = 20
# How Python prints the numbers that are not literals of its own.
_NUMPY_NUMBER = re.compile(r"\bnp\.\w+\(([-+.\w]+)\)|(?<=[:,\[] )nan\b|(?<=\[)nan\b")


def with_cells_opened(table: Table, texts_too: bool) -> Table:
    """A column per value inside, under a dotted name. The cells of a case's texts stay as they are.

    With `texts_too`, whatever in those is named like a text, a score or a label gets a column beside them.
    """
    columns = []
    originals = [column for _, column in table.frame.items()]
    for column in originals:
        header = str(column.name)
        whole = keeps_its_object(header)
        parts = {}
        if (texts_too or not whole) and not Header(header).has(SET_UP):
            # The first cells show whether the rest are worth parsing.
            head = column.dropna().head(_CELLS_STUDIED)
            if any(_is_wanted(part, header) for part in _opened(header, head)):
                parts = {part.header.text: part for part in _opened(header, column)}
        wanted = [part.series for part in parts.values() if _is_wanted(part, header)]
        if header not in (part.name for part in wanted) and (whole or len(wanted) < len(parts) or not parts):
            columns.append(column)
        columns += wanted
        check_size(len(column), len(columns))
    if len(columns) == len(originals) and all(map(operator.is_, columns, originals)):
        return table
    headers = [column.name for column in columns]
    return replace(table, frame=Table.of(pd.concat(columns, axis="columns"), headers).frame)


def _opened(header: str, column: "pd.Series[Any]") -> Iterator[Column]:
    for name, cells in _parts(header, [_parsed(cell) for cell in column.tolist()], _MOST_LEVELS):
        yield Column(Header(name), typed_column(cells).set_axis(column.index).rename(name))


def _is_wanted(part: Column, header: str) -> bool:
    """An answer in JSON can hold anything, so there only a telling name counts."""
    if keeps_its_object(header):
        inner = Header(part.header.text.removeprefix(header))
        judged = part.holds_judgements and (inner.names_a_quality or inner.has(PERSON))
        return bool(inner.text) and (judged or inner.case_text is not None)
    return part.could_be_a_score or bool(
        part.header.part or part.header.case_text or part.header.names_a_quality
    )


def _parsed(cell: Any) -> Any:
    """The object or list that a cell is, or spells in JSON or as Python prints it; else the cell."""
    if isinstance(cell, np.ndarray):
        return cell.tolist()
    if not isinstance(cell, str) or not cell.startswith(("[", "{")):
        return None if isinstance(cell, float) and np.isnan(cell) else cell
    if (value := parse_cell(cell)) is not None:
        return value
    if re.search(r"""['"]\s+['"]""", cell) and cell.startswith(("['", '["')):
        return cell  # NumPy prints no commas, and Python would join the texts.
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(_NUMPY_NUMBER.sub(lambda found: found[1] or "None", cell))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return cell
    return value if isinstance(value, dict | list) else cell


def _parts(header: str, cells: list[Any], levels: int) -> Iterator[tuple[str, list[Any]]]:
    """Nothing, if the cells cannot be opened."""
    lists = [cell for cell in cells if isinstance(cell, list)]
    keys = dict.fromkeys(key for cell in cells if isinstance(cell, dict) for key in cell)
    inner: dict[str, list[Any]] = {}
    if any(lists) and all(is_named_value(item) for cell in lists for item in cell):
        inner = {header: [_by_name(cell) if isinstance(cell, list) else cell for cell in cells]}
    elif any(lists) and max(map(len, lists)) == 1:
        inner = {header: [next(iter(cell), None) if isinstance(cell, list) else cell for cell in cells]}
    elif 0 < len(keys) <= _MOST_KEYS:
        check_size(len(cells), len(keys))
        for key in keys:
            inner[f"{header}.{key}"] = [cell.get(key) if isinstance(cell, dict) else None for cell in cells]
        if any(others := [None if isinstance(cell, dict) else cell for cell in cells]):
            yield header, others
    for name, values in inner.items() if levels else ():
        yield from list(_parts(name, values, levels - 1)) or [(name, values)]


def is_named_value(item: Any) -> bool:
    """Whether it is one metric's result, and not a case that has a name."""
    if not isinstance(item, dict):
        return False
    keys = by_key(item)
    return (
        any(isinstance(item.get(keys.get(key)), str) for key in _NAME_KEYS)
        and not keys.keys().isdisjoint(_VALUE_KEYS)
        and keys.keys().isdisjoint(("question", "query", "input", "prompt"))
    )


def _by_name(items: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    naming = [next(key for key in map(by_key(item).get, _NAME_KEYS) if key) for item in items]
    names = numbered(str(item[key]) for item, key in zip(items, naming, strict=True))
    return {
        name: {field: value for field, value in item.items() if field != key}
        for name, item, key in zip(names, items, naming, strict=True)
    }
