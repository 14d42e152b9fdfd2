"""Past a limit, the real command refuses, in a process whose memory and processor time are capped."""

import io
import struct
import subprocess
import sys

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from evalcore import limits
from tests.importers.given import zipped

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a cap on memory")

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (2 * 1024**3,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from evalcore.cli import main
main()
"""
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


def repeated_text():
    file = io.BytesIO()
    column = pa.DictionaryArray.from_arrays([0] * 100_000, ["x" * 100_000])
    parquet.write_table(pa.table({"input": column}), file, store_schema=False)
    return file.getvalue()


def scores_named(count):
    return ",".join(f"score.{number}" for number in range(count)) + "\n" + ",".join(["1"] * count)


PAST_A_LIMIT = {
    "unpacked archive": (large_archive, "unpacks to over"),
    "unpacked Parquet": (repeated_text, "unpacks to over"),
    "sheet": (far_cell, "cells, counting the empty ones"),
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
