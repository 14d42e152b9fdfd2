"""Finding the thresholds that meet a goal on the labels, or the reason why there are none."""

from dataclasses import dataclass, field, replace
from math import ceil

import numpy as np

from evalcore.cache import cache_per_object
from evalcore.calibration.confusion import FEWEST_LABELS, FEWEST_OF_A_KIND, enough_labels
from evalcore.calibration.judge_quality import auroc_text, judge_quality
from evalcore.calibration.labels import random_values, speaking_labels
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.verdicts import apply_policy
from evalcore.run import Floats, Labels, Rows, Run
from evalcore.stats.agreement import Auroc, auroc
from evalcore.stats.certificate import FalsePassBound, certify_threshold, tightest_limit
from evalcore.stats.joint_gate import Chain, GateCertificate, best_gate, certify_gate
from evalcore.stats.lowest_loss import BestThreshold, fit_best
from evalcore.stats.scores import round_scores
from evalcore.wording import counted, exact_percent, listed


@dataclass(frozen=True)
class Goal:
    metrics: tuple[str, ...]
    scope: str  # Of the labels.
    cost: float | None = None
    bound: FalsePassBound | None = None


@dataclass(frozen=True)
class SearchResult:
    """Rules for the tuned metrics, or a refusal. Nothing in it depends on the policy in force."""

    policy: Policy | None = None
    best: BestThreshold = field(default_factory=BestThreshold)
    certifying: tuple[int, ...] = ()  # The rows of the bad answers that a certificate rests on.
    reason: str = ""
    way_forward: str = ""
    rows: tuple[int, ...] = ()  # The cases behind the reason.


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
    labels = cases.labels(speaking_labels(run, goal.scope), goal)
    if refusal := backwards(run, goal) or too_few(run, goal, labels):
        return refusal
    chain = None
    together = None
    if len(goal.metrics) > 1:
        chain = Chain.of(cases.scores)
        known = np.flatnonzero(~np.isnan(labels))
        groups = cases.groups(run)
        joint = chain.joint(chain.even, known)
        together = auroc(joint, labels[known] == 1, None if groups is None else groups[known])
    if refusal := near_chance(run, goal, together):
        return refusal
    found = (_certified if goal.bound else _best)(run, goal, cases, labels, chain)
    if found.policy and not apply_policy(run, found.policy).counts.passed:
        return blocks_everything(goal)
    return found


def _best(run: Run, goal: Goal, cases: Candidates, labels: Floats, chain: Chain | None) -> SearchResult:
    if chain is None:
        best = fit_best(cases.scores[:, 0], labels, goal.cost, cases.groups(run))
        thresholds = None if best.threshold is None else [best.threshold]
    else:
        thresholds, best = best_gate(chain, labels, cases.groups(run), goal.cost)
    if thresholds is None:
        return blocks_everything(goal)
    return SearchResult(_policy_with(run, goal, thresholds), best)


def _certified(run: Run, goal: Goal, cases: Candidates, labels: Floats, chain: Chain | None) -> SearchResult:
    bound = goal.bound
    assert bound is not None
    if chain is None:
        scores = cases.scores[:, 0]
        bad = np.flatnonzero(labels == 0)
        threshold = certify_threshold(scores, labels, **vars(bound)).threshold
        found = GateCertificate(None if threshold is None else [threshold], bad, bad[scores[bad] >= 1])
    else:
        found = certify_gate(chain, labels, cases.groups(run), bound)
    if found.thresholds is None:
        return _unblockable_result(run, bound, len(found.certifying), cases.rows[found.unblockable])
    policy = _policy_with(run, goal, found.thresholds)
    certifying = cases.rows[found.certifying]
    # The search went by ranks. What is certified is the policy, so its own verdicts have the last word.
    misses = int(apply_policy(run, policy).passed[certifying].sum())
    if not bound.supported_by(misses, len(certifying)):
        return SearchResult(
            reason=f"The policy found passes {misses:,} of {len(certifying):,} labelled bad answers.",
            way_forward="That is too many to certify. Tune one metric at a time.",
        )
    return SearchResult(policy, certifying=tuple(certifying.tolist()))


