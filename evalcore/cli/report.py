"""`evalcore report`: one HTML file for stakeholders."""

from pathlib import Path
from typing import Annotated

import typer

from evalcore.cli.options import FileArgument, PolicyOption
from evalcore.cli.policy_flags import MinPassRateOption, StrictOption, ThresholdOption, run_and_decision
from evalcore.cli.reading import Reading, with_reading_options
from evalcore.files import write_file


@with_reading_options
def report(
    reading: Reading,
    file: FileArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="REPORT.html", help="Where to write it.")],
    policy: PolicyOption = None,
    threshold: ThresholdOption = None,
    strict: StrictOption = None,
    min_pass_rate: MinPassRateOption = None,
    no_texts: Annotated[
        bool, typer.Option("--no-texts", help="Leave out all case texts, ids and reasons.")
    ] = False,
) -> None:
    """Write a report that can be mailed: the decision, its evidence, and sliders that work offline."""
    from evalcore.analysis.check import Check
    from evalcore.report.page import report_html
    from evalcore.store.labels import with_workspace_labels
    from evalcore.store.workspace import Workspace

    run, decision = run_and_decision(reading, file, policy, threshold, strict, min_pass_rate)
    if (workspace := Workspace()).path.exists():
        run = with_workspace_labels(workspace, run)
    write_file(output, report_html(Check(run, decision), texts=not no_texts))
    typer.echo(f"Wrote {output}")
