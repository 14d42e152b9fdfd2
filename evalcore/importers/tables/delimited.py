"""CSV and TSV. Only the head of the file is studied; a regular body is then read in columns."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from evalcore import limits
from evalcore.errors import InputError
from evalcore.importers.preview import Preview
from evalcore.importers.tables.cells import is_number
from evalcore.importers.tables.roles import is_known_header
from evalcore.importers.tables.summary_rows import is_named_like_a_total, is_remark, without_summary_rows
from evalcore.importers.tables.table import (
    HEADER_SEARCH_ROWS,
    Table,
    check_size,
    filled,
    header_position,
    warnings_above_header,
)
from evalcore.wording import counted

_HEAD_CHARACTERS = 2**20
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)


@dataclass(frozen=True)
class _FileHead:
    separator: str
    headers: list[str]
    rows: int  # Down to the header, and with it.
    lines: int
    spaced: bool  # A space follows each separator.
    fit: tuple[int, bool, int]
    above: list[list[str]]


def read_delimited(text: str, preview: Preview) -> Table:
    csv.field_size_limit(limits.MAX_FILE_BYTES)
    declared = _SEPARATOR_LINE.match(text)
    separators = declared[1] if declared and declared[1] not in '" ' else ",;\t|"
    head = max((_head(text[:_HEAD_CHARACTERS], one) for one in separators), key=lambda head: head.fit)
    check_size(1, len(head.headers))
    preview.warnings += warnings_above_header(head.above)
    # Arrow gives even an empty line a cell per column, and could not be stopped at the limit.
    most_cells = max(text.count("\n"), text.count("\r")) * len(head.headers)
    stray_quotes = not _quoted_by_the_rules(text, head.separator)
    irregular = head.spaced or stray_quotes or most_cells > max(len(text), _HEAD_CHARACTERS)
    frame = None if irregular else _regular_body(text, head)
    if frame is None:
        # Programs that write tabs often quote nothing, so their quotation marks are text.
        unquoted = stray_quotes and head.separator == "\t" and _one_row_per_line(text, head)
        frame = _irregular_body(text, head, preview, unquoted)
    return without_summary_rows(Table.of(frame, head.headers), preview)


def _head(text: str, separator: str) -> _FileHead:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = []
    line_ends = []
    for row in islice(reader, HEADER_SEARCH_ROWS):
        rows.append(row)
        line_ends.append(reader.line_num)
    at = header_position(rows)
    headers = rows[at]
    usual_width = Counter(len(row) for row in rows[at:] if row).most_common(1)
    regular = len(headers) > 1 and usual_width[0][0] == len(headers)
    line = next(islice(io.StringIO(text, newline=""), line_ends[at] - 1, None))
    spaced = len(headers) > 1 and line.count(separator + " ") >= len(headers) - 1
    # Under the wrong separator every line is one cell; a real table of one column has numbers in it.
    below = [cell for row in rows[at + 1 :] for cell in filled(row)] if len(headers) == 1 else []
    plausible = len(headers) > 1 or (bool(below) and all(map(is_number, below)))
    known = sum(map(is_known_header, headers[: limits.MAX_COLUMNS])) if plausible else 0
    return _FileHead(
        separator, headers, at + 1, line_ends[at], spaced, (known, regular, len(headers)), rows[:at]
    )


def _quoted_by_the_rules(text: str, separator: str) -> bool:
    """Arrow would let a stray quotation mark swallow the rows up to the next one."""
    if '"' not in text:
        return True
    ends = rf"\x{{{ord(separator):x}}}\r\n"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{ends}][^{ends}]*)?'
    whole = pa.scalar(text, pa.large_string())
    return bool(pc.match_substring_regex(whole, rf"\A{cell}(?:[{ends}]{cell})*\z").as_py())


def _one_row_per_line(text: str, head: _FileHead) -> bool:
    header, *lines = islice(io.StringIO(text, newline=""), head.lines - 1, None)
    widths = {line.count(head.separator) + 1 for line in lines if line.strip()}
    return '"' not in header and widths == {len(head.headers)}


def _regular_body(text: str, head: _FileHead) -> pd.DataFrame | None:
    names = [str(position) for position in range(len(head.headers))]
    try:
        body = arrow_csv.read_csv(
            pa.BufferReader(text.encode()),
            arrow_csv.ReadOptions(
                column_names=names, skip_rows=head.lines, block_size=2**22, use_threads=False
            ),
            arrow_csv.ParseOptions(
                delimiter=head.separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    frame: pd.DataFrame = body.to_pandas()
    return frame.set_axis(pd.RangeIndex(head.rows + 1, head.rows + 1 + len(frame)))


def _irregular_body(text: str, head: _FileHead, preview: Preview, unquoted: bool) -> pd.DataFrame:
    """Row by row, which can pad a short row and say where a broken one is."""
    lines = islice(io.StringIO(text, newline=""), head.lines, None)
    width = len(head.headers)
    named = len(filled(head.headers))
    rows: dict[int, list[str]] = {}
    short: list[int] = []
    number = last = head.rows
    reader = csv.reader(
        lines,
        delimiter=head.separator,
        skipinitialspace=head.spaced,
        strict=True,
        quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
    )
    try:
        for row in reader:
            number += 1
            if len(row) > width and filled(row[width:]):
                raise InputError(
                    f"row {number} has {len(row)} cells, and the header has {width}. A text or a decimal "
                    f"number with {head.separator!r} in it needs double quotes around it."
                )
            if any(map(str.strip, row)):
                remark = number > last + 1 and is_remark(filled(row))
                last = number
                if len(row) < named and not remark and not is_named_like_a_total(filled(row)):
                    short.append(number)
                rows[number] = row[:width]
                check_size(len(rows), width)
    except csv.Error as error:
        cause = "never closes; the file may be cut off" if "end of data" in str(error) else "is not doubled"
        raise InputError(f"row {number + 1} has a quotation mark that {cause}.") from None
    if short == [last]:
        raise InputError(
            f"row {last}, the last, has fewer cells than the header, so the file seems to be cut off. "
            "Export it again, or complete or remove that row."
        )
    if short:
        preview.warnings.append(
            f"{counted(len(short), 'row')} ended early, first row {short[0]}; missing cells count as empty."
        )
    padded = [row + [""] * (width - len(row)) for row in rows.values()]
    frame = pd.DataFrame(padded, pd.Index(rows), range(width), dtype="str")
    return frame.mask(frame == "")
