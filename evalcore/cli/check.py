"""`evalcore check`: the gate for CI."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalcore.cli.options import (
    FileArgument,
    JsonOption,
    MinPassRateOption,
    PolicyOption,
    StrictOption,
    ThresholdOption,
    print_json,
    protect_inputs,
    read_verdicts,
)
from evalcore.cli.reading import Reading, with_reading_options
from evalcore.files import write_file

if TYPE_CHECKING:
    from evalcore.analysis.gate import Check

STATUS_STYLES = ("bold blue", "bold red", "bold yellow")


@with_reading_options
def check(
    reading: Reading,
    file: FileArgument,
    policy: PolicyOption = None,
    threshold: ThresholdOption = None,
    strict: StrictOption = None,
    min_pass_rate: MinPassRateOption = None,
    as_json: JsonOption = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE.xml", help="Write JUnit XML.")] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE.md", help="Write a summary for a pull request.")
    ] = None,
    worst: Annotated[int, typer.Option(min=0, metavar="N", help="How many failing cases to show.")] = 5,
    fail_on_stale: Annotated[
        bool, typer.Option("--fail-on-stale", help="Exit with 2 if a judge or rubric changed since tuning.")
    ] = False,
) -> None:
    """Apply a policy to results. Exits with 0 if the gate holds, 1 if it fails, 2 if it cannot decide."""
    from evalcore.analysis.gate import Check

    protect_inputs([junit, markdown], file, policy)
    result = Check(read_verdicts(reading, file, policy, threshold, strict, min_pass_rate), fail_on_stale)
    if junit:
        from evalcore.report.summary import junit_xml

        write_file(junit, junit_xml(result))
    if markdown:
        from evalcore.report.summary import markdown_summary

        write_file(markdown, markdown_summary(result, worst))
    if as_json:
        print_json(result.to_dict())
    else:
        _print(result, worst)
    raise typer.Exit(result.gate.status)


def _print(result: "Check", most_cases: int) -> None:
    from evalcore.cli.terminal import print_table, say
    from evalcore.report.summary import METRIC_HEADINGS, metric_row
    from evalcore.wording import shortened

    say(f"{result.run.name}: {result.gate.counts}", "bold")
    print_table(METRIC_HEADINGS, map(metric_row, result.metrics), text_columns=2)
    if cases := result.worst_cases(most_cases):
        say("Worst cases", "bold")
        for case in cases:
            say(f"  {case.marked}  {case.id}: {case.cause}")
            texts = [("Input", case.question), ("Answer", case.texts.get("actual_output"))]
            for caption, text in [*texts, *((found.metric, found.reason) for found in case.causes)]:
                if text:
                    say(f"      {caption}: {shortened(text, 200)}", "dim")
        say()
    for warning in result.warnings:
        say(f"Warning: {warning}", "yellow")
    say(result.sentence, STATUS_STYLES[result.gate.status])
