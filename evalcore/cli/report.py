"""`evalcore report`: one HTML file for stakeholders."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from evalcore.cli.options import (
    AllowIncompleteOption,
    FileArgument,
    MinPassRateOption,
    PolicyOption,
    StrictOption,
    ThresholdOption,
    protect_inputs,
    read_verdicts,
    require_metrics,
)
from evalcore.cli.reading import ReadingFlags, with_reading_options
from evalcore.files import write_file
from evalcore.wording import printable


@with_reading_options
def report(
    reading: ReadingFlags,
    file: FileArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="REPORT.html", help="Where to write it.")],
    policy: PolicyOption = None,
    threshold: ThresholdOption = None,
    strict: StrictOption = None,
    min_pass_rate: MinPassRateOption = None,
    no_texts: Annotated[
        bool, typer.Option("--no-texts", help="Leave out case texts, ids, reasons and tags with many values.")
    ] = False,
    allow_incomplete: AllowIncompleteOption = False,
) -> None:
    """Write a report that can be mailed: the decision, its evidence, and sliders that work offline."""
    from evalcore.analysis.gate import Check
    from evalcore.report.page import report_html

    protect_inputs([output], file, policy)
    reading = replace(reading, print_warnings=False)
    verdicts = read_verdicts(reading, file, policy, threshold, strict, min_pass_rate, saved_labels=True)
    require_metrics(verdicts)
    check = Check(verdicts, allow_incomplete=allow_incomplete)
    write_file(output, report_html(check, texts=not no_texts))
    for warning in check.warnings:
        typer.echo(printable(f"Warning: {warning}"))
    typer.echo(printable(check.sentence))
    typer.echo(f"Wrote {output}")
