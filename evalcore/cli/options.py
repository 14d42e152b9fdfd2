"""Options that several commands share, and reading a run under the policy that they choose."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evalcore.cli.reading import ReadingFlags
from evalcore.errors import InputError
from evalcore.files import check_writable
from evalcore.store.lookup import with_saved_labels
from evalcore.wording import listed

if TYPE_CHECKING:
    from evalcore.policy.decision import Decision
    from evalcore.policy.verdicts import Overrides, Verdicts
    from evalcore.run import Run


FileArgument = Annotated[
    Path,
    typer.Argument(help="A results file in any format that evalcore reads, or a saved run.", metavar="RUN"),
]
PolicyOption = Annotated[
    Path | None,
    typer.Option(
        "--policy", metavar="POLICY.toml", help="A policy file. Default: the results' own thresholds."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def read_decision(path: Path | None) -> "Decision | None":
    if path is None:
        return None
    from evalcore.policy.decision import read_policy

    return read_policy(path)


def protect_inputs(outputs: list[Path | None], *inputs: Path | None) -> None:
    """Refuse outputs that cannot be written, or that would replace an input, the workspace or each other."""
    given = list(filter(None, outputs))
    for output in given:
        check_writable(output)
        if output.is_file() and any(_same_file(output, path) for path in filter(None, inputs)):
            raise InputError(f"{output} is a file being read; choose another name for the output.")
    files = [output.resolve() for output in given if output.is_file() or not output.exists()]
    if len(set(files)) < len(files):
        raise InputError(f"Two outputs are both named {given[0]}; give each a name of its own.")


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False


def print_json(fields: dict[str, Any]) -> None:
    typer.echo(json.dumps(fields, indent=2, allow_nan=False))


ThresholdOption = Annotated[
    list[str] | None,
    typer.Option(
        "--threshold", metavar="NAME=0.7|none", help="A metric's minimum, from 0 to 1; none is score-only."
    ),
]
StrictOption = Annotated[
    list[str] | None, typer.Option("--strict", metavar="NAME", help="Make a metric strict.")
]
MinPassRateOption = Annotated[
    float | None,
    typer.Option("--min-pass-rate", metavar="R", help="The share of cases that must pass. Default: 1."),
]


AllowIncompleteOption = Annotated[
    bool,
    typer.Option(
        "--allow-incomplete", help="Decide on a run that crashed, or that lacks cases of its baseline."
    ),
]


def _threshold(setting: str, run: "Run") -> tuple[str, float | None]:
    name, equals, text = setting.rpartition("=")
    if not equals:
        raise InputError(f"--threshold {setting} lacks a metric; write it as NAME=0.7 or NAME=none.")
    info = run.metric(name.strip()).info
    name = info.name
    scale = info.scale
    if text.strip().lower() == "none":
        return name, None
    try:
        value = float(text)
    except ValueError:
        raise InputError(f"--threshold {setting}: {text!r} is not a number from 0 to 1, or none.") from None
    if not 0 <= value <= 1:
        hint = (
            f"; {value:g} on {scale} is {scale.to_unit(value):.9g}"
            if scale.low <= value <= scale.high
            else ""
        )
        raise InputError(f"--threshold {setting}: a threshold must be from 0 to 1{hint}.")
    return name, value


def overrides_from(run: "Run", thresholds: list[str] | None, strict: list[str] | None) -> "Overrides":
    from evalcore.policy.verdicts import Overrides

    return Overrides(dict(_threshold(setting, run) for setting in thresholds or ()), strict or ())


def read_verdicts(
    reading: ReadingFlags,
    source: Path,
    policy_file: Path | None,
    thresholds: list[str] | None = None,
    strict: list[str] | None = None,
    min_pass_rate: float | None = None,
    *,
    saved_labels: bool = False,
) -> "Verdicts":
    """A file or a saved run under the policy that the flags choose; with the workspace's labels, if asked."""
    decision = read_decision(policy_file)
    run = reading.run(source, decision)
    run = with_saved_labels(run) if saved_labels else run
    return under_flags(run, decision, thresholds, strict, min_pass_rate)


def under_flags(
    run: "Run",
    decision: "Decision | None",
    thresholds: list[str] | None = None,
    strict: list[str] | None = None,
    min_pass_rate: float | None = None,
    max_drop: float | None = None,
) -> "Verdicts":
    from evalcore.policy.verdicts import apply_policy

    blended = apply_policy(run, decision).run  # So that a flag can name one of the policy's blends.
    overrides = replace(
        overrides_from(blended, thresholds, strict), min_pass_rate=min_pass_rate, max_drop=max_drop
    )
    return apply_policy(run, decision, overrides)


def require_metrics(verdicts: "Verdicts") -> None:
    if missing := verdicts.missing_metrics:
        raise InputError(
            f"The policy needs {listed(missing)}, which {verdicts.run.name} does not have."
            " Is it for other results?"
        )
