"""Finding the thresholds that meet a goal on the labels, or the reason why there are none."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from evalcore.cache import cache_per_object
from evalcore.calibration import refusals
from evalcore.calibration.confusion import confusion
from evalcore.calibration.goals import Goal, SearchResult
from evalcore.calibration.labels import random_values, rubric_tries, speaking_labels
from evalcore.policy.blends import blend_scores
from evalcore.policy.evidence import ExpectedErrors
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.thresholds import plain_threshold
from evalcore.policy.verdicts import apply_policy
from evalcore.run import Bools, Floats, Labels, Rows, Run
from evalcore.stats.agreement import auroc
from evalcore.stats.blend import Blend, OneMetric
from evalcore.stats.certificate import FalsePassBound
from evalcore.stats.joint_gate import Chain
from evalcore.stats.lowest_loss import BestThreshold, error_weights, fit_best
from evalcore.stats.scores import just_above, midway, round_scores
from evalcore.stats.tuning import JointScore, Tuned, certify, lowest_loss

# For the sake of rounder thresholds, a gate may block this share more of a run. A certificate is dear enough.
ROUNDING_ROOM = 0.005
CERTIFIED_ROOM = 0.002
NEARLY_THE_SAME = 0.2  # For two blends, the sum of the differences between their weights.


@dataclass(frozen=True, eq=False)
class Candidates:
    """The cases that can pass: every metric scored them or does not apply, and at least one applies."""

    rows: Rows
    scores: Floats  # A column per metric, with +inf where it does not apply.

    def labels(self, labels: Labels, goal: Goal) -> Floats:
        return (random_values(labels) if goal.bound else labels.values)[self.rows]

    def groups(self, run: Run) -> Rows | None:
        return None if run.group_codes is None else run.group_codes[self.rows]


def candidates(run: Run, metrics: tuple[str, ...]) -> Candidates:
    scores = np.empty((len(run), len(metrics)), order="F")
    for column, name in enumerate(metrics):
        metric = run.metric(name)
        scores[:, column] = round_scores(metric.scores)
        if metric.not_applicable is not None:
            scores[metric.not_applicable, column] = np.inf
    rows = np.flatnonzero(np.isfinite(scores.min(axis=1)))
    return Candidates(rows, scores if len(rows) == len(run) else scores[rows])


@cache_per_object
def search(run: Run, goal: Goal) -> SearchResult:
    cases = candidates(run, goal.metrics)
    if goal.form == "single" and not (len(cases.rows) == len(run) and np.isfinite(cases.scores).all()):
        return _best_on_its_own_cases(run, goal)
    if goal.form == "blend":  # A part that does not apply is a gap in a blend.
        whole = np.isfinite(cases.scores.max(axis=1, initial=0))
        cases = cases if whole.all() else Candidates(cases.rows[whole], cases.scores[whole])
    labels = cases.labels(speaking_labels(run, goal.scope), goal)
    groups = cases.groups(run)
    bound = goal.own_bound and goal.own_bound.with_risk(1 / rubric_tries(run, goal.metrics))
    refusal = refusals.no_scores(run, goal) or refusals.backwards(run, goal)
    if refusal := refusal or refusals.too_few(run, goal, labels, bound) or _fitted_to_these_labels(run, goal):
        return refusal
    score = _joint_score(goal, cases)
    known = np.flatnonzero(~np.isnan(labels))
    together = None
    if not isinstance(score, OneMetric):
        joint = score.joint(score.fixed_weights[0], known)
        together = auroc(joint, labels[known] == 1, None if groups is None else groups[known])
    if refusal := refusals.near_chance(run, goal, together):
        return refusal
    if bound is None and len(goal.metrics) == 1:
        return _best_for_one_metric(run, goal, cases, labels)
    tuned = certify(score, labels, groups, bound) if bound else lowest_loss(score, labels, groups, goal.cost)
    if tuned.blocked is None:
        return _no_line(run, goal, cases, labels, tuned, score.top)
    policy = _plainest(run, goal, _policy_at(run, goal, cases, score, tuned), cases.rows[known])
    passed = apply_policy(run, policy).passed
    if not passed.any():
        return refusals.blocks_everything(goal)
    # The search went by ranks. What is certified is the policy, so its own verdicts have the last word.
    if bound and not np.array_equal(passed[cases.rows[known]], tuned.joint[known] > tuned.blocked):
        return SearchResult(
            reason="The scores lie too close together for a threshold to part them as the search did.",
            way_forward="Tune one metric at a time.",
        )
    certifying = labels[tuned.labelled]
    best = BestThreshold(false_pass=tuned.false_pass, false_block=tuned.false_block)
    if len(certifying) < len(known) and best.false_block is not None:
        # Two thirds of the good labels would only give a noisier figure than all of them.
        blocked = tuned.joint <= tuned.blocked
        on_all, on_some = (blocked[rows][labels[rows] == 1].mean() for rows in (known, tuned.labelled))
        best = replace(best, false_block=float(min(best.false_block + on_all - on_some, 1)))
    return replace(
        _result(run, goal, policy, best),
        set_aside=len(known) - len(certifying),
        certifying=int((certifying == 0).sum()) if isinstance(bound, FalsePassBound) else len(certifying),
        effect=tuned.effect,
        certified_passes=tuned.certified_passes,
    )


def _best_on_its_own_cases(run: Run, goal: Goal) -> SearchResult:
    """Where metrics have gaps, each is tuned alone, so that another's gaps cost it no case."""
    bound = goal.own_bound and goal.own_bound.with_risk(1 / len(goal.metrics))
    results = [search(run, Goal((name,), goal.scope, goal.cost, bound)) for name in goal.metrics]
    best = min(results, key=lambda result: result.loss)
    if best.policy is None:
        return best
    return replace(best, policy=Policy(dict.fromkeys(goal.metrics, Rule()) | dict(best.policy.rules)))


