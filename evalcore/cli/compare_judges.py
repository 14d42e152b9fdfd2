"""What `evalcore compare` prints when the answers are the same and the judge is not."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from evalcore.analysis.carry_over import Flips
from evalcore.analysis.cases import describe_cases
from evalcore.analysis.comparison import Comparison
from evalcore.analysis.pairing import Pairs
from evalcore.calibration.judge_comparison import JudgeComparison, reason_lines
from evalcore.calibration.judge_figures import Errors, ErrorsCompared
from evalcore.cli.terminal import print_frame, print_texts, print_warnings, say
from evalcore.policy.verdicts import Verdicts

CASES_SHOWN = 5
CASES_IN_JSON = 100


def judge_fields(comparison: Comparison) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "same_answers": comparison.same_answers,
        "equivalent_thresholds": comparison.equivalent_thresholds,
    }
    if not isinstance(comparison, JudgeComparison):
        return fields | {"labels": None, "judges": None}
    errors = comparison.errors()
    carried = comparison.carry_over
    return fields | {
        "labels": errors and {"base": _counts(errors.base), "new": _counts(errors.new)},
        "judges": {
            "headline": comparison.headline,
            "answers": len(comparison.alike.base_rows),
            "changed_answers": len(comparison.answers.changed),
            "broken_answer_ids": comparison.new.run.ids.iloc[comparison.broken_answers.new_rows].tolist(),
            "errors": _errors(errors),
            "changed": _flips(carried.unadjusted),
            "still_changed": _flips(carried.flips),
            "doubts": carried.doubts,
            "metrics": {name: _metric(comparison, name) for name in comparison.metrics_shown},
            "cost": dict(zip(("base", "new"), map(asdict, comparison.costs), strict=True)),
            "differing_cases": comparison.differing_cases(CASES_IN_JSON),
        },
    }


def _counts(errors: Errors) -> dict[str, int]:
    return {"false_passes": errors.false_pass.count, "false_blocks": errors.false_block.count}


def _errors(errors: ErrorsCompared | None) -> dict[str, Any] | None:
    return None if errors is None else asdict(errors)


def _flips(flips: Flips) -> dict[str, int]:
    return {
        "count": flips.count,
        "to_pass": len(flips.now_pass),
        "to_fail": len(flips.now_fail),
        "of": flips.of,
    }


def _metric(comparison: JudgeComparison, name: str) -> dict[str, Any]:
    aurocs = comparison.aurocs.get(name)
    carried = comparison.carry_over.metrics.get(name)
    return {
        "new_name": comparison.counterparts[name],
        "auroc": aurocs and asdict(aurocs),
        "errors": _errors(comparison.errors(name)),
        "changed": carried and _flips(carried.unadjusted),
        "still_changed": carried and _flips(carried.flips),
    }


def print_broken(comparison: Comparison, broken: Pairs, verdicts: Verdicts, title: str = "Broken") -> None:
    if not len(broken.base_rows):
        return
    say()
    say(title, "bold")
    before = comparison.base.run.texts.page(broken.base_rows[:CASES_SHOWN])
    for old, case in zip(before, describe_cases(verdicts, broken.new_rows[:CASES_SHOWN]), strict=True):
        say(f"  {case.id}: {case.cause}")
        answers = {"Before": old.get("actual_output"), "After": case.texts.get("actual_output")}
        print_texts({"Input": case.question, **answers}.items())


def print_judges(comparison: JudgeComparison, output: Path | None) -> None:
    say(comparison.headline, "bold")
    say(comparison.finding)
    say(f"The policy is {comparison.policy.summary}.")
    print_frame(comparison.gate_table())
    print_frame(comparison.metric_table())
    for line in [*comparison.notes, *comparison.cost_sentences]:
        say(line)
    print_broken(
        comparison, comparison.broken_answers, comparison.breaking_verdicts, "Changed answers that broke"
    )
    if comparison.offers_carry_over or output:
        say()
        say("Carry the policy over", "bold")
        say(comparison.carry_over.sentence)
        for doubt in comparison.carry_over.doubts:
            say(doubt, "yellow")
        say(
            f"Wrote {output}, which is not certified." if output else "Write that policy with -o POLICY.toml."
        )
    if cases := comparison.differing_cases(CASES_SHOWN):
        say()
        say(f"Where they differ: {len(cases):,} of {comparison.flips.count:,}", "bold")
    for case in cases:
        say(f"  {case['id']}: " + (f"labelled {case['label']}" if case["label"] else "not labelled"))
        print_texts([("Input", case["input"]), ("Answer", case["actual_output"])])
        for key, side in (("base", comparison.base), ("new", comparison.new)):
            verb = "passes" if case[key]["verdict"] == "pass" else "fails"
            say(f"      {side.name} {verb} it. {'; '.join(reason_lines(case[key]))}")
    print_warnings(comparison.warnings)
