"""`evalcore compare`: two runs, two values of a tag, or two judges."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evalcore.cli.options import (
    JsonOption,
    PolicyOption,
    StrictOption,
    ThresholdOption,
    overrides_from,
    print_json,
    protect_inputs,
    read_decision,
)
from evalcore.cli.reading import ReadingFlags, with_reading_options
from evalcore.errors import InputError
from evalcore.store.lookup import with_saved_labels

if TYPE_CHECKING:
    from evalcore.analysis.comparison import Comparison
    from evalcore.analysis.pairing import Side
    from evalcore.policy.decision import Decision
    from evalcore.run import Run


@with_reading_options
def compare(
    reading: ReadingFlags,
    base: Annotated[
        Path, typer.Argument(help="The earlier file or saved run, or one that holds both.", metavar="BASE")
    ],
    new: Annotated[Path | None, typer.Argument(help="The later file or saved run.", metavar="[NEW]")] = None,
    policy: PolicyOption = None,
    threshold: ThresholdOption = None,
    strict: StrictOption = None,
    by: Annotated[
        str | None, typer.Option(metavar="TAG", help="With one file: compare values of this tag.")
    ] = None,
    between: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="BASE NEW", help="With one file: the two values, or runs."),
    ] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="NEW takes the place of the metric OLD, also within one file."),
    ] = None,
    new_scale: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]LOW:HIGH", help="The second file's scale, if it is not the first's."),
    ] = None,
    same_answers: Annotated[
        bool | None,
        typer.Option(
            "--same-answers/--different-answers",
            help="For runs without the answers' texts: whether only the judge changed.",
            show_default=False,
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="POLICY.toml", help="Write the policy for the new judge."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show what was fixed and broken between two runs, and whether the difference could be noise.

    If they hold the same answers, compare their judges by the labels, and carry the policy over.
    """
    from evalcore.analysis.pairing import Side
    from evalcore.analysis.sides import compare_sides
    from evalcore.calibration.judge_comparison import JudgeComparison, of_judges
    from evalcore.cli.compare_judges import judge_fields, print_judges
    from evalcore.policy.verdicts import apply_policy

    protect_inputs([output], base, new, policy)
    metrics = dict(map(_old_and_new, metric or ()))
    reading = replace(reading, print_warnings=as_json)
    decision = read_decision(policy)
    if new is None and new_scale:
        raise InputError("--new-scale is for a second file. Within one file, use --scale NAME=LOW:HIGH.")
    if new is None and metrics and not (by or between):
        sides = [Side.whole(with_saved_labels(reading.run(base, decision)))] * 2
    elif new is None:
        sides = _sides_within(*_runs_and_tag(reading, base, decision, by), between)
    elif by or between:
        raise InputError("--by and --between choose within one file; give one file, or leave them out.")
    else:
        runs = _two_runs(reading, [base, new], decision, new_scale)
        sides = [Side.whole(with_saved_labels(run)) for run in runs]
        if sides[0].name == sides[1].name:
            sides = [replace(side, name=path.stem) for side, path in zip(sides, (base, new), strict=True)]
    overrides = overrides_from(apply_policy(sides[0].run, decision).run, threshold, strict)
    comparison = of_judges(
        compare_sides(sides[0], sides[1], decision, overrides, metrics=metrics, same_answers=same_answers)
    )
    if output:
        _write_carried(comparison, output)
    if as_json:
        print_json(_fields(comparison) | judge_fields(comparison))
    elif isinstance(comparison, JudgeComparison):
        print_judges(comparison, output)
    else:
        _print(comparison)


def _old_and_new(setting: str) -> tuple[str, str]:
    old, _, new = (part.strip() for part in setting.partition("="))
    if not (old and new):
        raise InputError(f"--metric takes two names, as in --metric OLD=NEW; not {setting!r}.")
    return old, new


def _two_runs(
    reading: ReadingFlags, files: list[Path], decision: "Decision | None", new_scale: list[str] | None
) -> list["Run"]:
    if not new_scale:
        return reading.files(files, decision, one_run=True)
    base = reading.run(files[0], decision)
    if decision and not all("=" in scale for scale in new_scale):  # A scale for all overrules no policy.
        decision = replace(decision, policy=replace(decision.policy, scales={}))
    return [base, replace(reading, scale=new_scale).run(files[1], decision)]


