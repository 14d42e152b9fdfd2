"""Reading files whole, with an answer proposed for all that they leave open."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import reduce
from os import PathLike

import pandas as pd

from evalcore.errors import InputError
from evalcore.importers.preview import ImportOptions, ImportQuestion, Preview, RawRun
from evalcore.importers.recorded import mismatch_warnings
from evalcore.importers.registry import read_raw_runs
from evalcore.importers.scaling import ask_about_scales, on_unit_scale
from evalcore.importers.source import Upload
from evalcore.importers.tables.roles import header_key
from evalcore.reading import Reading, SavedReading
from evalcore.run import Run
from evalcore.wording import listed, shortened

Source = str | PathLike[str] | Upload | pd.DataFrame
SavedReadings = Callable[[], Sequence[SavedReading]]  # Called only if a file leaves a question.
File = tuple[str, Upload | pd.DataFrame]

# The answer to one of these can settle or change every question after it.
_STAGES = ("sheet", "columns", "twins", "summary", "mapping", "repeats", "words")


def read_together(
    sources: Sequence[Source], options: ImportOptions, saved: SavedReadings = list
) -> list[Preview]:
    """One preview per file, under one proposal, since a command has one set of flags for all of them.

    Each round takes the proposed answers as given and reads again, so that the proposal is known to leave
    no question. If a run in `saved` came from a file with the same columns, its reading answers first.
    """
    files = [opened(source) for source in sources]
    previews = read_once(files, options)
    if not options.policy_metrics and (earlier_run := _with_same_columns(previews, saved)):
        options = replace(
            options, remembered=replace(earlier_run.reading, run=None), remembered_from=earlier_run.run
        )
        previews = read_once(files, options)
    asked: list[list[ImportQuestion]] = [[] for _ in files]
    proposed = Reading()
    while questions := _next_questions(previews):
        answers = reduce(Reading.completed_by, (question.answer for question in questions), proposed)
        if answers == proposed:
            break
        try:
            answered = read_once(files, options.completed_by(answers), asking=True)
        except InputError as error:  # The preview must stay, so that the guess can be corrected.
            previews[0].ask(ImportQuestion("columns", f"With the proposed answers, {error}"))
            break
        for earlier, preview in zip(asked, previews, strict=True):
            earlier += [question for question in preview.questions if question in questions]
        previews = answered
        proposed = answers
    for earlier, preview in zip(asked, previews, strict=True):
        unanswered = [replace(question, answer=Reading()) for question in preview.questions]
        preview.questions = earlier + unanswered
        preview.proposed = proposed
    return previews


def _next_questions(previews: list[Preview]) -> list[ImportQuestion]:
    questions = [question for preview in previews for question in preview.questions]
    stage = next((topic for topic in _STAGES if any(asked.topic == topic for asked in questions)), None)
    return [question for question in questions if stage in (None, question.topic)]


def _with_same_columns(previews: list[Preview], saved: SavedReadings) -> SavedReading | None:
    """The newest, and only for files that leave a question: any other reads the same in every workspace."""
    headers = {header_key(header) for preview in previews if preview.questions for header in preview.columns}
    alike = (
        each for each in reversed(saved() if headers else []) if headers == set(map(header_key, each.headers))
    )
    return next(alike, None)


def opened(source: Source) -> File:
    if isinstance(source, pd.DataFrame):
        return "DataFrame", source
    if isinstance(source, Upload):
        return source.name, source
    try:
        return str(source), Upload.of(source)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def read_once(files: Sequence[File], options: ImportOptions, asking: bool = False) -> list[Preview]:
    """As far as the options allow. What they leave open becomes a question."""
    # The rest of what is remembered holds only for a file that it fits, and is looked up where it applies.
    remembered = options.remembered
    general = Reading(
        words=remembered.words,
        ignored=remembered.ignored,
        unscore_outside=remembered.unscore_outside,
        summary_rows=remembered.summary_rows,
    )
    previews = [Preview(name, options.completed_by(general)) for name, _ in files]
    raw_runs: list[tuple[Preview, RawRun]] = []
    for preview, (name, content) in zip(previews, files, strict=True):
        try:
            raw_runs += [(preview, raw) for raw in read_raw_runs(content, preview)]
            if any(len(raw.run) == 0 for _, raw in raw_runs):
                raise InputError("it holds no cases.")
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        preview.ask_about_words()
    ask_about_scales(raw_runs, asking)
    for preview, raw in raw_runs:
        preview.runs.append(_finished(raw, preview))
    _check_names(previews, options)
    return previews


def _finished(raw: RawRun, preview: Preview) -> Run:
    run = on_unit_scale(raw, preview)
    options = preview.options
    if options.remembered_from:
        _say_what_is_recalled(run, preview)
    mismatches = () if preview.questions else mismatch_warnings(run, raw, preview)
    reading = Reading().completed_by(options)
    confirmed = (
        reading.stated() or preview.confirmed_columns or options.common_scale or options.remembered_from
    )
    return replace(
        run,
        notes=tuple(dict.fromkeys((*preview.notes, *run.notes))),
        warnings=tuple(dict.fromkeys((*preview.warnings, *run.warnings, *mismatches))),
        incomplete=run.incomplete or preview.incomplete,
        headers=tuple(preview.columns) if confirmed else (),
        reading=replace(
            reading,
            columns=preview.confirmed_columns,
            scales=run.scales,
            merge_repeats=preview.merges_repeats,
            lower_is_better={name: low for name, low in options.directions.items() if name not in run.scales},
            sheet=preview.sheet if options.sheet or options.remembered.sheet else None,
            run=run.name if options.run or options.remembered.run else None,
        ),
    )


def _say_what_is_recalled(run: Run, preview: Preview) -> None:
    """Nobody confirmed this reading for this file."""
    earlier = preview.options.remembered_from
    scales = "".join(f" {name} runs from {scale}." for name, scale in run.scales.items())
    preview.notes.append(f"It has the columns of {earlier!r}, and is read like it.{scales}")
    if left_out := sorted(preview.ignored & preview.options.remembered.ignored):
        preview.warnings.append(f"Not read as scores: {listed(left_out)}, as in {earlier!r}.")


def _check_names(previews: list[Preview], options: ImportOptions) -> None:
    """A misspelt name would leave a metric on the wrong scale without a word."""
    file = previews[0].file
    headers = [header for preview in previews for header in preview.columns]
    keys = set(map(header_key, headers))
    for given in options.columns if headers else ():
        if header_key(given) not in keys:
            raise InputError(
                f"{file}: it has no column {given!r}. Its columns are: {shortened(', '.join(headers), 2000)}."
            )
    metrics = {name for preview in previews for run in preview.runs for name in run.metrics}
    known = sorted(metrics.union(*(preview.ignored for preview in previews)))
    labels = [header for preview in previews for header in preview.label_columns]
    if not known or any(preview.is_open("mapping") for preview in previews):
        return
    for name in (*options.scales, *options.lower_is_better, *options.ignored):
        if name not in known and name not in labels:
            close = get_close_matches(name, known, n=1, cutoff=0.5)
            advice = f"did you mean {close[0]!r}?" if close else f"its metrics are {', '.join(known)}."
            raise InputError(f"{file}: it has no metric named {name!r}; {advice}")
