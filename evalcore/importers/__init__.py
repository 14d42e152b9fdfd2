"""Reading results, whichever tool wrote them. The app, the commands and `evalcore.load` all start here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from os import PathLike

import pandas as pd

from evalcore.errors import InputError
from evalcore.importers.advice import as_arguments
from evalcore.importers.preview import ImportOptions, ImportQuestion, Preview
from evalcore.importers.proposal import SavedReadings, Source, opened, read_once, read_together
from evalcore.importers.source import Upload
from evalcore.policy.arguments import given_decision
from evalcore.policy.decision import Decision
from evalcore.reading import Reading
from evalcore.run import Run
from evalcore.run_builder import RunBuilder
from evalcore.scale import Scale

__all__ = [
    "ImportOptions",
    "ImportQuestion",
    "OpenQuestionError",
    "Preview",
    "Source",
    "Upload",
    "load",
    "read",
    "read_cases",
    "read_files",
    "read_run",
    "read_runs",
]

Bounds = tuple[float, float]

_AS_FOUND = ImportOptions()


class OpenQuestionError(InputError):
    """The files can be read once the user has confirmed or corrected what is proposed."""

    def __init__(self, previews: Sequence[Preview]) -> None:
        self.previews = [preview for preview in previews if preview.questions]
        complete = all(preview.can_be_confirmed for preview in previews)
        self.proposed = previews[0].proposed if complete else None
        super().__init__(" ".join(f"{each.file}: {' Also, '.join(each.problems)}" for each in self.previews))


def load(
    source: Source,
    *,
    scale: Bounds | Mapping[str, Bounds] | None = None,
    lower_is_better: Mapping[str, bool] | Iterable[str] = (),
    columns: Mapping[str, str] | None = None,
    words: Mapping[str, float | None] | None = None,
    sheet: str | None = None,
    run: str | int | None = None,
    summary_rows: bool | None = None,
    encoding: str | None = None,
    merge_repeats: bool = False,
    unscore_outside: bool = False,
    policy: Decision | str | PathLike[str] | None = None,
) -> Run:
    """Read a results file, in any format that evalcore knows, or a pandas DataFrame.

    Args:
        source: The path of a file, or a DataFrame with a `score.<metric>` column per metric.
        scale: The lowest and highest possible score, as in `(1, 5)`: for every metric, or by metric.
        lower_is_better: The metrics that count faults, or a mapping from metrics to True or False.
        columns: The role of a table's columns by header, as in `{"accuracy": "score", "notes": "ignore"}`.
        words: The score that each category word stands for. None leaves the case unscored.
        sheet: The sheet to read, if a workbook has several with cases.
        run: The run to read, if the file has several: its name, a part of its name, or its number from 1.
        summary_rows: For a row at the foot of a table that could be a summary or a case: True leaves it out,
            and False counts it as a case.
        encoding: The text's encoding, as in `"cp1250"`, if it is taken for another.
        merge_repeats: Average the rows that share an id.
        unscore_outside: Leave a score that is outside its scale unscored.
        policy: A policy file's path, or a recommendation's `.policy`. The file is read as it remembers.

    Returns:
        The run, with every score converted to 0 to 1, where 1 is best.

    Raises:
        InputError: The file cannot be read, or leaves a question open. The message says what to pass.
    """
    if not isinstance(source, str | PathLike | Upload | pd.DataFrame):
        raise InputError(f"load takes a path or a DataFrame, not a {type(source).__name__}.")
    if isinstance(scale, str):
        raise InputError("State the scale, as in scale=(1, 5) or scale={'name': (1, 5)}.")
    if not isinstance(lower_is_better, Mapping):
        names = [lower_is_better] if isinstance(lower_is_better, str) else lower_is_better
        lower_is_better = dict.fromkeys(names, True)
    options = ImportOptions(
        scales={name: Scale(*bounds) for name, bounds in scale.items()} if isinstance(scale, Mapping) else {},
        common_scale=None if scale is None or isinstance(scale, Mapping) else Scale(*scale),
        lower_is_better=lower_is_better,
        columns=columns or {},
        words=words or {},
        sheet=sheet,
        run=None if run is None else str(run),
        summary_rows=summary_rows,
        encoding=encoding,
        merge_repeats=merge_repeats,
        unscore_outside=unscore_outside,
    )
    decision = given_decision(policy)
    try:
        return read_run(source, options.under(decision))
    except OpenQuestionError as error:
        if error.proposed:
            arguments = as_arguments(options.completed_by(error.proposed))
            error.args = (f"{error} To confirm the proposed reading, call load with {arguments}.",)
        raise


def read(source: Source, options: ImportOptions = _AS_FOUND, saved: SavedReadings = list) -> Preview:
    """Read a file whole. What only the user can settle is left as a question, with a proposed answer."""
    return read_together([source], options, saved)[0]


def read_files(
    sources: Sequence[Source], options: ImportOptions, saved: SavedReadings = list, one_run: bool = False
) -> list[list[Run]]:
    """The scored runs of each file, or with `one_run` the one that is chosen."""
    previews = read_together(sources, options, saved)
    found = [[run for run in _chosen(preview, one_run) if run.metrics] for preview in previews]
    for preview, runs in zip(previews, found, strict=True):
        if not runs and preview.can_be_confirmed:
            hint = ", or name its score columns with --column HEADER=score" if preview.columns else ""
            raise InputError(
                f"{preview.file}: it has no scores. Judge its cases with `evalcore score`{hint}."
            )
        if one_run and len(runs) > 1:
            _ask_which_run(runs, preview, previews)
    if any(preview.questions for preview in previews):
        raise OpenQuestionError(previews)
    return found


def read_runs(source: Source, options: ImportOptions = _AS_FOUND) -> list[Run]:
    return read_files([source], options)[0]


def read_run(source: Source, options: ImportOptions = _AS_FOUND) -> Run:
    return read_files([source], options, one_run=True)[0][0]


def read_cases(source: Source, options: ImportOptions = _AS_FOUND) -> Run:
    """Cases to score. Any scores that the file has are left behind, with the questions about them."""
    (preview,) = read_once([opened(source)], options)
    preview.questions = [
        asked for asked in preview.questions if not asked.metric and asked.topic != "mapping"
    ]
    guessed = preview.guessed_columns
    if answer := next((header for header in guessed if guessed[header] == "actual_output"), None):
        # Judge calls are about to be paid for on the strength of this guess.
        preview.ask(ImportQuestion("mapping", f"{answer!r} seems to hold the answers.", Reading(guessed)))
    runs = _chosen(preview, one_run=True)
    if len(runs) > 1:
        _ask_which_run(runs, preview, [preview])
    if preview.questions:
        preview.proposed = reduce(Reading.completed_by, (asked.answer for asked in preview.questions))
        raise OpenQuestionError([preview])
    return RunBuilder.from_cases(runs[0], source=runs[0].source).build() if runs[0].metrics else runs[0]


def _chosen(preview: Preview, one_run: bool) -> list[Run]:
    runs = preview.runs
    wanted = preview.options.run
    if len(runs) < 2:
        return runs
    if wanted is None:
        recalled = [run for run in runs if one_run and run.name == preview.options.remembered.run]
        others = _listed([run for run in runs if run not in recalled])
        warning = f"The policy reads the run {_listed(recalled)}. Left out: {others}. Choose with --run."
        return [replace(run, warnings=(*run.warnings, warning)) for run in recalled] or runs
    matches = (
        [run for run in runs if run.name == wanted]
        or [run for number, run in enumerate(runs, 1) if str(number) == wanted]
        or [run for run in runs if wanted.casefold() in run.name.casefold()]
    )
    if not matches:
        raise InputError(f"{preview.file}: it has no run {wanted!r}. Its runs are {_listed(runs)}.")
    return matches


def _ask_which_run(runs: list[Run], preview: Preview, previews: list[Preview]) -> None:
    """The last is proposed, since files list versions oldest first."""
    problem = f"it holds {len(runs)} runs, {_listed(runs)}. Choose one by its name or its number in the file."
    several = [[run.name for run in each.runs] for each in previews if each.runs[1:]]
    everywhere = all(runs[-1].name in names for names in several)
    answer = Reading(run=runs[-1].name if everywhere else str(min(map(len, several))))
    preview.ask(ImportQuestion("run", problem, answer))
    for each in previews:
        each.proposed = each.proposed.completed_by(answer)


def _listed(runs: list[Run]) -> str:
    return ", ".join(repr(run.name) for run in runs)
