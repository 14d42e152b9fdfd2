"""The results file: a line of settings, then a line a case."""

import json
from typing import IO, Any

from evalcore.exporters.columns import Export
from evalcore.policy.rules import Policy
from evalcore.run import Run


def write_json_lines(run: Run, policy: Policy | None, file: IO[bytes]) -> None:
    export = Export(run, policy)
    file.write(_line(export.settings() | {"cases": len(run), "columns": export.headers}))
    for row in export.rows():
        cells = zip(export.headers, row, strict=True)
        file.write(_line({header: cell for header, cell in cells if cell is not None}))


def _line(record: dict[str, Any]) -> bytes:
    return (json.dumps(record, ensure_ascii=False, default=str) + "\n").encode(errors="replace")
