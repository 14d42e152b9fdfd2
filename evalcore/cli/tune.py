"""`evalcore tune`: a threshold from labels."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evalcore.cli.options import (
    FileArgument,
    JsonOption,
    PolicyOption,
    print_json,
    protect_inputs,
    read_verdicts,
    require_metrics,
)
from evalcore.cli.reading import ReadingFlags, with_reading_options
from evalcore.errors import InputError
from evalcore.wording import exact_percent

if TYPE_CHECKING:
    from evalcore.calibration.recommendation import Recommendation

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
    max_bad_share: Annotated[
        float | None,
        typer.Option(metavar="B", help="Certify that at most this share of the answers that pass is bad."),
    ] = None,
    confidence: Annotated[float, typer.Option(metavar="C", help="The certificate's confidence.")] = 0.95,
    cost: Annotated[
        float | None, typer.Option(metavar="N", help="A false pass costs as much as N false blocks.")
    ] = None,
    blend: Annotated[
        bool, typer.Option("--blend", help="Fit one threshold on a weighted mean of the metrics.")
    ] = False,
    best_form: Annotated[
        bool, typer.Option("--best-form", help="Take the best of one metric, a blend and all as one gate.")
    ] = False,
    own_labels: Annotated[
        bool, typer.Option("--own-labels", help="A metric with labels of its own borrows no overall ones.")
    ] = False,
    policy: PolicyOption = None,
    min_pass_rate: Annotated[
        str | None,
        typer.Option(
            metavar="R|auto",
            help="The share of cases that must pass. Default: 1. With auto, a proposed one.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="POLICY.toml", help="Write the tuned rules, added to any --policy."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Recommend a threshold from the labels in RUN and the workspace. Exits with 1 if they support none.

    Without a limit or a cost, it looks for the best balanced accuracy.
    """
    from evalcore.calibration.recommendation import asked_form, recommend
    from evalcore.policy.verdicts import Overrides
    from evalcore.store.lookup import with_saved_labels

    protect_inputs([output], file)
    is_auto = (min_pass_rate or "").strip().lower() == "auto"
    needed = None if is_auto or min_pass_rate is None else _number(min_pass_rate)
    verdicts = read_verdicts(reading, file, policy, min_pass_rate=needed)
    require_metrics(verdicts)
    run = replace(with_saved_labels(verdicts.run), own_labels_only=own_labels)
    advice = recommend(
        run,
        metric,
        max_false_pass=max_false_pass,
        max_bad_share=max_bad_share,
        confidence=confidence,
        form=asked_form(blend, best_form),
        compared=best_form,
        cost=cost,
        policy=verdicts.decision if policy else None,
        overrides=Overrides(min_pass_rate=needed),
    )
    if is_auto and advice.tuned:
        if not (advice.proposed_rate and advice.proposed_rate.rate):
            raise InputError(
                "Too few cases pass under the tuned policy to propose a pass rate. Give a number."
            )
        advice = advice.requiring(advice.proposed_rate)
    if output and advice.policy:
        replace(advice.policy, name=advice.policy.name or output.stem).save(output)
    if as_json:
        print_json(_fields(advice))
    else:
        _print(advice, output)
    raise typer.Exit(0 if advice.policy else NO_RECOMMENDATION)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"--min-pass-rate takes a share from 0 to 1, or auto; not {text!r}.") from None