def _policy_with(run: Run, goal: Goal, thresholds: list[float]) -> Policy:
    """The plainest policy that gives every case the same verdict as these thresholds do.

    Score-only is not always the same as 0: the search left out the cases that a metric did not score, and
    they could pass once it no longer gates.
    """
    policy = Policy({name: Rule(threshold) for name, threshold in zip(goal.metrics, thresholds, strict=True)})
    searched = apply_policy(run, policy).cases
    for name, threshold in zip(goal.metrics, thresholds, strict=True):
        if threshold == 0 and any(thresholds):
            plainer = policy.with_rule(name, threshold=None)
        elif threshold > 0 and run.metric(name).strict_kind == "locked":
            plainer = policy.with_rule(name, strict=True)
        else:
            continue
        if np.array_equal(apply_policy(run, plainer).cases, searched):
            policy = plainer
    return policy


CLEARLY_REVERSED = 0.3
MOST_NAMED = 10
BETTER_JUDGE = "sharpen the rubric or try a stronger judge"


def no_labels(run: Run, goal: Goal) -> SearchResult:
    others = [scope for scope, labels in run.labels.items() if not np.isnan(labels.values).all()]
    reason = "No case is labelled, so nothing shows which answers are good."
    if others:
        wanted = "overall labels" if len(goal.metrics) > 1 else f"labels for {goal.metrics[0]}"
        reason = f"There are no {wanted}, only labels for {listed(others)}."
    way = (
        "Label some cases on the Label screen, or give the file a column named label that holds pass or fail."
    )
    return SearchResult(reason=reason, way_forward=way)


def too_few(run: Run, goal: Goal, labels: Floats) -> SearchResult | None:
    good = int((labels == 1).sum())
    bad = int((labels == 0).sum())
    bound = goal.bound
    if enough_labels(good, bad) and (bound is None or bad >= bound.bad_needed()):
        return None
    have = f"{good:,} good and {bad:,} bad"
    if others := np.count_nonzero(speaking_labels(run, goal.scope).known) - good - bad:
        have += f", not counting {others:,} {'picked or ' if bound else ''}without a score"
    if good + bad and not (good and bad):
        reason = f"The labels are all of one kind: {have}. A threshold needs both good and bad answers."
    else:
        purpose = f" to certify {exact_percent(bound.max_false_pass)}" if bound else ""
        reason = f"Too few labels{purpose}: {have}."
    if bound and bad < bound.bad_needed():
        way = _more_bad(bound, good, bad, int(np.isnan(labels).sum()))
    else:
        way = f"Label at least {FEWEST_LABELS} cases, with {FEWEST_OF_A_KIND} or more of each kind."
        way += " That is every case, so add more cases." if not np.isnan(labels).any() else ""
    if leaning := _reversed(run, goal, only_if_sure=False):
        way += (
            f" So far bad answers outscore good ones on {listed(leaning)}: check whether it runs backwards."
        )
    return SearchResult(reason=reason, way_forward=way)


def _labels_to_go(missing_bad: int, good: int, bad: int, unlabelled: int) -> str:
    """How much labelling it takes to meet so many more bad answers. Empty until one has been met."""
    if not bad:
        return ""
    to_label = ceil(missing_bad * (good + bad) / bad)
    beyond = "; this run has too few left, so add cases" if to_label > unlabelled else ""
    return f"At the rate so far that is about {counted(to_label, 'more label')}{beyond}."


def _more_bad(bound: FalsePassBound, good: int, bad: int, unlabelled: int) -> str:
    missing = bound.bad_needed() - bad
    way = f"It takes at least {bound.bad_needed():,} bad answers drawn at random: {missing:,} more."
    way = f"{way} {_labels_to_go(missing, good, bad, unlabelled)}".strip()
    if unlabelled and not bound.anytime:
        watched = replace(bound, anytime=True).bad_needed()
        way += f" On the Label screen, where you may stop when you like, it takes {watched:,} in all."
    if (possible := _round_limit(0, bad, bound)) <= 0.5:
        way += f" The present labels could certify {exact_percent(possible)} at best."
    return way


