"""A table, whatever it was saved as, and finding its header under a sheet's titles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from evalcore import limits
from evalcore.importers.tables.cells import cell_text, is_number
from evalcore.importers.tables.roles import is_known_header
from evalcore.importers.values import VERDICT_WORDS, plain_word
from evalcore.run_builder import numbered

HEADER_SEARCH_ROWS = 40


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame  # Unique headers. The index has each row's number as the user's editor shows it.
    row_word: str = "row"
    run_header: str | None = None  # The column that names each row's run, if the file had a list per run.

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


def warnings_above_header(rows: Sequence[Sequence[Any]]) -> Iterator[str]:
    """A title holds no score, but sorting a sheet can move cases above its header."""
    for number, row in enumerate(rows, 1):
        if any(map(is_number_or_verdict, filled(row))):
            yield f"The rows above the header, row {len(rows) + 1}, are left out. Row {number} may be a case."
            return


def is_number_or_verdict(cell: str) -> bool:
    return is_number(cell) or plain_word(cell) in VERDICT_WORDS
