"""The flags that say how to read a file, shared by every command that reads one."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from math import isfinite
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evalcore.cli.saved import entry_for
from evalcore.errors import InputError
from evalcore.scale import Scale
from evalcore.store.lookup import open_entry
from evalcore.wording import printable

if TYPE_CHECKING:
    from evalcore.importers import ImportOptions
    from evalcore.policy.decision import Decision
    from evalcore.reading import SavedReading
    from evalcore.run import Run
    from evalcore.store.runs import RunEntry

File = str | PathLike[str]


def _flag(name: str, help_text: str, metavar: str | None = None) -> Any:
    return typer.Option(
        name, help=help_text, metavar=metavar, show_default=False, rich_help_panel="Reading the file"
    )


@dataclass(frozen=True)
class ReadingFlags:
    scale: Annotated[
        list[str] | None, _flag("--scale", "The scale of one metric or of all, as in 1:5.", "[NAME=]LOW:HIGH")
    ] = None
    lower_is_better: Annotated[
        list[str] | None, _flag("--lower-is-better", "This metric or label counts faults.", "NAME")
    ] = None
    higher_is_better: Annotated[
        list[str] | None, _flag("--higher-is-better", "This metric does not count faults.", "NAME")
    ] = None
    word: Annotated[
        list[str] | None, _flag("--word", "What a word is worth; none is unscored.", "[NAME:]WORD=SCORE")
    ] = None
    column: Annotated[
        list[str] | None, _flag("--column", "A column's role: score, id, input, label, tag...", "HEADER=ROLE")
    ] = None
    ignore: Annotated[list[str] | None, _flag("--ignore", "Leave this metric out.", "NAME")] = None
    which_run: Annotated[
        str | None, _flag("--run", "Which of the file's runs: its name or number.", "RUN")
    ] = None
    sheet: Annotated[str | None, _flag("--sheet", "Which sheet of a workbook.", "NAME")] = None
    encoding: Annotated[str | None, _flag("--encoding", "The text's encoding, as in cp1250.", "NAME")] = None
    merge_repeats: Annotated[bool, _flag("--merge-repeats", "Average the rows that share an id.")] = False
    unscore_outside: Annotated[
        bool, _flag("--unscore-outside", "Leave a score that is outside its scale unscored.")
    ] = False
    summary_rows: Annotated[
        bool | None,
        _flag("--summary-rows/--no-summary-rows", "Whether doubtful last rows are summaries or cases."),
    ] = None
    print_warnings: bool = True  # Not a flag. Off for a command that prints them beside its verdict.

    def options(self, decision: "Decision | None" = None) -> "ImportOptions":
        """The flags overrule what the decision remembers, and so does a format that states its own scales."""
        from evalcore.importers import ImportOptions

        scales = dict(map(_scale, self.scale or ()))
        common = scales.pop("", None)
        return ImportOptions(
            scales=scales,
            common_scale=common,
            lower_is_better=dict.fromkeys(self.lower_is_better or (), True)
            | dict.fromkeys(self.higher_is_better or (), False),
            words={word: _worth(score) for word, score in _pairs(self.word, "--word", "good=1")},
            columns=dict(_pairs(self.column, "--column", "accuracy=score")),
            ignored=frozenset(self.ignore or ()),
            sheet=self.sheet,
            run=self.which_run,
            encoding=self.encoding,
            merge_repeats=self.merge_repeats,
            unscore_outside=self.unscore_outside,
            summary_rows=self.summary_rows,
        ).under(decision)

    def files(
        self, paths: Sequence[File], decision: "Decision | None" = None, one_run: bool = False
    ) -> list["Run"]:
        """The runs of all these files and saved runs, or with `one_run` one of each."""
        from evalcore.importers import read_files

        entries = list(map(entry_for, paths))
        if unscored := next((entry for entry in entries if entry and not entry.metrics), None):
            raise InputError(f"{unscored.name} has no scores. Judge its cases with `evalcore score`.")
        files = [path for path, entry in zip(paths, entries, strict=True) if entry is None]
        read = iter(read_files(files, self.options(decision), _saved_readings, one_run) if files else ())
        found = [[self._saved(entry, alone=not files)] if entry else next(read) for entry in entries]
        for runs in found:
            self._print_remarks(runs)
        return [run for runs in found for run in runs]

    def run(self, path: File, decision: "Decision | None" = None) -> "Run":
        return self.files([path], decision, one_run=True)[0]

    def cases(self, path: File) -> "Run":
        from evalcore.importers import read_cases
        from evalcore.run_builder import RunBuilder

        if entry := entry_for(path):
            run = RunBuilder.from_cases(self._saved(entry, alone=True)).build()
        else:
            run = read_cases(path, self.options())
        self._print_remarks([run])
        return run

    def _saved(self, entry: "RunEntry", alone: bool) -> "Run":
        """`alone` if there is no file beside it that the flags could be meant for."""
        run = open_entry(entry)
        if alone and self != ReadingFlags(print_warnings=self.print_warnings):
            unused = f"{run.name} was read when it was saved, so the flags for reading a file change nothing."
            return replace(run, warnings=(*run.warnings, unused))
        return run

    def _print_remarks(self, runs: Sequence["Run"]) -> None:
        from evalcore.analysis.warnings import remarks_on

        for remark in remarks_on(runs, warnings=self.print_warnings):
            typer.echo(printable(f"Note: {remark}"), err=True)


def _saved_readings() -> list["SavedReading"]:
    from evalcore.store.readings import saved_readings
    from evalcore.store.workspace import Workspace

    return saved_readings(Workspace())


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading flags in place of its `reading` parameter, which receives them as one."""
    settings = inspect.signature(ReadingFlags).parameters.values()
    flags = [p.replace(kind=p.KEYWORD_ONLY) for p in settings if p.name != "print_warnings"]
    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in own if p.name != "reading"] + flags

    @wraps(command)
    def with_flags(**given: Any) -> None:
        reading = ReadingFlags(**{flag.name: given.pop(flag.name, flag.default) for flag in flags})
        command(**given, reading=reading)

    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def _scale(given: str) -> tuple[str, Scale]:
    name, _, bounds = given.rpartition("=")
    try:
        low, high = map(float, bounds.split(":"))
    except ValueError:
        raise InputError(f"--scale takes LOW:HIGH or NAME=LOW:HIGH, as in 1:5; not {given!r}.") from None
    return name, Scale(low, high)


def _pairs(given: list[str] | None, flag: str, example: str) -> list[tuple[str, str]]:
    for text in given or ():
        if "=" not in text:
            raise InputError(f"{flag} takes a pair, as in {flag} {example}; not {text!r}.")
    return [text.rpartition("=")[::2] for text in given or ()]


def _worth(text: str) -> float | None:
    if text.lower() == "none":
        return None
    try:
        if isfinite(float(text)):
            return float(text)
    except ValueError:
        pass
    raise InputError(f"--word gives a word a number or none, not {text!r}.")