def _print(advice: "Recommendation", output: Path | None) -> None:
    from evalcore.calibration.judge_quality import judge_quality, true_pass_rate, true_pass_rate_sentence
    from evalcore.cli.metric_table import print_metric_table
    from evalcore.cli.terminal import say

    run = advice.run
    say(("" if advice.policy else "No recommendation. ") + advice.sentences[0], "bold")
    for sentence in advice.sentences[1:]:
        say(sentence)
    if advice.current_note:
        say(advice.current_note)
    if advice.offer:
        limit, sentence = advice.offer
        say(f"{sentence} Ask for it with --max-bad-share {limit:g}.", "bold")
    _print_forms(advice)
    say()
    if len(advice.metrics) > 1:
        print_metric_table(run, advice.tuned or advice.start.policy, advice.scope)
    elif judge := judge_quality(run, advice.metrics[0], advice.scope):
        say(judge.sentence)
    if rate := true_pass_rate(run, advice.scope):
        say(true_pass_rate_sentence(rate))
    if advice.tuned and (proposal := advice.proposed_rate) and proposal.reason not in advice.sentences:
        ask = f" --min-pass-rate auto writes {exact_percent(proposal.rate)}." if proposal.rate else ""
        say(f"The policy needs {exact_percent(advice.tuned.min_pass_rate)} to pass. {proposal.reason}{ask}")
    for caveat in advice.caveats:
        say(f"Note: {caveat}", "dim")
    if output:
        say(f"Wrote {output}" if advice.policy else f"{output} was not written.")


def _print_forms(advice: "Recommendation") -> None:
    from evalcore.cli.terminal import print_table, say

    if forms := advice.forms:
        say()
        say(forms.sentence + ("" if forms.is_taken else " Ask for it with --best-form."), "bold")
        print_table(forms.table[0], forms.table[1:])
        say(forms.note, "dim")


def _forms(advice: "Recommendation") -> dict[str, Any] | None:
    if (forms := advice.forms) is None:
        return None
    results: dict[str, Any] = {}
    for result in forms.results:
        policy = result.found.policy
        results[result.form] = {
            "name": result.name,
            "thresholds": policy and {name: policy.rule(name).effective_threshold for name in policy.gating},
            "cross_validated": result.found.expected and vars(result.found.expected),
        }
    return {"advised": forms.advised and forms.advised.form, "finding": forms.sentence, **results}


def _certified(advice: "Recommendation") -> dict[str, Any] | None:
    from evalcore.stats.certificate import FalsePassBound

    if (bound := advice.bound) is None or advice.policy is None:
        return None
    key = "max_false_pass" if isinstance(bound, FalsePassBound) else "max_bad_share"
    return {key: bound.limit, "confidence": bound.confidence, "anytime": bound.anytime}


def _fields(advice: "Recommendation") -> dict[str, Any]:
    from evalcore.analysis.warnings import run_warnings
    from evalcore.calibration.judge_quality import judge_quality, true_pass_rate

    run = advice.run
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
    share = advice.bad_share
    held_out = {part: getattr(best, part) for part in ("false_pass", "false_block", "balanced_accuracy")}
    held_out["bad_share"] = advice.expected and advice.expected.bad_share
    return {
        "threshold": advice.threshold,
        "own_threshold": None if advice.threshold is None else metrics[advice.metrics[0]]["own_threshold"],
        "reason": None if advice.policy else " ".join(advice.sentences),
        "metrics": metrics,
        "certified": _certified(advice),
        "form": advice.goal.form if advice.policy and len(advice.metrics) > 1 else None,
        "weights": advice.weights or None,
        "forms": _forms(advice),
        "offered_max_bad_share": advice.offer and advice.offer[0],
        "bad_share": share and share.to_dict(),
        "equally_good": None if best.low is None else [best.low, best.high],
        "false_pass": cells and cells.false_pass.to_dict(),
        "false_block": cells and cells.false_block.to_dict(),
        "whole_gate": whole
        and {"false_pass": whole.false_pass.to_dict(), "false_block": whole.false_block.to_dict()},
        "cross_validated": None if best.false_pass is None else held_out,
        "true_pass_rate": rate and {"estimate": rate.estimate, "low": rate.low, "high": rate.high},
        "min_pass_rate": advice.tuned and advice.tuned.min_pass_rate,
        "proposed_pass_rate": advice.proposed_rate and vars(advice.proposed_rate),
        "bad_with_full_marks": run.ids.iloc[list(advice.rows)].tolist(),
        "findings": advice.sentences,
        "caveats": advice.caveats,
        "warnings": run_warnings(run, advice.goal.metrics),
    }
