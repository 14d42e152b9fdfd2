"""Setting two runs up for a comparison: which metrics correspond, and the one policy that both go by."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from evalcore.analysis.comparison import NOISE_LEVEL, Comparison
from evalcore.analysis.pairing import (
    Answers,
    Pairs,
    Side,
    compare_answers,
    is_one_run,
    pair_cases,
)
from evalcore.errors import InputError
from evalcore.policy.decision import Decision
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import (
    Overrides,
    Verdicts,
    apply_policy,
)
from evalcore.run import Run
from evalcore.stats.paired import paired_difference
from evalcore.wording import listed

Value = TypeVar("Value")


def compare_sides(
    base: Side,
    new: Side,
    policy: Policy | Decision | None = None,
    overrides: Overrides | None = None,
    *,
    metrics: Mapping[str, str] | None = None,
    same_answers: bool | None = None,
    leave_out_missing: bool = False,
) -> Comparison:
    """One policy on both sides: by default the base's own settings, on the metrics that both have.

    `metrics` gives the new run's name for a metric of the base, and `same_answers` is the user's word.
    """
    names = {
        base.run.metric(old).info.name: new.run.metric(now).info.name for old, now in (metrics or {}).items()
    }
    if len(set(names.values())) < len(names):
        raise InputError("Two metrics cannot give way to the same one. Compare them one at a time.")
    if base.run is new.run and names and policy is None:
        policy = Policy.of(base.run).without(base.run.metrics.keys() - names.keys())
    if base.name == new.name:
        renamed = [pair for pair in names.items() if pair[0] != pair[1]]
        sides = renamed[0] if len(renamed) == 1 else (f"{base.name} (base)", f"{new.name} (new)")
        base = replace(base, name=sides[0])
        new = replace(new, name=sides[1])
    pairs = Pairs("row", base.rows, new.rows, 0) if names and is_one_run(base, new) else pair_cases(base, new)
    answers = compare_answers(base, new, pairs, same_answers)
    if answers.same and len(base.run.metrics) == len(new.run.metrics) == 1:
        names = dict(zip(base.run.metrics, new.run.metrics, strict=True))
    spellings = {name.casefold(): name for name in new.run.scored_metrics if name not in names.values()}
    for name in base.run.scored_metrics:
        if name not in names and name.casefold() in spellings:
            names[name] = name if name in new.run.metrics else spellings[name.casefold()]

    before = apply_policy(base.run, policy, overrides)
    left_out: list[str] = []
    if policy is None and not names:
        raise InputError(
            f"{base.name} and {new.name} have no metric in common, so nothing can be compared."
            " If one was renamed, match the two with --metric OLD=NEW."
        )
    if policy is None or leave_out_missing:
        rules = before.policy
        unshared = [name for name in rules.rules if not set(rules.parts([name])) <= names.keys()]
        left_out = [name for name in unshared if name in rules.gating]
        if policy is None:
            left_out += [name for name in Policy.of(new.run).gating if name not in names.values()]
        if set(rules.gating) - set(unshared) or policy is None:
            before = apply_policy(base.run, replace(before.decision, policy=rules.without(unshared)))
    after = _on_new_run(new.run, before.decision, names, bool(answers.same))
    for side, verdicts in ((base, before), (new, after)):
        if missing := verdicts.missing_metrics:
            raise InputError(
                f"The policy needs {listed(missing)}, which {side.name} does not have."
                + (" If it was renamed, match the two with --metric OLD=NEW." if side is new else "")
            )
    if not before.policy.gating:
        raise InputError("No metric gates: each is score-only or flaky. Give one a threshold to compare on.")
    if clash := [name for name in before.policy.gating_parts if name not in names]:
        raise InputError(f"{clash[0]} gates already, so it cannot take another's place. Make it score-only.")
    names |= {name: name for name in before.run.blends if name in after.run.blends}
    comparison = Comparison(
        replace(base, run=before.run),
        replace(new, run=after.run),
        pairs,
        before,
        after,
        answers,
        {name: names[name] for name in before.run.metrics if name in names},
        tuple(left_out),
    )
    return replace(comparison, answers=Answers(False)) if _few_answers_explain(comparison) else comparison


def _few_answers_explain(comparison: Comparison) -> bool:
    """A small change to the application also leaves nearly every answer as it was.

    Any judge flips some verdicts both ways, so only a net shift on the unchanged answers shows a new one.
    """
    changed = comparison.answers.changed
    if not len(changed) or comparison.scoring_changes:
        return False
    rows = comparison.scored.base_rows
    alike = ~np.isin(rows, comparison.pairs.base_rows[changed])
    before, after = comparison.passes
    groups = comparison.base.run.group_codes
    shift = paired_difference(before[alike], after[alike], None if groups is None else groups[rows[alike]])
    return shift.p_value >= NOISE_LEVEL


def _on_new_run(run: Run, decision: Decision, names: Mapping[str, str], same_answers: bool) -> Verdicts:
    """Under the new run's names. A metric that takes another's place keeps its own scale."""
    policy = decision.policy

    def renamed(by_metric: Mapping[str, Value]) -> dict[str, Value]:
        kept = (name for name in by_metric if name in names or name not in names.values())
        return {names.get(name, name): by_metric[name] for name in kept}

    replaced = {name for name in names if name.casefold() != names[name].casefold()}
    scales = renamed({name: scale for name, scale in policy.scales.items() if name not in replaced})
    scales |= {names[name]: run.metrics[names[name]].info.scale for name in replaced}
    blends = {name: renamed(weights) or weights for name, weights in policy.blends.items()}
    policy = replace(policy, rules=renamed(policy.rules), scales=scales, blends=blends)
    decision = replace(decision, policy=policy, tuned_on=renamed(decision.tuned_on))
    try:
        return apply_policy(run, decision)
    except InputError:
        if not same_answers:
            raise
    # The new judge's scores do not fit the old one's scale.
    return apply_policy(run, replace(decision, policy=replace(policy, scales=run.scales)))
