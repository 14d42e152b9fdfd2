"""A table, whatever it was saved as, and finding it among a sheet's titles, gaps and totals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evalcore import limits
from evalcore.importers.builder import numbered
from evalcore.importers.preview import Preview
from evalcore.importers.tables.cells import cell_text, is_number
from evalcore.importers.tables.roles import is_known_header
from evalcore.importers.words import plain_word

HEADER_SEARCH_ROWS = 40
_TOTAL = re.compile(r"(grand )?(totals?|sum|averages?|avg|mean|median|overall)( scores?)?:?")
_UNIT = re.compile(r"[(\[].*[)\]]|%|-|units?|text|\d+ ?(-|–|to) ?\d+")


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame  # Unique headers. The index has each row's number as the user's editor shows it.
    row_word: str = "row"

    @classmethod
    def of(cls, frame: pd.DataFrame, headers: Sequence[Any], row_word: str = "row") -> "Table":
        check_size(len(frame), len(headers))
        names = [(cell_text(header) or "").strip() for header in headers]
        names = numbered(name or f"Unnamed: {position}" for position, name in enumerate(names))
        return cls(frame.set_axis(names, axis="columns"), row_word)

    def place(self, position: int) -> str:
        return f"{self.row_word} {self.frame.index[position]}"

    def rows(self, selection: Any) -> "Table":
        return replace(self, frame=self.frame.iloc[selection])


def check_size(rows: int, columns: int) -> None:
    limits.check_count(columns, limits.MAX_COLUMNS, "columns")
    limits.check_count(rows * columns, limits.MAX_CELLS, "cells")


def filled(row: Sequence[Any]) -> list[str]:
    return [text.strip() for text in map(cell_text, row) if text and not text.isspace()]


def header_position(rows: Sequence[Sequence[Any]]) -> int:
    """The row with the most column names that evalcore knows, else the first that spans the table."""
    cells = [filled(row) for row in rows[:HEADER_SEARCH_ROWS]]
    width = max(map(len, cells), default=0)
    spanning = [at for at, row in enumerate(cells) if len(row) > width / 2]
    first_data = next((at for at in spanning[1:] if any(map(is_number, cells[at]))), len(cells))
    above_data = [at for at in spanning if at < first_data]
    return max(above_data, key=lambda at: (sum(map(is_known_header, cells[at])), len(cells[at])), default=0)


def is_total(cells: list[str]) -> bool:
    words = [cell for cell in cells if not is_number(cell)]
    return len(words) == 1 and words[0] == cells[0] and bool(_TOTAL.fullmatch(plain_word(words[0])))


def without_margins(table: Table, preview: Preview) -> Table:
    """Drop empty rows, empty unnamed columns, a row of units under the header and totals at the foot."""
    frame = table.frame
    unnamed = [name for name in frame if str(name).startswith("Unnamed: ") and frame[name].isna().all()]
    table = replace(table, frame=frame.drop(columns=unnamed))
    blank = np.ones(len(frame), dtype=bool)
    for _, column in table.frame.items():
        if blank.any():
            empty = column.isna()
            blank &= (empty | column.str.isspace() if column.dtype == "str" else empty).to_numpy(dtype=bool)
    if blank.any():
        table = table.rows(~blank)
    for _ in range(3):
        if len(table.frame) > 2 and is_total(filled(table.frame.iloc[-1].tolist())):
            preview.notes.append(f"{table.place(-1).capitalize()} holds totals, and is left out.")
            table = table.rows(slice(-1))
    if len(table.frame) > 1 and all(map(_UNIT.fullmatch, filled(table.frame.iloc[0].tolist()))):
        preview.notes.append(f"{table.place(0).capitalize()} holds units, and is left out.")
        table = table.rows(slice(1, None))
    return table
