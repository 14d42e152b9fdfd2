"""`evalcore history`: runs over time under one policy."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalcore.cli.options import (
    JsonOption,
    PolicyOption,
    StrictOption,
    ThresholdOption,
    print_json,
    read_decision,
    under_flags,
)
from evalcore.cli.reading import ReadingFlags, with_reading_options
from evalcore.errors import InputError
from evalcore.store.lookup import open_entry, saved_entries
from evalcore.wording import counted, percent

if TYPE_CHECKING:
    from evalcore.analysis.history import History

METRICS_SHOWN = 4
CASES_SHOWN = 10


@with_reading_options
def history(
    reading: ReadingFlags,
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Results files or saved runs. Default: all saved runs.", metavar="[RUN...]"),
    ] = None,
    policy: PolicyOption = None,
    threshold: ThresholdOption = None,
    strict: StrictOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show runs over time, any lasting decline, and the cases that keep flipping.

    One policy is applied to all: without --policy, the newest run's own.
    """
    from evalcore.analysis.history import history_of
    from evalcore.analysis.timeline import latest_entries, oldest_first
    from evalcore.run_builder import numbered

    decision = read_decision(policy)
    warnings: list[str] = []
    if files:
        runs = replace(reading, print_warnings=False).files(files, decision)
        runs = [
            replace(run, name=name)
            for run, name in zip(runs, numbered(run.name for run in runs), strict=True)
        ]
        runs = oldest_first(runs, [run.origin.date for run in runs])
    else:
        entries, warnings = latest_entries(saved_entries())
        runs = list(map(open_entry, entries))
    if not runs:
        raise InputError("The workspace has no scored runs yet. Name some files, or `evalcore import` them.")
    if decision is None or threshold or strict:
        decision = under_flags(runs[-1], decision, threshold, strict).decision
    found = history_of(runs, decision, warnings)
    if as_json:
        print_json(found.to_dict())
    else:
        _print(found)


def _print(found: "History") -> None:
    from evalcore.cli.terminal import print_frame, print_warnings, say

    say(f"{counted(len(found.runs), 'run')} under {found.verdicts[-1].policy.summary}", "bold")
    _print_runs(found)
    for sentence in found.change_sentences:
        say(f"* {sentence}")
    if flipping := len(found.flipping_rows):
        say()
        most = f"; these {CASES_SHOWN} flip most" if flipping > CASES_SHOWN else ""
        say(found.flipping_title + most, "bold")
        table = found.flipping_table(slice(CASES_SHOWN), input_length=50)
        print_frame(table, text_columns=len(table.columns) - 1)
    print_warnings(found.warnings)
    say(found.headline, "bold red" if found.decline else "bold")


def _print_runs(found: "History") -> None:
    from evalcore.cli.terminal import print_table, say

    runs = found.runs
    names = [
        run.name + " (incomplete)" * bool(run.incomplete) + " *" * bool(changes)
        for run, changes in zip(runs, found.changes, strict=True)
    ]
    about = {
        "Run": names,
        "Date": [run.origin.day for run in runs],
        "Commit": [run.origin.short_commit for run in runs],
    }
    about = {heading: cells for heading, cells in about.items() if any(cells)}
    figures = {
        "Pass": [rate.counts() for rate in found.rates],
        "Rate": [percent(rate.share or 0) for rate in found.rates],
        "Likely": [rate.span for rate in found.rates],
    }
    if any(each.counts.unscored for each in found.verdicts):
        figures["Unscored"] = [f"{each.counts.unscored:,}" for each in found.verdicts]
    by_metric = []
    for name, rows in found.metrics.groupby("metric", observed=True):
        judging = rows["rate"].notna().any()
        values = rows.set_index("position")["rate" if judging else "mean"].dropna()
        cells = [
            (percent(values[at]) if judging else f"{values[at]:.3f}") if at in values else "–"
            for at in range(len(runs))
        ]
        by_metric.append((str(name) if judging else f"{name}, mean", cells))
    columns = [*about.items(), *figures.items(), *by_metric[:METRICS_SHOWN]]
    headings, cells_by_column = zip(*columns, strict=True)
    print_table(headings, zip(*cells_by_column, strict=True), text_columns=len(about))
    if (more := len(by_metric) - METRICS_SHOWN) > 0:
        say(f"--json has {counted(more, 'more metric')}.", "dim")
