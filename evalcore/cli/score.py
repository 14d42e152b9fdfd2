"""`evalcore score`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalcore.cli.options import protect_inputs
from evalcore.cli.reading import Reading, with_reading_options
from evalcore.errors import EvalcoreError

if TYPE_CHECKING:
    from evalcore.scoring.job import Job

INTERRUPTED = 130


@with_reading_options
def score(
    reading: Reading,
    cases: Annotated[Path, typer.Argument(help="A file of cases: CSV, JSON, JSONL or a spreadsheet.")],
    suite: Annotated[Path, typer.Option(help="A TOML file with one [[metric]] table per metric.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write the results here: .jsonl, .csv or .xlsx."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="The run's name. By default, that of the cases.")] = None,
    concurrency: Annotated[int, typer.Option(help="The most judge calls at a time.")] = 20,
    repeats: Annotated[
        int, typer.Option(help="Ask each question this many times, and keep every answer.")
    ] = 1,
    max_calls: Annotated[int | None, typer.Option(min=0, help="Stop after this many judge calls.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count the judge calls needed; make none.")
    ] = False,
) -> None:
    """Score cases with a suite of metrics, paying only for answers that are not cached."""
    import numpy as np

    from evalcore.exporters import write_results
    from evalcore.judge.budget import CallBudget
    from evalcore.scoring.job import Job
    from evalcore.scoring.runners import run_with_progress
    from evalcore.scoring.suite import read_suite
    from evalcore.scoring.summary import gaps, summary
    from evalcore.store.runs import save_run

    metrics = read_suite(suite)
    given = reading.cases(cases)
    given = replace(given, name=(name or "").strip() or given.name)
    job = Job(given, metrics, concurrency=concurrency, repeats=repeats, budget=CallBudget(max_calls))
    protect_inputs([output], cases, suite)
    if dry_run:
        return _print_estimate(job)
    try:
        run = run_with_progress(job)
    except KeyboardInterrupt:
        typer.echo("Stopped. The answers so far are cached; run the same command to go on.", err=True)
        raise typer.Exit(INTERRUPTED) from None
    stopped = job.budget.stopped
    if not job.has_results:
        raise EvalcoreError(stopped)
    save_run(job.workspace, run)
    if output:
        write_results(run, output)
    typer.echo(summary(run, job))
    typer.echo(f"Saved in the workspace{f' and in {output}' if output else ''}.")
    if stopped:
        raise EvalcoreError(f"{stopped} The answers so far are cached; run the same command to go on.")
    if all(np.isnan(metric.scores).all() for metric in run.metrics.values()):
        raise EvalcoreError(
            f"No case got a score. {next(iter(gaps(run)), 'No metric applies to any of them.')}"
        )
    return None


def _print_estimate(job: "Job") -> None:
    from evalcore.judge.client import run_sync
    from evalcore.scoring.preflight import estimate
    from evalcore.wording import counted, printable

    estimates = run_sync(estimate(job))
    needed = sum(each.needed for each in estimates)
    cached = sum(each.cached for each in estimates)
    typer.echo(
        f"{counted(len(job.cases), 'case')}: {counted(needed, 'judge call')} needed, {cached:,} cached."
    )
    width = max(len(each.metric) for each in estimates)
    for each in estimates:
        cost = f"{each.needed:,} needed, {each.cached:,} cached ({each.judge})" if each.judge else "no judge"
        gap = (
            f"; a field is missing in {counted(each.incomplete_cases, 'case')}"
            if each.incomplete_cases
            else ""
        )
        typer.echo(printable(f"  {each.metric:<{width}}  {cost}{gap}"))