def _joint_score(goal: Goal, cases: Candidates) -> JointScore:
    if goal.form == "blend":
        return Blend(cases.scores)
    if goal.form == "single" or len(goal.metrics) == 1:
        return OneMetric(cases.scores)
    return Chain.of(cases.scores)


def _fit_behind(run: Run, goal: Goal, name: str) -> SearchResult | None:
    """The fit to these labels that a blend's weights come from, if they are still nearly that."""
    weights = run.metrics[name].weights
    if not weights or len(weights) < 2:
        return None
    parts = tuple(part for part in run.metrics if part in weights)

    def distance(other: Iterable[float]) -> float:
        own = np.array([weights[part] for part in parts])
        return float(np.abs(own / own.sum() - list(other)).sum())

    nearest = min(distance(Blend(candidates(run, parts).scores).fixed_weights[0]), NEARLY_THE_SAME)
    blend = Goal(parts, goal.scope, goal.cost, form="blend", blend_name=name)
    fits = (search(run, replace(blend, bound=bound)) for bound in dict.fromkeys([None, goal.bound]))
    return next(
        (fit for fit in fits if fit.policy and distance(fit.policy.blends[name].values()) < nearest), None
    )


def _fitted_to_these_labels(run: Run, goal: Goal) -> SearchResult | None:
    """Such a blend would be certified by the labels that shaped it."""
    fitted = (name for name in goal.metrics if goal.bound and _fit_behind(run, goal, name))
    return next(map(refusals.fitted_here, fitted), None)


def _best_for_one_metric(run: Run, goal: Goal, cases: Candidates, labels: Floats) -> SearchResult:
    """With the range of thresholds that do about as well."""
    name = goal.metrics[0]
    best = fit_best(cases.scores[:, 0], labels, goal.cost, cases.groups(run))
    if best.threshold is None or best.low is None or best.high is None:
        return refusals.blocks_everything(goal)
    policy = _plainest(run, goal, Policy({name: Rule(best.threshold)}), cases.rows[~np.isnan(labels)])
    if not apply_policy(run, policy).counts.passed:
        return refusals.blocks_everything(goal)
    threshold = policy.rule(name).threshold or 0.0
    low, high = (plain_threshold(run.metric(name), end) for end in (best.low, best.high))
    best = replace(best, threshold=threshold, low=min(low, threshold), high=max(high, threshold))
    if (fit := _fit_behind(run, goal, name)) and fit.policy and fit.policy.rule(name) == policy.rule(name):
        best = replace(
            best, false_pass=fit.best.false_pass, false_block=fit.best.false_block
        )  # Weights and all.
    return _result(run, goal, policy, best)


def _no_line(
    run: Run, goal: Goal, cases: Candidates, labels: Floats, tuned: Tuned, top: float
) -> SearchResult:
    if (bound := tuned.bound) is None:
        return refusals.blocks_everything(goal)
    if refusal := refusals.too_few(run, goal, labels, bound, tuned.effect):
        return refusal
    good = labels[tuned.labelled] == 1
    if not isinstance(bound, FalsePassBound):
        return refusals.share_not_shown(
            bound, tuned.joint[tuned.labelled], good, tuned.effect, int((~np.isnan(labels)).sum())
        )
    bad = tuned.labelled[~good]
    return refusals.full_marks(bound, len(bad), cases.rows[bad[tuned.joint[bad] >= top]], tuned.effect)


