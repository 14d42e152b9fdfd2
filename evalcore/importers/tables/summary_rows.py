"""What people put around the cases: empty rows, units, totals, a closing remark, a record of the run."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from evalcore.importers.preview import ImportQuestion, Preview
from evalcore.importers.tables.cells import as_text, cell_text, holds_numbers, holds_verdicts, is_number
from evalcore.importers.tables.table import HEADER_SEARCH_ROWS, Table, filled
from evalcore.importers.tables.vocabulary import Header
from evalcore.importers.values import VERDICT_WORDS, plain_word, typed_number
from evalcore.reading import Reading
from evalcore.run import Bools
from evalcore.wording import counted, shortened

MOST_FOOTER_ROWS = 10
Statistic = Callable[["pd.Series[float]"], list[Any]]
_SUM_OR_MEAN = "total|sum|overall|aggregate|summary|summe|gesamt|somme|suma|totale|totaal"
_PICKS_A_VALUE = "median|min|minimum|max|maximum"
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
_OF_THE_RUN = re.compile(r"summary|aggregate|meta(data)?|header|config|manifest")
_UNIT = re.compile(r"[(\[].*[)\]]|%|-|units?|text|\d+ ?(-|–|to) ?\d+")


def without_summary_rows(table: Table, preview: Preview) -> Table:
    table = _without_totals(_without_remark(_without_blanks(table, preview), preview), preview)
    if len(table.frame) > 1 and _holds_units(table.frame):
        preview.warnings.append(f"{table.place(0).capitalize()} holds units, and is left out.")
        table = table.rows(slice(1, None))
    return table


def without_run_records(table: Table, preview: Preview) -> Table:
    """In JSON, the first or last record can describe the run."""
    frame = table.frame
    ends = [at for at in (0, len(frame) - 1) if len(frame) > 2 and _describes_the_run(frame, at)]
    if not ends:
        return table
    preview.warnings += [f"{table.place(at).capitalize()} describes the run, and is left out." for at in ends]
    cases = frame.drop(index=frame.index[ends])
    return replace(table, frame=cases.loc[:, cases.notna().any() | frame.isna().all()])


def _describes_the_run(frame: pd.DataFrame, at: int) -> bool:
    """It says so, and has no id or text as the cases do. A record of an error is a case."""
    record, case = frame.iloc[at].dropna(), frame.iloc[1].dropna()
    naming = [key for key in case.index if Header(key).names_an_id or Header(key).case_text]
    if not naming or any(key in record for key in (*naming, "error")):
        return False
    own = [key.partition(".")[0] for key in record.index if key not in case]
    kinds = [str(record[key]) for key in record.index if Header(key).words[-1:] in (["type"], ["kind"])]
    return any(Header(name).has(_OF_THE_RUN) for name in own + kinds)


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
    """Only if a unit stands over scores: an unscored case may have an id such as 1-1 or [draft]."""
    first = [(cell_text(cell) or "").strip() for cell in frame.iloc[0]]
    if not all(map(_UNIT.fullmatch, filled(first))):
        return False
    units = set(first) - {"", "-"} or {"-"}  # Beside an id, a dash is a missing score.
    below = (frame.iloc[1:HEADER_SEARCH_ROWS, at] for at, cell in enumerate(first) if cell in units)
    return any(holds_numbers(column) or holds_verdicts(column) for column in below)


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


def _without_remark(table: Table, preview: Preview) -> Table:
    frame = table.frame
    if len(frame) > 2 and len(frame.columns) > 1 and is_remark(filled(frame.iloc[-1].tolist())):
        *_, above, last = np.diff(frame.index[-3:])
        if above < last:  # An empty row sets it apart.
            preview.warnings.append(
                f"{table.place(-1).capitalize()} is a remark under the table, and is left out."
            )
            return table.rows(slice(-1))
    return table


def _without_totals(table: Table, preview: Preview) -> Table:
    """Each row at the foot is held against the cases above it."""
    frame = table.frame
    answer = preview.options.summary_rows
    start = len(frame)
    while (
        answer is not False
        and start > max(2, len(frame) - MOST_FOOTER_ROWS)
        and _claimed_statistic(frame, start - 1)
    ):
        start -= 1
    if start == len(frame):
        return table
    is_case = np.arange(len(frame)) < start
    kinds = {}
    for at in range(start, len(frame)):
        kinds[at] = _row_kind(frame, at, is_case)
        is_case[at] = kinds[at] == "case"
    for at, kind in kinds.items():
        place = table.place(at)
        named = is_named_like_a_total(filled(frame.iloc[at].tolist()))
        if kind == "case":
            if named:
                preview.warnings.append(
                    f"{place.capitalize()} is named like a summary, but not all of its numbers agree with "
                    "the rows above, so it counts as a case. Remove it if it is none."
                )
        elif kind == "summary" or answer or (named and "summary" in kinds.values()):
            preview.warnings.append(f"{place.capitalize()} sums up the rows above, and is left out.")
        else:
            is_case[at] = True
            cells = shortened(", ".join(filled(frame.iloc[at].tolist())), 60)
            problem = f"{place} could be a summary of the rows above, or a case. It has: {cells}."
            preview.ask(ImportQuestion("summary", problem, Reading(summary_rows=True)))
    return table.rows(is_case)


def _claimed_statistic(frame: pd.DataFrame, at: int) -> Statistic | None:
    """A row with numbers and no name may be a total too, if every row above it has a name."""
    cells = filled(frame.iloc[at].tolist())
    names = frame.iloc[:, 0]
    if pd.isna(names.iloc[at]) and all(map(is_number, cells)) and names.iloc[:at].notna().all():
        return None if str(frame.columns[0]).lower().startswith("score") else _STATISTICS[_SUM_OR_MEAN]
    return _statistic(cells)


def _row_kind(frame: pd.DataFrame, at: int, is_case: Bools) -> Literal["summary", "case", "either"]:
    """A summary is named as one, and has numbers that all agree with the cases above."""
    statistic = _claimed_statistic(frame, at)
    assert statistic is not None
    checked = False
    for position, cell in enumerate(map(cell_text, frame.iloc[at])):
        if cell and is_number(cell):
            above = _numbers(as_text(frame.iloc[:, position][is_case])).dropna()
            if above.empty or not any(_shows(cell, value) for value in statistic(above)):
                return "case"
            checked = True
    cells = filled(frame.iloc[at].tolist())
    # The lowest or highest score agrees by chance all too easily, and a case can be named min or max.
    telling = is_named_like_a_total(cells) and not re.fullmatch(_titled(_PICKS_A_VALUE), plain_word(cells[0]))
    return "summary" if checked and telling else "either"


def _numbers(text: "pd.Series[str]") -> "pd.Series[float]":
    values = pd.to_numeric(text.str.rstrip("% \xa0").str.replace(",", "."), errors="coerce")
    values = values.fillna(text[values.isna()].str.lower().map(VERDICT_WORDS).astype(float))
    return values.mask(text.str.contains("%", regex=False), values / 100)


def _shows(cell: str, value: float) -> bool:
    """Whether the cell is this value, rounded."""
    digits = cell.strip().rstrip("% \xa0")
    decimals = min(6, len(digits.replace(",", ".").partition(".")[2]))
    if decimals == 0 and "%" not in cell and abs(value) <= 1:
        decimals = 2  # Nobody rounds a mean of 0.4 to 0, but a case can score 0.
    return bool(abs((typed_number(digits) or 0) - value * (100 if "%" in cell else 1)) <= 0.51 / 10**decimals)
