"""Options that several commands share."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from evalcore.policy.decision import Decision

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


def print_json(fields: dict[str, Any]) -> None:
    typer.echo(json.dumps(fields, indent=2, allow_nan=False))
