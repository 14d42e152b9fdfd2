"""Past a limit, the real command refuses, in a process whose memory and processor time are capped."""

import io
import itertools
import struct
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pytest
import xlsxwriter
import xlwt
from pyarrow import parquet

from evalcore import limits
from evalcore.importers import read
from tests.importers.given import refusal, texts, upload, zipped

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a cap on memory")

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (2 * 1024**3,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from evalcore.cli import main
main()
"""
LONG = "x" * 100_000
DELTA = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
WIDE = "id,score.a," + ",".join(f"c{column}" for column in range(1000)) + "\n"


def check(path):
    return subprocess.run([sys.executable, "-c", CAPPED, "check", path], capture_output=True, text=True)


def large_archive():
    archive = bytearray(zipped({"header.json": "{}"}))
    struct.pack_into("<I", archive, archive.rindex(b"PK\x01\x02") + 24, limits.MAX_UNPACKED_BYTES + 1)
    return archive


def far_cell():
    book = openpyxl.Workbook()
    file = io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(file)
    return file.getvalue()


def xlsx(text, rows, cell='<c r="{}" t="s"><v>{}</v></c>'):
    """Each of these workbooks has the header `input`, and the text in every row under it."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet().write(0, 0, "input")
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    cells = "".join(f"<row>{cell.format(f'A{row + 1}', min(row, 1))}</row>" for row in range(rows + 1))
    members["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
    members["xl/sharedStrings.xml"] = f"<sst><si><t>input</t></si><si><t>{text}</t></si></sst>"
    return zipped(members)


def xlsb(text, rows, column=0):
    def seven_bit(number):
        return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + seven_bit(number // 128)

    def record(kind, body=b""):
        return seven_bit(kind) + seven_bit(len(body)) + body

    def wide(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    cells = b"".join(
        record(0, struct.pack("<I13x", row)) + record(7, struct.pack("<3I", row and column, 0, min(row, 1)))
        for row in range(rows + 1)
    )
    texts = b"".join(record(19, b"\0" + wide(words)) for words in ("input", text))
    ends = record(146) + record(130)  # Of the cells and of the sheet.
    sheet = record(156, bytes(8) + wide("r") + wide("a"))
    link = '<Relationships><Relationship Id="{}" Type="{}/{}" Target="{}"/></Relationships>'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    return zipped(
        {
            "_rels/.rels": link.format("w", kinds, "officeDocument", "xl/workbook.bin"),
            "xl/_rels/workbook.bin.rels": link.format("r", kinds, "worksheet", "worksheets/a.bin"),
            "xl/workbook.bin": record(131) + sheet + record(144) + record(157, bytes(26)) + record(132),
            "xl/sharedStrings.bin": record(159, struct.pack("<2I", 2, 2)) + texts + record(160),
            "xl/worksheets/a.bin": record(129) + record(148, bytes(16)) + record(145) + cells + ends,
        }
    )


def xls(text, rows, columns=1):
    book = xlwt.Workbook()
    sheet = book.add_sheet("a")
    sheet.write(0, 0, "input")
    for row, column in itertools.product(range(rows), range(columns)):
        sheet.write(row + 1, column, text)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def ods(text, rows, columns=1, gap=1):
    def row(words, down, across):
        cell = f'office:value-type="string"><text:p>{words}</text:p></table:table-cell' if words else "/"
        return (
            f'<table:table-row table:number-rows-repeated="{down}">'
            f'<table:table-cell table:number-columns-repeated="{across}" {cell}>'
            '<table:table-cell table:number-columns-repeated="1000"/></table:table-row>'
        )

    # LibreOffice ends a formatted sheet with its million empty rows.
    table = row("input", 1, 1) + row("", gap, 1) + row(text, rows, columns) + row("", 1_048_000, 15_000)
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<office:body><table:table table:name="a">{table}</table:table></office:body>',
        }
    )


def parquet_of(column, copies=1, **options):
    file = io.BytesIO()
    table = pa.table({"input": pa.chunked_array([column] * copies)})
    parquet.write_table(table, file, **{"compression": "zstd", "store_schema": False} | options)
    return file.getvalue()


def repeated(value, times=100_000):
    return pa.DictionaryArray.from_arrays([0] * times, [value])


def one_list(values):
    return pa.ListArray.from_arrays([0, len(values)], values)


def scores_named(count):
    return ",".join(f"score.{number}" for number in range(count)) + "\n" + ",".join(["1"] * count)


UNPACKS_TOO_FAR = {
    "xlsx text": lambda: xlsx(LONG, 100_000),
    "xlsx text longer than a chunk": lambda: xlsx(LONG * 100, 1000),
    "xlsx text after a formula": lambda: xlsx(LONG, 100_000, "<c t='s' r='{}'><f>1</f><v>{}</v></c>"),
    "xlsb text": lambda: xlsb(LONG, 100_000),
    "xls text": lambda: xls("x" * 32_000, 1000, 100),
    "ods text": lambda: ods(LONG, 1000, 100),
    "ods short cells": lambda: ods("x", 1_000_000, 40),
    "ods spaces": lambda: ods('<text:s text:c="30000"/>', 100_000),
    "Parquet text": lambda: parquet_of(repeated(LONG)),
    "Parquet binary": lambda: parquet_of(repeated(LONG.encode())),
    "Parquet fixed size": lambda: parquet_of(pa.nulls(100, pa.binary(100_000)), 300),
    "Parquet delta": lambda: parquet_of(pa.array([LONG] * 100), 220, **DELTA),
    "Parquet list of texts": lambda: parquet_of(one_list(repeated(LONG))),
    "Parquet list of nothing": lambda: parquet_of(one_list(pa.nulls(1_000_000, pa.int8())), 270),
    "Parquet list of structs": lambda: parquet_of(pa.array([[{"a": 1}] * 100_000]), 400),
    "Parquet missing lists": lambda: parquet_of(
        pa.nulls(100, pa.list_(pa.int64(), 100_000)), 30, store_schema=True
    ),
    "Parquet struct": lambda: parquet_of(pa.StructArray.from_arrays([repeated(LONG)], ["a"])),
    "Parquet map": lambda: parquet_of(pa.MapArray.from_arrays([0, 100_000], repeated("a"), repeated(LONG))),
}
PAST_A_LIMIT = {
    **{name: (make, "unpacks to over") for name, make in UNPACKS_TOO_FAR.items()},
    "unpacked archive": (large_archive, "unpacks to over"),
    "sheet": (far_cell, "cells, counting the empty ones"),
    "xlsb sheet": (lambda: xlsb("x", 10_000, column=16_000), "cells, counting the empty ones"),
    "ods sheet": (lambda: ods("x", 1, 90, gap=1_000_000), "cells, counting the empty ones"),
    "tall sheet": (lambda: ods("x", 1, gap=40_000_000), "rows in a sheet"),
    "wide sheet": (lambda: xlsb("x", 5, column=8_000_000), "columns in a sheet"),
    "nesting": (lambda: "[" * 100_000, "nested over"),
    "cases": (lambda: "input,score.a\n" + "q,1\n" * (limits.MAX_CASES + 1), "2,000,001 cases"),
    "metrics": (lambda: scores_named(limits.MAX_METRICS + 1), "201 metrics"),
    "columns": (lambda: scores_named(100_000), "columns"),
    "repeats": (lambda: "id,repeat,score.a\n" + "".join(f"x,{n},1\n" for n in range(1001)), "repeats"),
    "short rows": (lambda: WIDE + "x,1\n" * 500_000, "cells"),
    "a key a line": (lambda: "".join(f'{{"a{n}": 1, "b{n}": 1}}\n' for n in range(100_000)), "columns"),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_the_refusal(limit, tmp_path):
    make, message = PAST_A_LIMIT[limit]
    content = make()
    (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
    ran = check(tmp_path / "file")
    assert (ran.returncode, message in ran.stderr, "limit" in ran.stderr) == (2, True, True), ran.stderr


def test_a_file_is_refused_by_its_size_alone(tmp_path):
    with (tmp_path / "file").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES * 4)
    assert "over the limit of 1 GB" in check(tmp_path / "file").stderr


def test_empty_lines_under_a_wide_header_cost_no_memory(tmp_path):
    (tmp_path / "file").write_text(WIDE + "x,1" + "," * 1000 + "\n" * 1_000_000)
    assert check(tmp_path / "file").returncode == 0


@pytest.mark.parametrize(
    "make",
    [
        xlsx,
        xlsb,
        xls,
        ods,
        lambda text, rows: parquet_of(repeated(text, rows)),
        lambda text, rows: parquet_of(pa.array([text] * rows), **DELTA),
    ],
)
def test_a_repeated_text_opens_up_to_the_limit(make, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1_000_000)
    text = "x" * 10_000
    assert texts(read(upload(make(text, 95))).runs[0], "input") == [text] * 95
    assert "unpacks to over" in refusal(make(text, 105))


def test_the_empty_rows_that_end_a_sheet_cost_no_memory(tmp_path):
    (tmp_path / "file").write_bytes(ods("Why?", 3))
    assert "it has no scores" in check(tmp_path / "file").stderr


def test_a_count_that_is_no_number_is_damage():
    assert "damaged" in refusal(ods("x", "many"))
