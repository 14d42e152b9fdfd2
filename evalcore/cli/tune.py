"""`evalcore tune`: a threshold from labels."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evalcore.cli.options import (
    FileArgument,
    JsonOption,
    MinPassRateOption,
    PolicyOption,
    print_json,
    protect_inputs,
    read_verdicts,
    require_metrics,
    with_saved_labels,
)
from evalcore.cli.reading import ReadingFlags, with_reading_options

if TYPE_CHECKING:
    from evalcore.calibration.confusion import Rate
    from evalcore.calibration.recommendation import Recommendation
    from evalcore.run import Run

NO_RECOMMENDATION = 1


@with_reading_options
def tune(
    reading: ReadingFlags,
    file: FileArgument,
    metric: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="What to tune; repeat it for a joint gate. Default: all that gate."
        ),
    ] = None,
    max_false_pass: Annotated[
        float | None, typer.Option(metavar="A", help="Certify that at most this share of bad answers pass.")
    ] = None,
    confidence: Annotated[float, typer.Option(metavar="C", help="The certificate's confidence.")] = 0.95,
    cost: Annotated[
        float | None, typer.Option(metavar="N", help="A false pass costs as much as N false blocks.")
    ] = None,
    own_labels: Annotated[
        bool, typer.Option("--own-labels", help="A metric with labels of its own borrows no overall ones.")
    ] = False,
    policy: PolicyOption = None,
    min_pass_rate: MinPassRateOption = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="POLICY.toml", help="Write the tuned rules, added to any --policy."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Recommend a threshold from the labels in FILE and the workspace. Exits with 1 if they support none.

    Without a limit or a cost, it looks for the best balanced accuracy.
    """
    from evalcore.calibration.recommendation import recommend
    from evalcore.policy.verdicts import Overrides

    protect_inputs([output], file)
    verdicts = read_verdicts(reading, file, policy, min_pass_rate=min_pass_rate)
    require_metrics(verdicts)
    run = replace(with_saved_labels(verdicts.run), own_labels_only=own_labels)
    advice = recommend(
        run,
        metric,
        max_false_pass=max_false_pass,
        confidence=confidence,
        cost=cost,
        policy=verdicts.decision if policy else None,
        overrides=Overrides(min_pass_rate=min_pass_rate),
    )
    if output and advice.policy:
        replace(advice.policy, name=advice.policy.name or output.stem).save(output)
    if as_json:
        print_json(_fields(run, advice))
    else:
        _print(run, advice, output)
    raise typer.Exit(0 if advice.policy else NO_RECOMMENDATION)


def _print(run: "Run", advice: "Recommendation", output: Path | None) -> None:
    from evalcore.calibration.judge_quality import judge_quality, true_pass_rate, true_pass_rate_sentence
    from evalcore.cli.terminal import say

    say(("" if advice.policy else "No recommendation. ") + advice.sentences[0], "bold")
    for sentence in advice.sentences[1:]:
        say(sentence)
    if advice.current_note:
        say(advice.current_note)
    say()
    for name in advice.metrics:
        if judge := judge_quality(run, name, advice.scope):
            say(judge.sentence)
    if rate := true_pass_rate(run, advice.scope):
        say(true_pass_rate_sentence(rate))
    for caveat in advice.caveats:
        say(f"Note: {caveat}", "dim")
    if output:
        say(f"Wrote {output}" if advice.policy else f"{output} was not written.")


def _rate(rate: "Rate") -> dict[str, Any]:
    return {"rate": rate.share, **vars(rate)}


def _fields(run: "Run", advice: "Recommendation") -> dict[str, Any]:
    from evalcore.analysis.warnings import run_warnings
    from evalcore.calibration.judge_quality import judge_quality, true_pass_rate

    metrics = {}
    for name in advice.metrics:
        threshold = advice.thresholds.get(name)
        scale = run.metric(name).info.scale
        judge = judge_quality(run, name, advice.scope)
        metrics[name] = {
            "threshold": threshold,
            "own_threshold": None if threshold is None else round(scale.to_own(threshold), 9),
            "scale": vars(scale),
            "auroc": judge and vars(judge.auroc),
        }
    best = advice.best
    cells = advice.confusion
    rate = true_pass_rate(run, advice.scope)
    whole = advice.whole_gate
    held_out = {part: getattr(best, part) for part in ("false_pass", "false_block", "balanced_accuracy")}
    return {
        "threshold": advice.threshold,
        "own_threshold": None if advice.threshold is None else metrics[advice.metrics[0]]["own_threshold"],
        "reason": None if advice.policy else " ".join(advice.sentences),
        "metrics": metrics,
        "certified": vars(advice.bound) if advice.bound and advice.policy else None,
        "equally_good": None if best.low is None else [best.low, best.high],
        "false_pass": cells and _rate(cells.false_pass),
        "false_block": cells and _rate(cells.false_block),
        "whole_gate": whole
        and {"false_pass": _rate(whole.false_pass), "false_block": _rate(whole.false_block)},
        "cross_validated": None if best.false_pass is None else held_out,
        "true_pass_rate": rate and {"estimate": rate.estimate, "low": rate.low, "high": rate.high},
        "bad_with_full_marks": run.ids.iloc[list(advice.rows)].tolist(),
        "findings": advice.sentences,
        "caveats": advice.caveats,
        "warnings": run_warnings(run, advice.metrics),
    }
