"""`evalcore check`: the gate for CI."""

from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalcore.cli.options import (
    AllowIncompleteOption,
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
from evalcore.cli.reading import ReadingFlags, with_reading_options
from evalcore.errors import EvalcoreError
from evalcore.files import write_file

if TYPE_CHECKING:
    from evalcore.analysis.gate import Check

STATUS_STYLES = ("bold blue", "bold red", "bold yellow")


@with_reading_options
def check(
    reading: ReadingFlags,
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
    allow_incomplete: AllowIncompleteOption = False,
) -> None:
    """Apply a policy to results. Exits with 0 if the gate holds, 1 if it fails, 2 if it cannot decide."""
    from evalcore.analysis.gate import Check

    protect_inputs([junit, markdown], file, policy)
    reading = replace(reading, print_warnings=as_json)
    verdicts = read_verdicts(reading, file, policy, threshold, strict, min_pass_rate)
    result = Check(verdicts, fail_on_stale, allow_incomplete)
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
    raise typer.Exit(result.status)


def report_undecided(arguments: list[str], cause: str) -> None:
    """Replace the files that CI reads, so that an earlier "holds" cannot stand for this check.

    It goes by the raw arguments, because they may be what was refused.
    """
    from evalcore.report.summary import undecided_junit, undecided_markdown

    writers = {"--junit": undecided_junit, "--markdown": undecided_markdown}
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    inputs = [Path(word) for flag, word in pairwise(words) if flag not in writers]
    for flag, word in pairwise(words):
        with suppress(EvalcoreError, OSError):
            if flag in writers and not word.startswith("--") and _is_summary(output := Path(word)):
                protect_inputs([output], *inputs)
                if output.is_file():
                    output.write_bytes(b"")  # On a full disk, an empty file is better than the earlier one.
                write_file(output, writers[flag](cause))


def _is_summary(path: Path) -> bool:
    """False for other content, such as results that a slip put after --markdown."""
    if path.suffix.lower() in (".md", ".xml") or not path.is_file():
        return True
    with path.open("rb") as file:
        start = file.read(2000)
    return not start or b"The gate " in start


def _print(result: "Check", most_cases: int) -> None:
    from evalcore.cli.terminal import print_table, say
    from evalcore.report.summary import METRIC_HEADINGS, findings, metric_row
    from evalcore.wording import shortened

    say(f"{result.run.name}: {result.counts}", "bold")
    print_table(METRIC_HEADINGS, map(metric_row, result.metrics), text_columns=2)
    if sentences := findings(result):
        for sentence in sentences:
            say(sentence)
        say()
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
    say(result.sentence, STATUS_STYLES[result.status])
