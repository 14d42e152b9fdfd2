"""`evalcore import`, `export` and `runs`: the runs in the workspace."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalcore.cli.options import (
    FileArgument,
    PolicyOption,
    StrictOption,
    ThresholdOption,
    protect_inputs,
    read_decision,
    read_verdicts,
)
from evalcore.cli.reading import ReadingFlags, with_reading_options
from evalcore.errors import EvalcoreError
from evalcore.store.lookup import named_entry, open_entry, saved_entries
from evalcore.wording import counted, listed, percent

if TYPE_CHECKING:
    from evalcore.policy.decision import Decision
    from evalcore.store.runs import RunEntry

RunArgument = Annotated[
    str, typer.Argument(help="Its name or number in `evalcore runs list`.", metavar="RUN")
]

runs = typer.Typer(help="List, rename or delete the runs in the workspace.", no_args_is_help=True)


@with_reading_options
def import_(
    reading: ReadingFlags,
    files: Annotated[
        list[Path], typer.Argument(help="Results, in any format that evalcore reads.", metavar="FILE...")
    ],
) -> None:
    """Save results in the workspace, where the app lists them: every file, or none if one has a fault."""
    from evalcore.cli.terminal import say
    from evalcore.store.runs import import_runs, list_runs
    from evalcore.store.workspace import Workspace

    read = reading.files(files)
    workspace = Workspace()
    imported = import_runs(workspace, read)
    entries = {entry.id: entry for entry in list_runs(workspace)}
    seen = set()
    for each in imported:
        entry = entries[each.id]
        done = "Already there as" if each.known or each.id in seen else "Saved"
        about = f"{counted(entry.cases, 'case')}; {listed(entry.metrics)}"
        say(f"{done} run {entry.id}, {entry.name}: {about}. {each.remark}".rstrip())
        seen.add(each.id)


@with_reading_options
def export(
    reading: ReadingFlags,
    file: FileArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help="A .csv, .xlsx or .jsonl file.")
    ],
    policy: PolicyOption = None,
    threshold: ThresholdOption = None,
    strict: StrictOption = None,
) -> None:
    """Write a run with its verdicts to CSV, Excel or JSON Lines."""
    from evalcore.cli.terminal import say
    from evalcore.exporters import export_run

    protect_inputs([output], file, policy)
    verdicts = read_verdicts(reading, file, policy, threshold, strict, saved_labels=True)
    run = verdicts.run
    export_run(run, verdicts.policy, output)
    say(f"Wrote {counted(len(run), 'case')} of {run.name} to {output}.")


@runs.command("list")
def list_(policy: PolicyOption = None) -> None:
    """Show the runs in the order they were saved, each with its pass rate."""
    from evalcore.cli.terminal import print_table, say

    decision = read_decision(policy)
    rows = [
        [
            str(entry.id),
            entry.title,
            entry.source,
            ", ".join(entry.metrics),
            entry.dated.date[:16],
            entry.origin.short_commit,
            f"{entry.cases:,}",
            _pass_rate(entry, decision),
        ]
        for entry in saved_entries()
    ]
    if not rows:
        say("The workspace has no runs yet. Add some with `evalcore import FILE`.")
        return
    headings = ["Number", "Name", "Format", "Metrics", "Date (UTC)", "Commit", "Cases", "Pass rate"]
    print_table(headings, rows, text_columns=6)
    if decision is None:
        say("Each pass rate is under the run's own thresholds. --policy applies one policy to all.", "dim")


def _pass_rate(entry: "RunEntry", decision: "Decision | None") -> str:
    """A run that is damaged, or that the policy does not fit, is still listed, so that it can be deleted."""
    from evalcore.policy.verdicts import apply_policy

    with suppress(EvalcoreError):
        verdicts = apply_policy(open_entry(entry), decision)
        if verdicts.gating_metrics and not verdicts.missing_metrics:
            return percent(verdicts.counts.pass_rate or 0)
    return "–"


@runs.command()
def rename(run: RunArgument, name: Annotated[str, typer.Argument(help="The new name.")]) -> None:
    """Give a run another name."""
    from evalcore.cli.terminal import say
    from evalcore.store.runs import rename_run
    from evalcore.store.workspace import Workspace

    entry = named_entry(run)
    rename_run(Workspace(), entry.id, name)
    say(f"Renamed {entry.name} to {name.strip()}.")


@runs.command()
def delete(run: RunArgument) -> None:
    """Delete a run. Its file, its labels and the judge's cached answers stay."""
    from evalcore.cli.terminal import say
    from evalcore.store.runs import delete_run
    from evalcore.store.workspace import Workspace

    entry = named_entry(run)
    delete_run(Workspace(), entry.id)
    say(f"Deleted {entry.name}.")
