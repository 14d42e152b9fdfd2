"""`evalcore score`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalcore.cli.options import protect_inputs
from evalcore.cli.reading import ReadingFlags, with_reading_options
from evalcore.errors import EvalcoreError
from evalcore.store.lookup import saved_entries
from evalcore.wording import counted, printable

if TYPE_CHECKING:
    from evalcore.scoring.estimates import Estimate

INTERRUPTED = 130
HOW_TO_GO_ON = "The answers so far are cached; run the same command to go on."


@with_reading_options
def score(
    reading: ReadingFlags,
    cases: Annotated[Path, typer.Argument(help="A file of cases, such as a CSV, or a saved run.")],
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
    max_cost: Annotated[
        float | None,
        typer.Option(metavar="USD", help="Stop before the judge calls could cost more than this."),
    ] = None,
    batch: Annotated[
        bool,
        typer.Option(
            "--batch", help="Use OpenAI's or Groq's batch service: half the price, within 24 hours."
        ),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count the judge calls needed and their cost; make none.")
    ] = False,
) -> None:
    """Score cases with a suite of metrics, paying only for answers that are not cached."""
    import numpy as np

    from evalcore.exporters import write_results
    from evalcore.judge.budget import CallBudget
    from evalcore.judge.endpoint import Endpoint
    from evalcore.judge.threads import run_sync
    from evalcore.scoring.estimates import estimate
    from evalcore.scoring.job import Job
    from evalcore.scoring.runners import run_with_progress, save_result
    from evalcore.scoring.suite import read_suite
    from evalcore.scoring.summary import gaps, summary

    metrics = read_suite(suite)
    given = reading.cases(cases)
    given = replace(given, name=(name or "").strip() or given.name)
    budget = CallBudget(max_calls, max_cost)
    job = Job(given, metrics, concurrency=concurrency, repeats=repeats, budget=budget, batch=batch)
    protect_inputs([output], cases, suite)
    found = run_sync(estimate(job))
    _say_the_cost(found, dry_run)
    if dry_run:
        return
    # With a key the run is an ordinary one, which asks again for answers that came under a fallback.
    job.cache_only = found.is_all_cached and job.asks_a_server and Endpoint.from_environment().lacks_key
    stale = f" {output} was not written, and is not from this run." if output and output.exists() else ""
    try:
        run = run_with_progress(job)
    except KeyboardInterrupt:
        still_open = " Open batches go on at the provider." if batch else ""
        typer.echo(f"Stopped.{still_open} {HOW_TO_GO_ON}{stale}", err=True)
        raise typer.Exit(INTERRUPTED) from None
    stopped = job.budget.stopped
    if not job.has_results:
        raise EvalcoreError(stopped + stale)
    run_id = save_result(job, run)
    if output:
        write_results(run, output)
    typer.echo(summary(run, job))
    saved_as = next((entry.name for entry in saved_entries() if entry.id == run_id), run.name)
    typer.echo(printable(f"Saved in the workspace as {saved_as!r}{f', and in {output}' if output else ''}."))
    if stopped:
        raise EvalcoreError(f"{stopped} {HOW_TO_GO_ON}")
    if all(np.isnan(metric.scores).all() for metric in run.metrics.values()):
        raise EvalcoreError(
            f"No case got a score. {next(iter(gaps(run)), 'No metric applies to any of them.')}"
        )


def _say_the_cost(found: "Estimate", dry_run: bool) -> None:
    calls = f"{counted(len(found.job.cases), 'case')}: {counted(found.needed, 'judge call')} needed"
    typer.echo(printable(" ".join([f"{calls}, {found.cached:,} cached.", *found.sentences])))
    width = max(len(each.metric) for each in found.metrics)
    for each in found.metrics if dry_run else ():
        cost = f"{each.needed:,} needed, {each.cached:,} cached ({each.judge})" if each.judge else "no judge"
        cost += f"; about {each.cost}" if each.usage.cost else ""
        cost += f"; a field is missing in {counted(each.incomplete_cases, 'case')}" * bool(
            each.incomplete_cases
        )
        typer.echo(printable(f"  {each.metric:<{width}}  {cost}"))
    for warning in found.warnings:
        typer.echo(printable(f"Warning: {warning}"), err=True)
    can_ask = not dry_run and sys.stdin.isatty() and sys.stdout.isatty()
    if found.change_of_default and can_ask and not typer.confirm("Ask the new judge?"):
        raise EvalcoreError("Nothing was sent.")
