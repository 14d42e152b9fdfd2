"""The `evalcore` command."""

import atexit
import gc
import io
import os
import sys
import traceback
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated

import typer

from evalcore.cli import answers, app, check, compare, history, labels, proposal, report, runs, score, tune
from evalcore.cli.options import print_json
from evalcore.errors import EvalcoreError, InputError
from evalcore.store.lookup import saved_entries
from evalcore.wording import PLAIN_SIGNS, printable

UNUSABLE = 2
INTERRUPTED = 130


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
    commands.command("history")(history.history)
    commands.command("report")(report.report)
    commands.command("import")(runs.import_)
    commands.command("export")(runs.export)
    commands.add_typer(runs.runs, name="runs")
    commands.add_typer(labels.labels, name="labels")
    commands.add_typer(answers.answers, name="answers")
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
        and all(entry.name != first for entry in saved_entries())
    ):
        raise InputError(f"there is no command or file {first!r}; did you mean {close[0]!r}?")
    return ["open", *arguments]


def _run(arguments: list[str]) -> int:
    commands = _commands()
    names = {entry.name for entry in commands.registered_commands}
    names |= {entry.name for entry in commands.registered_groups}
    arguments = _with_command(arguments, set(filter(None, names)))
    # Left to itself, Typer exits with 1 on an abort, and 1 means that the gate fails.
    code = commands(arguments, prog_name="evalcore", standalone_mode=False)
    sys.stdout.flush()
    return int(code or 0)


def _explain(error: BaseException, arguments: list[str]) -> str:
    """Print why a command ended without an answer, and give that in a sentence."""
    if isinstance(error, typer.TyperException) and hasattr(error, "show"):  # A mistake in the arguments.
        error.show()
        return error.format_message()
    cause = str(error)
    if isinstance(error, OSError):
        cause = f"{error.filename or 'The output'} cannot be used: {error.strerror}."
    elif isinstance(error, SystemExit):
        cause = "It was stopped before it finished, as by a closed pipe."
    elif not isinstance(error, EvalcoreError):
        cause = f"An unforeseen error: {error!r}. To see where, set EVALCORE_TRACEBACK=1."
        if os.environ.get("EVALCORE_TRACEBACK"):
            traceback.print_exception(error)
    with suppress(OSError):
        typer.echo(printable(f"evalcore: {cause}"), err=True)
        if isinstance(error, InputError):
            proposal.print_proposal(error, arguments)
    return cause


def _report_no_answer(arguments: list[str], cause: str, flags: list[str]) -> None:
    """Whoever reads only the files or the JSON must learn of it too."""
    if any(word.startswith(("--junit", "--markdown")) for word in arguments):  # Even if `check` is misspelt.
        check.report_undecided(arguments, cause)
    is_check = arguments[:1] == ["check"]
    if "--json" in arguments:
        fields: dict[str, object] = {"error": cause} | (
            {"gate": "unusable", "reason": cause} if is_check else {}
        )
        print_json(fields | ({"suggested_flags": flags} if flags else {}))
    sys.stdout.flush()


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(50_000)  # At the default, collections during imports take a tenth of the start-up.
    atexit.register(gc.freeze)  # The last collection would free only what the system is about to.
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=PLAIN_SIGNS)
    flags: list[str] = []
    try:
        code = _run(arguments)
        cause = "It was interrupted." if code == INTERRUPTED else ""
    except (Exception, SystemExit) as error:
        code = UNUSABLE
        cause = _explain(error, arguments) or "It ended without an answer."
        flags = proposal.suggested_flags(error) if isinstance(error, InputError) else []
    if cause:
        try:
            _report_no_answer(arguments, cause, flags)
        except Exception:  # The exit code is all that is left to say it with, and Python's own is 1.
            sys.stdout = io.StringIO()
    sys.exit(code)