def _round_limit(misses: int, bad: int, bound: FalsePassBound) -> float:
    return tightest_limit(misses, bad, bound.confidence, bound.anytime)


def _reversed(run: Run, goal: Goal, only_if_sure: bool) -> list[str]:
    # Each of several metrics has its chance to look reversed by luck, so each is held to more.
    confidence = 1 - 0.05 / len(goal.metrics)
    return [
        name
        for name in goal.metrics
        if (judge := judge_quality(run, name, goal.scope, confidence))
        and judge.auroc.value < (0.5 if only_if_sure else CLEARLY_REVERSED)
        and (judge.auroc.backwards or not only_if_sure)
    ]


def backwards(run: Run, goal: Goal) -> SearchResult | None:
    names = _reversed(run, goal, only_if_sure=True)
    if not names or not (judge := judge_quality(run, names[0], goal.scope)):
        return None
    flag = "--higher-is-better" if run.metric(names[0]).info.scale.lower_is_better else "--lower-is-better"
    return SearchResult(
        reason=f"{names[0]} runs backwards: bad answers score higher than good ones"
        f" ({auroc_text(judge.auroc)}).",
        way_forward=f'Reverse its direction: read the file again with {flag} "{names[0]}", or choose that'
        " when you import it. If its direction is right, check that pass and fail are not swapped.",
    )


def near_chance(run: Run, goal: Goal, together: Auroc | None) -> SearchResult | None:
    """`together` is that of the joint score. A gate will do if it, or any one metric, beats chance."""
    confidence = 1 - 0.05 / len(goal.metrics)
    judges = [judge_quality(run, name, goal.scope, confidence) for name in goal.metrics]
    areas = ([together] if together else []) + [judge.auroc for judge in judges if judge]
    if any(area.beats_chance for area in areas):
        return None
    subject = goal.metrics[0] if together is None else "The gate"
    if areas[0].value < CLEARLY_REVERSED:
        way = "It may run backwards, as bad answers tend to score higher. Check that, and label more cases."
    elif areas[0].high >= 0.7:
        way = f"More labels may yet show that it does. If not, {BETTER_JUDGE}."
    else:
        way = f"More labels are unlikely to help: {BETTER_JUDGE}."
    reason = (
        f"{subject} is not shown to tell good answers from bad better than chance ({auroc_text(areas[0])})."
    )
    return SearchResult(reason=reason, way_forward=way)


def _unblockable_result(run: Run, bound: FalsePassBound, bad: int, unblockable: Rows) -> SearchResult:
    misses = len(unblockable)
    limit = exact_percent(bound.max_false_pass)
    named = run.ids.iloc[unblockable[:MOST_NAMED]].tolist()
    named += [f"{misses - MOST_NAMED:,} more"] if misses > MOST_NAMED else []
    options = []
    if (possible := _round_limit(misses, bad, bound)) < 1:
        options.append(f"allow {exact_percent(possible)}, which is within reach of these labels")
    if misses / bad < bound.max_false_pass:
        options.append("label more cases")
    options += ["add a metric that catches them", BETTER_JUDGE]
    return SearchResult(
        reason=f"The judge gives full marks to {misses:,} of the {bad:,} labelled bad answers, and no"
        f" threshold blocks those. To certify {limit}, at most {bound.misses_allowed(bad):,} may pass.",
        way_forward=f"Read them: {listed(named)}. Then {'; or '.join(options)}.",
        rows=tuple(unblockable.tolist()),
    )


def blocks_everything(goal: Goal) -> SearchResult:
    looser = "Allow more false passes" if goal.bound else "Lower the cost of a false pass"
    return SearchResult(
        reason="The only gate that would do blocks every answer of this run.",
        way_forward=f"{looser}, or {BETTER_JUDGE}.",
    )
