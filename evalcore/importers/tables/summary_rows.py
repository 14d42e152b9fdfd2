"""What people put around a table's cases: empty rows, a row of units, totals and a closing remark."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evalcore.importers.preview import Preview
from evalcore.importers.tables.cells import as_text, cell_text, is_number
from evalcore.importers.tables.table import Table, filled
from evalcore.importers.values import plain_word, typed_number
from evalcore.wording import counted

MOST_FOOTER_ROWS = 10
Statistic = Callable[["pd.Series[float]"], list[Any]]
_SUM_OR_MEAN = "total|sum|overall|summe|gesamt|somme|suma|totale|totaal"
_STATISTICS: dict[str, Statistic] = {
    _SUM_OR_MEAN: lambda values: [values.sum(), values.mean(), values.count()],
    "average|avg|mean|mittelwert|durchschnitt|moyenne|promedio|media|média|gemiddelde": lambda values: [
        values.mean()
    ],
    "median": lambda values: [values.median()],
    "min|minimum": lambda values: [values.min()],
    "max|maximum": lambda values: [values.max()],
    r"sd|st(an)?d(ard)?\.? ?(dev|deviation)?|stdev": lambda values: [values.std(), values.std(ddof=0)],
    "count|n": lambda values: [values.count()],
}
_UNIT = re.compile(r"[(\[].*[)\]]|%|-|units?|text|\d+ ?(-|–|to) ?\d+")


def without_summary_rows(table: Table, preview: Preview) -> Table:
    table = _without_footer(_without_blanks(table, preview), preview)
    if len(table.frame) > 1 and _holds_units(table.frame):
        preview.warnings.append(f"{table.place(0).capitalize()} holds units, and is left out.")
        table = table.rows(slice(1, None))
    return table


def _without_blanks(table: Table, preview: Preview) -> Table:
    frame = table.frame
    unnamed = [name for name in frame if str(name).startswith("Unnamed: ") and frame[name].isna().all()]
    table = replace(table, frame=frame.drop(columns=unnamed))
    blank = np.ones(len(frame), dtype=bool)
    for _, column in table.frame.items():
        if blank.any():
            empty = column.isna()
            blank &= (empty | column.str.isspace() if column.dtype == "str" else empty).to_numpy(dtype=bool)
    if not blank.any():
        return table
    if not blank.all() and all(str(header).lower().startswith("score") for header in table.frame):
        preview.warnings.append(
            f"Left out: {counted(int(blank.sum()), 'empty row')}, first {table.place(int(blank.argmax()))}. "
            "If such rows are cases with no score, add an id column, so that they count as unscored."
        )
    return table.rows(~blank)


def _holds_units(frame: pd.DataFrame) -> bool:
    """A column of ids such as 1-1 and 1-2 has none."""
    first, second = ([(cell_text(cell) or "").strip() for cell in frame.iloc[row]] for row in (0, 1))
    below = [under for cell, under in zip(first, second, strict=True) if cell and cell != "-"]
    return all(map(_UNIT.fullmatch, filled(first))) and not any(map(_UNIT.fullmatch, set(below) - {"-"}))


def _statistic(cells: list[str]) -> Statistic | None:
    """What a row of one word and then numbers claims to hold."""
    if not cells or not all(map(is_number, cells[1:])):
        return None
    word = plain_word(cells[0])
    found = (each for names, each in _STATISTICS.items() if re.fullmatch(_titled(names), word))
    return next(found, None)


def _titled(names: str) -> str:
    return rf"(grand )?({names})s?( scores?)?:?"


def is_remark(cells: list[str]) -> bool:
    return len(cells) == 1 and len(cells[0].split()) > 2


def is_named_like_a_total(cells: list[str]) -> bool:
    return _statistic(cells) is not None


def _without_footer(table: Table, preview: Preview) -> Table:
    frame = table.frame
    if len(frame) > 2 and len(frame.columns) > 1 and is_remark(filled(frame.iloc[-1].tolist())):
        *_, above, last = np.diff(frame.index[-3:])
        if above < last:  # An empty row sets it apart.
            preview.warnings.append(
                f"{table.place(-1).capitalize()} is a remark under the table, and is left out."
            )
            table = table.rows(slice(-1))
    start = len(table.frame)
    while start > max(2, len(table.frame) - MOST_FOOTER_ROWS) and _claim(table.frame, start - 1):
        start -= 1
    # The rows above the first true total are cases, whatever their names.
    for at in range(start, len(table.frame)):
        if _sums_up(table.frame, at):
            for row in range(at, len(table.frame)):
                preview.warnings.append(f"{table.place(row).capitalize()} holds totals, and is left out.")
            return table.rows(slice(at))
        if is_named_like_a_total(filled(table.frame.iloc[at].tolist())):
            preview.warnings.append(
                f"{table.place(at).capitalize()} is named like a total, but its numbers are not those of the "
                "rows above, so it counts as a case. Remove it if it is none."
            )
    return table


def _claim(frame: pd.DataFrame, at: int) -> Statistic | None:
    """A row with numbers and no name may be a total too, if every row above it has a name."""
    cells = filled(frame.iloc[at].tolist())
    names = frame.iloc[:, 0]
    if pd.isna(names.iloc[at]) and all(map(is_number, cells)) and names.iloc[:at].notna().all():
        return None if str(frame.columns[0]).lower().startswith("score") else _STATISTICS[_SUM_OR_MEAN]
    return _statistic(cells)


def _sums_up(frame: pd.DataFrame, at: int) -> bool:
    """Unless each of its numbers differs from that statistic of the numbers above it."""
    statistic = _claim(frame, at)
    agreements = []
    for position, cell in enumerate(map(cell_text, frame.iloc[at])):
        if statistic and cell and is_number(cell):
            above = _numbers(as_text(frame.iloc[:at, position])).dropna()
            if len(above):
                agreements.append(any(_shows(cell, value) for value in statistic(above)))
    return any(agreements) or not agreements


def _numbers(text: "pd.Series[str]") -> "pd.Series[float]":
    values = pd.to_numeric(text.str.rstrip("% \xa0").str.replace(",", "."), errors="coerce")
    return values.mask(text.str.contains("%", regex=False), values / 100)


def _shows(cell: str, value: float) -> bool:
    """Whether the cell is this value, rounded."""
    digits = cell.strip().rstrip("% \xa0")
    decimals = min(6, len(digits.replace(",", ".").partition(".")[2]))
    return bool(abs((typed_number(digits) or 0) - value * (100 if "%" in cell else 1)) <= 0.51 / 10**decimals)
