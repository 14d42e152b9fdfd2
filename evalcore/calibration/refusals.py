"""Why the labels support no threshold, and what to do about it."""

from dataclasses import replace
from math import ceil

import numpy as np

from evalcore.calibration.confusion import FEWEST_LABELS, FEWEST_OF_A_KIND, enough_labels
from evalcore.calibration.goals import Goal, SearchResult
from evalcore.calibration.judge_quality import JudgeQuality, auroc_text, judge_quality
from evalcore.calibration.labels import labelled_cases, speaking_labels
from evalcore.run import Bools, Floats, Rows, Run
from evalcore.stats.agreement import Auroc
from evalcore.stats.certificate import Bound, FalsePassBound, tightest_limit
from evalcore.stats.intervals import wilson
from evalcore.wording import counted, exact_percent, listed, percent

CLEARLY_REVERSED = 0.3
MOST_NAMED = 10
FEWEST_GROUPS = 5
BETTER_JUDGE = "sharpen the rubric or try a stronger judge"


def no_labels(run: Run, goal: Goal) -> SearchResult:
    others = [scope for scope, labels in run.labels.items() if labels.known.any()]
    reason = "No case is labelled, so nothing shows which answers are good."
    if others:
        wanted = "overall labels" if len(goal.metrics) > 1 else f"labels for {goal.metrics[0]}"
        reason = f"There are no {wanted}, only labels for {listed(others)}."
    way = (
        "Label some cases on the Label screen, or give the file a column named label that holds pass or fail."
    )
    return SearchResult(reason=reason, way_forward=way)


def no_scores(run: Run, goal: Goal) -> SearchResult | None:
    blank = [name for name in goal.metrics if np.isnan(run.metrics[name].scores).all()]
    if not blank:
        return None
    others = ", or tune only the other metrics" if len(blank) < len(goal.metrics) else ""
    return SearchResult(
        reason=f"No case has a score for {listed(blank)}.", way_forward=f"Score the run again{others}."
    )


def part_of_a_gate(others: list[str]) -> SearchResult:
    """Another rule can block more good answers than bad ones, and so raise the bad share."""
    return SearchResult(
        reason=f"The bad share is that of the whole gate, and the policy also gates on {listed(others)}.",
        way_forward="Tune the whole gate, or make the other metrics score-only.",
    )


def too_few(
    run: Run, goal: Goal, labels: Floats, bound: Bound | None, effect: float = 1.0
) -> SearchResult | None:
    good = int((labels == 1).sum())
    bad = int((labels == 0).sum())
    counted_now = bad if isinstance(bound, FalsePassBound) else good + bad
    enough_to_certify = bound is None or counted_now >= bound.cases_needed(0, effect)
    if enough_labels(good, bad) and enough_to_certify:
        return None
    have = f"{good:,} good and {bad:,} bad"
    if others := np.count_nonzero(speaking_labels(run, goal.scope).known) - good - bad:
        have += f", not counting {others:,} {'picked or ' if bound else ''}without a score"
    if good + bad and not (good and bad):
        reason = f"The labels are all of one kind: {have}. A threshold needs both good and bad answers."
    else:
        purpose = f" to certify {exact_percent(bound.limit)}" if bound else ""
        reason = f"Too few labels{purpose}: {have}."
    if bound and not enough_to_certify:
        more = _more_bad if isinstance(bound, FalsePassBound) else _more_passing
        way = more(bound, good, bad, int(np.isnan(labels).sum()), effect)
        way += " That allows for answers that share a group." if effect > 1 else ""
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


def _more_bad(bound: Bound, good: int, bad: int, unlabelled: int, effect: float) -> str:
    needed = bound.cases_needed(0, effect)
    way = f"It takes at least {needed:,} bad answers drawn at random: {needed - bad:,} more."
    way = f"{way} {_labels_to_go(needed - bad, good, bad, unlabelled)}".strip()
    if unlabelled and not bound.anytime:
        watched = replace(bound, anytime=True).cases_needed(0, effect)
        way += f" On the Label screen, where you may stop when you like, it takes {watched:,} in all."
    if (possible := tightest_limit(bound, 0, bad, effect)) <= 0.5:
        way += f" The present labels could certify {exact_percent(possible)} at best."
    return way


def _more_passing(bound: Bound, good: int, bad: int, unlabelled: int, effect: float) -> str:
    return (
        f"It takes at least {bound.cases_needed(0, effect):,} random labels on answers that pass, and more"
        " if any of those is bad."
    )


def _judges(run: Run, goal: Goal) -> list[JudgeQuality]:
    # Each of several metrics has its chance to stand out by luck, so each is held to more.
    confidence = 1 - 0.05 / len(goal.metrics)
    return [judge for name in goal.metrics if (judge := judge_quality(run, name, goal.scope, confidence))]


