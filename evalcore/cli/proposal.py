"""For a file that leaves questions: the whole proposed reading, and the command that confirms it."""

import shlex
from typing import TYPE_CHECKING

from evalcore.errors import InputError

if TYPE_CHECKING:
    from evalcore.importers import Preview


def suggested_flags(error: InputError) -> list[str]:
    from evalcore.importers import OpenQuestionError
    from evalcore.importers.advice import as_flags

    return as_flags(error.proposed) if isinstance(error, OpenQuestionError) and error.proposed else []


def print_proposal(error: InputError, arguments: list[str]) -> None:
    from evalcore.cli.terminal import say
    from evalcore.importers import OpenQuestionError

    if not isinstance(error, OpenQuestionError):
        return
    for preview in error.previews:
        _print_reading(preview)
    if flags := suggested_flags(error):
        end = arguments.index("--") if "--" in arguments else len(arguments)
        say("This is a guess. If it is right, run this; if not, correct its flags first.", stderr=True)
        say(stderr=True)
        say(shlex.join(["evalcore", *arguments[:end], *flags, *arguments[end:]]), "bold", stderr=True)
    else:
        say("Correct the file, or say how to read it with --column, --scale or --word.", stderr=True)


def _print_reading(preview: "Preview") -> None:
    from evalcore.cli.terminal import print_table, print_warnings, say
    from evalcore.importers.advice import described_role, own_mean
    from evalcore.wording import counted

    runs = preview.runs
    if not runs:
        return
    size = counted(sum(map(len, runs)), "case") + (f" in {len(runs)} runs" if runs[1:] else "")
    say(stderr=True)
    say(f"The proposed reading of {preview.file}, with {size}:", stderr=True)
    if preview.columns:
        rows = (
            [name, described_role(role), preview.examples[name]] for name, role in preview.columns.items()
        )
        print_table(["Column", "Read as", "First values"], rows, text_columns=3, stderr=True)
    if scales := {name: metric.info.scale for run in runs for name, metric in run.metrics.items()}:
        rows = ([name, str(scale), own_mean(runs, name)] for name, scale in scales.items())
        print_table(["Metric", "Scale", "Mean"], rows, text_columns=2, stderr=True)
    print_warnings(dict.fromkeys(warning for run in runs for warning in run.warnings), stderr=True)
