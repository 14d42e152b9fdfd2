"""Excel and OpenDocument workbooks."""

import io
from functools import partial
from inspect import signature
from typing import Any

import pandas as pd

from evalcore.errors import InputError
from evalcore.importers.archive import Archive
from evalcore.importers.preview import ImportQuestion, Preview
from evalcore.importers.tables.cells import cell_text
from evalcore.importers.tables.roles import is_known_header
from evalcore.importers.tables.summary_rows import without_summary_rows
from evalcore.importers.tables.table import (
    Table,
    check_size,
    filled,
    header_position,
    is_number_or_verdict,
    warnings_above_header,
)
from evalcore.importers.tables.workbook_size import check_workbook_size
from evalcore.reading import Reading
from evalcore.wording import listed

_ROWS_STUDIED = 1000


def read_workbook(data: bytes, archive: Archive | None, preview: Preview) -> Table | None:
    """The sheet with the cases, or None where the user has to choose."""
    if archive and not any(name.startswith("xl/") or name == "content.xml" for name in archive.names):
        raise InputError("it is a zip archive, but not a workbook or an Inspect log. Unpack it first.")
    sheets = {name: rows for name, rows in _sheets(data, archive).items() if rows}
    preview.sheets = list(sheets)
    if not sheets:
        raise InputError("every sheet is empty.")
    chosen = preview.options.sheet
    if chosen is not None and chosen not in sheets:
        raise InputError(f"it has no sheet {chosen!r}. Its sheets are: {', '.join(sheets)}.")
    if chosen is None and preview.options.remembered.sheet in sheets:
        chosen = preview.options.remembered.sheet
    likely = [name for name, rows in sheets.items() if _known_headers(rows) > 1]
    candidates = [chosen] if chosen else likely or list(sheets)
    if len(candidates) > 1:
        problem = f"several sheets could hold the cases: {', '.join(candidates)}."
        fullest = max(candidates, key=lambda name: _possible_scores(sheets[name]))
        preview.ask(ImportQuestion("sheet", problem, Reading(sheet=fullest)))
        return None
    if len(sheets) > 1 and not chosen:
        others = [name for name in sheets if name != candidates[0]]
        remarks = (
            preview.warnings if any(_possible_scores(sheets[name]) for name in others) else preview.notes
        )
        unread = listed(list(map(repr, others)))
        remarks.append(f"The sheet {candidates[0]!r} was read, and not {unread}. Choose with --sheet.")
    preview.sheet = candidates[0]
    rows = sheets[preview.sheet]
    at = header_position(rows)
    preview.warnings += warnings_above_header(rows[:at])
    check_size(len(rows), len(rows[at]))
    body = [[cell_text(cell) or None for cell in row] for row in rows[at + 1 :]]
    frame = pd.DataFrame(body, range(at + 2, len(rows) + 1), range(len(rows[at])), dtype="str")
    return without_summary_rows(Table.of(frame, rows[at]), preview)


def _possible_scores(rows: list[list[Any]]) -> int:
    return sum(is_number_or_verdict(cell) for row in rows[:_ROWS_STUDIED] for cell in filled(row))


def _known_headers(rows: list[list[Any]]) -> int:
    return sum(is_known_header(str(cell)) for cell in rows[header_position(rows)])


def _sheets(data: bytes, archive: Archive | None) -> dict[str, list[list[Any]]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    try:
        check_workbook_size(data, archive)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            sheet_named = book.get_sheet_by_name
            if "load_merged_cells" in signature(sheet_named).parameters:  # From 0.12, which warns without it.
                sheet_named = partial(sheet_named, load_merged_cells=False)
            return {name: sheet_named(name).to_python(skip_empty_area=False) for name in names}
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A panic in the Rust reader is not an Exception.
        raise InputError("it is a workbook that is damaged or has a password. Save it again.") from error