def _reversed(run: Run, goal: Goal, only_if_sure: bool) -> list[str]:
    return [
        judge.metric
        for judge in _judges(run, goal)
        if (judge.auroc.backwards if only_if_sure else judge.auroc.value < CLEARLY_REVERSED)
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
    areas = ([together] if together else []) + [judge.auroc for judge in _judges(run, goal)]
    if any(area.beats_chance for area in areas):
        return None
    subject = goal.metrics[0] if together is None else "The gate"
    if areas[0].value < CLEARLY_REVERSED:
        way = "It may run backwards, as bad answers tend to score higher. Check that, and label more cases."
    elif (groups := _labelled_groups(run, goal)) < FEWEST_GROUPS:
        way = f"The labels fall in only {counted(groups, 'group')}. Label other groups, or check that column."
    elif areas[0].high >= 0.7:
        way = f"More labels may yet show that it does. If not, {BETTER_JUDGE}."
    else:
        way = f"More labels are unlikely to help: {BETTER_JUDGE}."
    reason = (
        f"{subject} is not shown to tell good answers from bad better than chance ({auroc_text(areas[0])})."
    )
    return SearchResult(reason=reason, way_forward=way)


def _labelled_groups(run: Run, goal: Goal) -> int:
    known = labelled_cases(run, goal.scope)
    return len(known.rows if known.groups is None else np.unique(known.groups))


def full_marks(bound: Bound, bad: int, unblockable: Rows, effect: float) -> SearchResult:
    misses = len(unblockable)
    limit = exact_percent(bound.limit)
    options = []
    if (possible := tightest_limit(bound, misses, bad, effect)) < 1:
        options.append(f"allow {exact_percent(possible)}, which is within reach of these labels")
    if misses / bad < bound.limit:
        options.append("label more cases")
    options += ["add a metric that catches them", BETTER_JUDGE]
    return SearchResult(
        reason=f"The judge gives full marks to {misses:,} of the {bad:,} labelled bad answers, and no"
        f" threshold blocks those. To certify {limit}, at most"
        f" {max(bound.misses_allowed(bad, effect), 0):,} may pass.",
        way_forward=f"Read them, then {'; or '.join(options)}.",
        rows=tuple(unblockable.tolist()),
    )


def explain(run: Run, refusal: SearchResult) -> tuple[str, ...]:
    """The reason first, and the way forward last."""
    named = run.ids.iloc[list(refusal.rows[:MOST_NAMED])].tolist()
    cases = [f"They are: {listed(named, len(refusal.rows) - len(named))}."] if named else []
    return refusal.reason, *cases, refusal.way_forward


def share_not_shown(bound: Bound, joint: Floats, good: Bools, effect: float, labels: int) -> SearchResult:
    """For a limit on the bad share. `joint` and `good` are those of the certifying labels."""
    lines = np.unique(np.quantile(joint, np.linspace(0, 0.95, 20), method="lower"))
    tried = [(int((~good[joint >= line]).sum()), int((joint >= line).sum())) for line in lines]
    bad, passing = min(tried, key=lambda counts: wilson(*counts)[1])
    way = f"Allow a larger share, or {BETTER_JUDGE}."
    if bad / passing < bound.limit:
        times = next(
            (n for n in (1.5, 2, 3, 5, 10) if bound.supported_by(ceil(bad * n), int(passing * n), effect)),
            None,
        )
        amount = f"about {ceil(labels * times):,} in all may do" if times else "it would take very many"
        way = f"Label more cases, adding some if need be ({amount}), allow a larger share, or {BETTER_JUDGE}."
    if bound.supported_by(bad, passing, effect):
        way = f"That threshold was picked by looking at the labels, which flatters it. {way}"
    return SearchResult(
        reason=f"These labels cannot certify that at most {exact_percent(bound.limit)} of the answers that"
        f" pass are bad. At the most promising threshold, {bad:,} of {passing:,} are"
        f" ({percent(bad / passing)}).",
        way_forward=way,
    )


def fitted_here(blend: str) -> SearchResult:
    return SearchResult(
        reason=f"The weights of {blend} were fitted to these labels, so the same labels cannot certify it.",
        way_forward="Tune the whole gate as a blend, which sets weights that they can certify.",
    )


def blocks_everything(goal: Goal) -> SearchResult:
    looser = "Allow a higher limit" if goal.bound else "Lower the cost of a false pass"
    return SearchResult(
        reason="The only gate that would do blocks every answer of this run.",
        way_forward=f"{looser}, or {BETTER_JUDGE}.",
    )
