"""The `evalcore` command."""

import gc
import sys
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated

import typer

from evalcore.cli import app, check, compare, labels, report, runs, score, tune
from evalcore.errors import EvalcoreError, InputError
from evalcore.wording import printable

UNUSABLE = 2


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"evalcore {version('evalcore-tuner')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Choose and defend pass/fail thresholds on LLM evaluations.

    `evalcore` alone opens the app on the sample, and `evalcore FILE...` on your results (see `open --help`).
    """


def _commands() -> typer.Typer:
    commands = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    commands.callback()(_options)
    commands.command("open")(app.open_app)
    commands.command("score")(score.score)
    commands.command("check")(check.check)
    commands.command("tune")(tune.tune)
    commands.command("compare")(compare.compare)
    commands.command("report")(report.report)
    commands.command("import")(runs.import_)
    commands.command("export")(runs.export)
    commands.add_typer(runs.runs, name="runs")
    commands.add_typer(labels.labels, name="labels")
    return commands


def _with_command(arguments: list[str], names: set[str]) -> list[str]:
    """Anything but a command is for `open`."""
    first = arguments[0] if arguments else ""
    if first in {*names, "-h", "--help", "--version"}:
        return arguments
    if (
        first.isalpha()
        and (close := get_close_matches(first, names, cutoff=0.7))
        and not Path(first).exists()
    ):
        raise InputError(f"there is no command or file {first!r}; did you mean {close[0]!r}?")
    return ["open", *arguments]


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(50_000)  # At the default, collections during imports take a tenth of the start-up.
    arguments = sys.argv[1:] if arguments is None else arguments
    commands = _commands()
    names = {entry.name for entry in commands.registered_commands}
    names |= {entry.name for entry in commands.registered_groups}
    try:
        commands(_with_command(arguments, set(filter(None, names))), prog_name="evalcore")
    except EvalcoreError as error:
        typer.echo(printable(f"evalcore: {error}"), err=True)
        sys.exit(UNUSABLE)
