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
    read_decision,
    under_flags,
)
from evalcore.cli.reading import ReadingFlags, with_reading_options
from evalcore.cli.saved import require_newest_of_their_names
from evalcore.errors import EvalcoreError, InputError
from evalcore.files import write_file
from evalcore.store.lookup import with_saved_labels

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
    baseline: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Fail if the pass rate has fallen since this run.")
    ] = None,
    max_drop: Annotated[
        float | None,
        typer.Option(metavar="D", help="The fall that is allowed, as in 0.02. Default: the policy's, or 0."),
    ] = None,
    as_json: JsonOption = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE.xml", help="Write JUnit XML.")] = None,
    junit_gate_only: Annotated[
        bool,
        typer.Option("--junit-gate-only", help="While the gate holds, write failing cases as skipped tests."),
    ] = False,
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

    protect_inputs([junit, markdown], file, policy, baseline)
    if max_drop is not None and baseline is None:
        raise InputError("--max-drop is a fall from a baseline; name one with --baseline RUN.")
    given = [file, *filter(None, [baseline])]
    require_newest_of_their_names(given)
    decision = read_decision(policy)
    reading = replace(reading, print_warnings=as_json)
    run, *bases = reading.files(given, decision, one_run=True)
    with suppress(EvalcoreError):  # Labels decide no verdict, so a damaged workspace must not stop the gate.
        run = with_saved_labels(run)
    verdicts = under_flags(run, decision, threshold, strict, min_pass_rate, max_drop)
    result = Check(verdicts, fail_on_stale, allow_incomplete, *bases)
    if junit:
        from evalcore.report.summary import junit_xml

        write_file(junit, junit_xml(result, junit_gate_only))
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
    from evalcore.cli.terminal import print_table, print_texts, print_warnings, say
    from evalcore.report.summary import CHANGE_HEADINGS, METRIC_HEADINGS, change_row, findings, metric_row

    say(f"{result.run.name}: {result.counts}", "bold")
    print_table(METRIC_HEADINGS, map(metric_row, result.metrics), text_columns=2)
    if result.baseline:
        say(f"Change since {result.baseline.name}", "bold")
        print_table(CHANGE_HEADINGS, map(change_row, result.baseline.metrics))
    if sentences := findings(result):
        for sentence in sentences:
            say(sentence)
        say()
    broken = result.baseline.broken_cases(most_cases) if result.baseline else []
    answers_before = {case.id: before.texts.get("actual_output") for before, case in broken}
    if cases := [case for _, case in broken] or result.worst_cases(most_cases):
        say("Broken cases" if broken else "Worst cases", "bold")
        for case in cases:
            say(f"  {case.marked}  {case.id}: {case.cause}")
            texts = [
                ("Input", case.question),
                ("Baseline's answer", answers_before.get(case.id)),
                ("Answer", case.texts.get("actual_output")),
            ]
            print_texts([*texts, *((found.metric, found.reason) for found in case.causes)])
        say()
    print_warnings(result.warnings)
    overall = result.needs[0]
    if result.baseline and overall.min_pass_rate == 1 and overall.counts.failed:
        say("A pass rate of 100% is set as well. To go by the baseline alone, add --min-pass-rate 0.", "dim")
    say(result.sentence, STATUS_STYLES[result.status])
