"""Writing a run to a file that reads back the same."""

import io
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import IO

from evalcore.errors import InputError
from evalcore.exporters.json_lines import write_json_lines
from evalcore.exporters.spreadsheets import write_csv, write_excel
from evalcore.files import write_file
from evalcore.policy.rules import Policy
from evalcore.run import Run

Writer = Callable[[Run, Policy | None, IO[bytes]], None]
WRITERS: dict[str, Writer] = {".csv": write_csv, ".xlsx": write_excel, ".jsonl": write_json_lines}


def write_results(run: Run, path: str | PathLike[str]) -> None:
    """The whole run with no verdicts: as JSON Lines, unless the extension names another format."""
    extension = Path(path).suffix.lower()
    write_file(Path(path), export_bytes(run, None, extension if extension in WRITERS else ".jsonl"))


def export_run(run: Run, policy: Policy, path: str | PathLike[str]) -> None:
    """The run with its verdicts under the policy, in the format that the file's extension names."""
    target = Path(path)
    if target.suffix.lower() not in WRITERS:
        raise InputError(f"{target.name} names no format; end it in {', '.join(WRITERS)}.")
    write_file(target, export_bytes(run, policy, target.suffix.lower()))


def export_bytes(run: Run, policy: Policy | None, extension: str) -> bytes:
    file = io.BytesIO()
    WRITERS[extension](run, policy, file)
    return file.getvalue()