def _write_carried(comparison: "Comparison", output: Path) -> None:
    if comparison.carried_policy is None:
        cause = "Nothing shows that these do; if they do, add --same-answers."
        if comparison.same_answers is False:
            cause = "These differ: score the base's answers with the new judge, and compare those two runs."
        raise InputError(f"A policy is carried over between two runs that hold the same answers. {cause}")
    comparison.carried_policy.save(output)


def _runs_and_tag(
    reading: ReadingFlags, file: Path, decision: "Decision | None", tag: str | None
) -> tuple[list["Run"], str | None]:
    """Where the tag's values share their ids, each value is a run of its own."""
    from evalcore.importers import OpenQuestionError

    column = (tag or "system").casefold()
    try:
        return reading.files([file], decision), tag
    except OpenQuestionError as error:
        preview = error.previews[0]
        if not preview.is_open("repeats") or column not in map(str.casefold, preview.columns):
            raise
    return replace(reading, column=[*(reading.column or ()), f"{column}=run"]).files([file], decision), None


def _sides_within(runs: list["Run"], tag: str | None, between: tuple[str, str] | None) -> list["Side"]:
    from evalcore.analysis.pairing import Side
    from evalcore.run import tag_key

    runs = list(map(with_saved_labels, runs))
    if len(runs) == 1:
        if tag is None and "system" not in runs[0].tags:
            raise InputError(
                "Give a second file to compare with, or --by TAG or --metric OLD=NEW for this one alone."
            )
        tag = tag or "system"
    elif tag:
        raise InputError("This file holds several runs; choose one with --run before comparing by a tag.")
    names = list(runs[0].tag_codes(tag)) if tag else [run.name for run in runs]
    aliases = {tag_key(name) if tag else str(number): name for number, name in enumerate(names, 1)}
    chosen = [name if name in names else aliases.get(tag_key(name), name) for name in between or names]
    if len(chosen) != 2 or not set(chosen) <= set(names):
        raise InputError(f"Choose two with --between BASE NEW, from: {', '.join(map(repr, names[:20]))}.")
    return [
        Side.tagged(runs[0], tag, name) if tag else Side.whole(runs[names.index(name)]) for name in chosen
    ]


def _fields(comparison: "Comparison") -> dict[str, Any]:
    before, after = comparison.passes
    ids = comparison.new.run.ids
    rows = comparison.pairs.new_rows
    return {
        "base": comparison.base.name,
        "new": comparison.new.name,
        "paired_by": comparison.pairs.by,
        **comparison.counts,
        "scored_in_both": len(before),
        "base_passed": int(before.sum()),
        "new_passed": int(after.sum()),
        "difference": asdict(comparison.difference),
        "finding": comparison.finding,
        **{f"{kind}_ids": ids.iloc[rows[comparison.changes[kind]]].tolist() for kind in ("fixed", "broken")},
        "notes": comparison.notes,
        "warnings": comparison.warnings,
        "stale": comparison.stale,
    }


def _print(comparison: "Comparison") -> None:
    from evalcore.cli.compare_judges import print_broken
    from evalcore.cli.terminal import print_table, print_warnings, say

    say(comparison.headline, "bold")
    say(comparison.finding)
    for note in comparison.notes:
        say(note if comparison.same_answers is not None else f"{note[:-1]}, with --same-answers.")
    print_table(
        [kind.title() for kind in comparison.counts], [[f"{n:,}" for n in comparison.counts.values()]], 0
    )
    say(f"Paired by {comparison.pairs.by}, under {comparison.policy.summary}.")
    for metric in comparison.policy.gating:
        say(comparison.lead_sentence(metric, comparison.lead_curve(metric)))
    for tag in comparison.tags:
        say(comparison.tag_sentence(tag, comparison.by_tag(tag)))
    print_broken(comparison, comparison.pairs.take(comparison.changes["broken"]), comparison.new_verdicts)
    print_warnings(comparison.warnings)
