"""Options that several commands share."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evalcore.errors import InputError

if TYPE_CHECKING:
    from evalcore.policy.decision import Decision
    from evalcore.run import Run

FileArgument = Annotated[
    Path, typer.Argument(help="Results, in any format that evalcore reads.", metavar="FILE")
]
PolicyOption = Annotated[
    Path | None,
    typer.Option(
        "--policy", metavar="POLICY.toml", help="A policy file. Default: the results' own thresholds."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def read_decision(path: Path | None) -> "Decision | None":
    if path is None:
        return None
    from evalcore.policy.file import read_policy

    return read_policy(path)


def protect_inputs(outputs: list[Path | None], *inputs: Path | None) -> None:
    for output in filter(None, outputs):
        if output.is_dir():
            raise InputError(f"{output} is a folder; give the path of a file to write.")
        if output.is_file() and any(path and path.exists() and output.samefile(path) for path in inputs):
            raise InputError(f"{output} is a file being read; choose another name for the output.")


def with_saved_labels(run: "Run") -> "Run":
    from evalcore.store.labels import with_workspace_labels
    from evalcore.store.workspace import Workspace

    workspace = Workspace()
    return with_workspace_labels(workspace, run) if workspace.path.exists() else run


def print_json(fields: dict[str, Any]) -> None:
    typer.echo(json.dumps(fields, indent=2, allow_nan=False))
