"""Reading results, whichever tool wrote them. The app, the commands and `evalcore.load` all start here."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from os import PathLike

import pandas as pd

from evalcore.errors import InputError
from evalcore.importers.preview import ImportOptions, ImportQuestion, Preview
from evalcore.importers.recorded import mismatch_warnings
from evalcore.importers.registry import read_raw_runs
from evalcore.importers.scaling import on_unit_scale
from evalcore.importers.source import Upload
from evalcore.run import Run
from evalcore.run_builder import RunBuilder
from evalcore.scale import Scale

__all__ = [
    "ImportOptions",
    "ImportQuestion",
    "OpenQuestionError",
    "Preview",
    "Question",
    "Source",
    "Upload",
    "load",
    "read",
    "read_cases",
    "read_run",
    "read_runs",
]

Source = str | PathLike[str] | Upload | pd.DataFrame
Question = ImportQuestion
Bounds = tuple[float, float]


class OpenQuestionError(InputError):
    """The file can be read once the user has answered a question about it."""


_AS_FOUND = ImportOptions()
_IN_PYTHON = {
    "scale": "State the scale, as in scale=(1, 5) or scale={'name': (1, 5)}.",
    "direction": "Say which, as in lower_is_better={'Bias': True}.",
    "words": "Correct it, or say what each word is worth, as in words={'good': 1, 'unsure': None}.",
    "mapping": "Name the score columns, as in columns={'accuracy': 'score'}.",
    "columns": "Give each its role, as in columns={'notes': 'ignore'}.",
    "twins": "Leave out all but one, as in columns={header: 'ignore'}, or give the later ones other roles.",
    "summary": "Pass summary_rows=True to leave it out, or summary_rows=False to count it as a case.",
    "repeats": "Remove the copy, or name the column that tells them apart, as in columns={'try': 'repeat'}.",
    "sheet": "Choose one, as in sheet='Results'.",
}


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

    Returns:
        The run, with every score converted to 0 to 1, where 1 is best.

    Raises:
        InputError: The file cannot be read, or leaves a question open. The message says what to pass.
    """
    if not isinstance(source, str | PathLike | Upload | pd.DataFrame):
        raise InputError(f"load takes a path or a DataFrame, not a {type(source).__name__}.")
    if isinstance(scale, str):
        raise InputError(_IN_PYTHON["scale"])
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
    )
    preview = read(source, options)
    questions = [replace(question, advice=_IN_PYTHON[question.topic]) for question in preview.questions]
    return _only_run(_scored_runs(replace(preview, questions=questions)), preview.file, "run=")


def read(source: Source, options: ImportOptions = _AS_FOUND) -> Preview:
    """Read as far as the file allows. What only the user can settle is left as a question."""
    preview = Preview(_name(source), options)
    try:
        content = source if isinstance(source, Upload | pd.DataFrame) else Upload.of(source)
        for raw in read_raw_runs(content, preview):
            if len(raw.run) == 0:
                raise InputError("it holds no cases.")
            run = on_unit_scale(raw, preview)
            mismatches = () if preview.questions else mismatch_warnings(run, raw, preview)
            notes = tuple(dict.fromkeys((*preview.notes, *run.notes)))
            warnings = tuple(dict.fromkeys((*preview.warnings, *run.warnings, *mismatches)))
            incomplete = run.incomplete or preview.incomplete
            preview.runs.append(replace(run, notes=notes, warnings=warnings, incomplete=incomplete))
        _check_metric_names(preview)
    except InputError as error:
        raise InputError(f"{preview.file}: {error}") from error
    return preview


def read_runs(source: Source, options: ImportOptions = _AS_FOUND) -> list[Run]:
    return _scored_runs(read(source, options))


def read_run(source: Source, options: ImportOptions = _AS_FOUND) -> Run:
    return _only_run(read_runs(source, options), _name(source), "--run ")


def read_cases(source: Source, options: ImportOptions = _AS_FOUND) -> Run:
    """Cases to score. Any scores that the file has are left behind, with the questions about them."""
    preview = read(source, options)
    _raise_first(
        [asked for asked in preview.questions if not asked.metric and asked.topic != "mapping"], preview
    )
    run = _only_run(_chosen(preview), preview.file, "--run ")
    return RunBuilder.from_cases(run, source=run.source).build() if run.metrics else run


def _name(source: Source) -> str:
    if isinstance(source, pd.DataFrame):
        return "DataFrame"
    return source.name if isinstance(source, Upload) else str(source)


def _raise_first(questions: list[ImportQuestion], preview: Preview) -> None:
    if questions:
        first = questions[0]
        others = [asked.metric for asked in questions[1:] if asked.topic == first.topic and asked.metric]
        also = f" The same goes for {', '.join(others)}." if others else ""
        met = preview.words.get(first.metric, []) if first.topic == "words" else []
        listed = f" Its words are: {', '.join(met)}." if len(met) > 1 else ""
        raise OpenQuestionError(f"{preview.file}: {first.problem}{listed}{also} {first.advice}")


def _scored_runs(preview: Preview) -> list[Run]:
    _raise_first(preview.questions, preview)
    runs = [run for run in _chosen(preview) if run.metrics]
    if not runs:
        hint = ", or name its score columns score.<metric>" if preview.columns else ""
        raise InputError(f"{preview.file}: it has no scores. Judge its cases with `evalcore score`{hint}.")
    return runs


def _chosen(preview: Preview) -> list[Run]:
    runs = preview.runs
    wanted = preview.options.run
    if wanted is None or len(runs) == 1:
        return runs
    matches = (
        [run for run in runs if run.name == wanted]
        or [run for number, run in enumerate(runs, 1) if str(number) == wanted]
        or [run for run in runs if wanted.casefold() in run.name.casefold()]
    )
    if not matches:
        raise InputError(f"{preview.file}: it has no run {wanted!r}. Its runs are {_listed(runs)}.")
    return matches


def _only_run(runs: list[Run], file: str, argument: str) -> Run:
    if len(runs) > 1:
        raise InputError(
            f"{file}: it holds {len(runs)} runs, {_listed(runs)}. "
            f"Choose one by its name or, in the whole file, its number, as in {argument}1."
        )
    return runs[0]


def _listed(runs: list[Run]) -> str:
    return ", ".join(repr(run.name) for run in runs)


def _check_metric_names(preview: Preview) -> None:
    """A misspelt name would leave a metric on the wrong scale without a word."""
    options = preview.options
    known = sorted({name for run in preview.runs for name in run.metrics} | preview.ignored)
    for name in (*options.scales, *options.lower_is_better, *options.ignored):
        if name not in known and known:
            close = get_close_matches(name, known, n=1, cutoff=0.5)
            advice = f"did you mean {close[0]!r}?" if close else f"its metrics are {', '.join(known)}."
            raise InputError(f"it has no metric named {name!r}; {advice}")