def _result(run: Run, goal: Goal, policy: Policy, best: BestThreshold) -> SearchResult:
    """With the errors to expect of the policy itself, which rounding and gaps can part from the search."""
    cells = confusion(run, policy, goal.scope or None)
    if cells is None or best.false_pass is None or best.false_block is None:
        return SearchResult(policy, best)
    labels = speaking_labels(run, goal.scope)
    drawn = cells.within(labels.at_random)
    cells = drawn if goal.bound else cells
    # Labels that show no error do not rule one out, unless the gate can block nothing.
    unseen = 0.5 if any(rule.threshold for rule in policy.rules.values()) else 0
    false_pass, false_block = (
        max(searched, seen.share or 0, unseen / (seen.total + 1))
        for searched, seen in ((best.false_pass, cells.false_pass), (best.false_block, cells.false_block))
    )
    bad_passing = false_pass * drawn.false_pass.total
    passing = bad_passing + (1 - false_block) * drawn.false_block.total
    share = round(bad_passing / passing, 6) if passing else None

    # An unscored answer does not pass, so a form gains nothing by leaving good ones out.
    good_unscored = int(labels.values[cells.unscored].sum())
    goods = cells.false_block.total + good_unscored
    bads = cells.false_pass.total + len(cells.unscored) - good_unscored
    lost = false_block * cells.false_block.total + good_unscored
    per_pass, per_block = error_weights(goods, bads, goal.cost)
    return SearchResult(
        policy,
        replace(best, false_pass=false_pass, false_block=false_block),
        ExpectedErrors(round(false_pass, 6), round(false_block, 6), share),
        lost / goods if goal.bound else per_pass * false_pass * cells.false_pass.total + per_block * lost,
        len(cells.unscored) / (goods + bads),
    )


def _policy_at(run: Run, goal: Goal, cases: Candidates, score: JointScore, tuned: Tuned) -> Policy:
    """Every tuned metric gates, if only at 0, so that no case passes which the search left out."""
    assert tuned.blocked is not None
    thresholds = dict.fromkeys(goal.metrics, 0.0)
    blocked = tuned.joint <= tuned.blocked
    blends = {}
    if isinstance(score, Chain):
        thresholds = dict(zip(goal.metrics, score.thresholds(tuned.weights, tuned.blocked), strict=True))
    elif isinstance(score, Blend):
        weights = blends[goal.blend_name] = dict(zip(goal.metrics, tuned.weights.tolist(), strict=True))
        means = blend_scores(goal.blend_name, weights, run.metrics).scores[cases.rows]
        thresholds[goal.blend_name] = _line(round_scores(means), blocked, goal)
    else:
        thresholds[goal.metrics[int(tuned.weights.argmax())]] = _line(tuned.joint, blocked, goal)
    return Policy({name: Rule(threshold) for name, threshold in thresholds.items()}, blends=blends)


def _line(scores: Floats, blocked: Bools, goal: Goal) -> float:
    if not blocked.any():
        return 0.0
    highest = float(scores[blocked].max())
    return just_above(highest, scores) if goal.bound else midway(highest, float(scores[~blocked].min()))


def _plainest(run: Run, goal: Goal, policy: Policy, labelled: Rows) -> Policy:
    """With thresholds as a person would write them, and no rule that changes no verdict.

    Score-only is not always the same as 0: the search left out the cases that a metric did not score, and
    they could pass once it no longer gates.
    """
    metrics = apply_policy(run, policy).run.metrics
    active = {name: rule.threshold for name, rule in policy.rules.items() if rule.threshold}
    for name, threshold in active.items():
        room = int((CERTIFIED_ROOM if goal.bound else ROUNDING_ROOM) * len(run) / len(active))
        plain = plain_threshold(metrics[name], threshold, room, labelled if goal.bound else None)
        policy = policy.with_rule(name, threshold=plain)
    searched = apply_policy(run, policy).cases
    for name in policy.rules:
        if name not in active and name not in policy.blends and (active or policy.blends):
            plainer = policy.with_rule(name, threshold=None)
        elif name in active and metrics[name].strict_kind == "locked":
            plainer = policy.with_rule(name, strict=True)
        else:
            continue
        if np.array_equal(apply_policy(run, plainer).cases, searched):
            policy = plainer
    return policy
