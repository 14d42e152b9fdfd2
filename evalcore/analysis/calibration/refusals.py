"""When the labels support no threshold: why, and what to do about it."""

from dataclasses import replace
from math import ceil

import numpy as np

from evalcore.analysis.calibration.mistakes import FEWEST_LABELS, FEWEST_OF_A_KIND, enough_labels
from evalcore.analysis.calibration.quality import auroc_text, judge_quality
from evalcore.analysis.calibration.question import Answer, Question
from evalcore.run import Floats, Rows, Run
from evalcore.stats.certificate import Promise, tightest_limit
from evalcore.stats.separation import Auroc
from evalcore.wording import counted, exact_percent, listed

CLEARLY_REVERSED = 0.3
MOST_NAMED = 10
BETTER_JUDGE = "sharpen the rubric or try a stronger judge"


def no_labels(run: Run, question: Question) -> Answer:
    others = [scope for scope, labels in run.labels.items() if not np.isnan(labels.values).all()]
    reason = "No case is labelled, so nothing shows which answers are good."
    if others:
        wanted = "overall labels" if len(question.metrics) > 1 else f"labels for {question.metrics[0]}"
        reason = f"There are no {wanted}, only labels for {listed(others)}."
    way = (
        "Label some cases on the Label screen, or give the file a column named label that holds pass or fail."
    )
    return Answer(reason=reason, way_forward=way)


def too_few(run: Run, question: Question, labels: Floats) -> Answer | None:
    good, bad, promise = int((labels == 1).sum()), int((labels == 0).sum()), question.promise
    if enough_labels(good, bad) and (promise is None or bad >= promise.bad_needed()):
        return None
    have = f"{good:,} good and {bad:,} bad"
    if others := np.count_nonzero(~np.isnan(run.labels[question.scope].values)) - good - bad:
        have += f", not counting {others:,} {'picked or ' if promise else ''}without a score"
    if good + bad and not (good and bad):
        reason = f"The labels are all of one kind: {have}. A threshold needs both good and bad answers."
    else:
        purpose = f" to certify {exact_percent(promise.max_false_pass)}" if promise else ""
        reason = f"Too few labels{purpose}: {have}."
    if promise and bad < promise.bad_needed():
        way = _more_bad(promise, good, bad, int(np.isnan(labels).sum()))
    else:
        way = f"Label at least {FEWEST_LABELS} cases, with {FEWEST_OF_A_KIND} or more of each kind."
        way += " That is every case, so add more cases." if not np.isnan(labels).any() else ""
    if leaning := _reversed(run, question, only_if_sure=False):
        way += (
            f" So far bad answers outscore good ones on {listed(leaning)}: check whether it runs backwards."
        )
    return Answer(reason=reason, way_forward=way)


def labels_to_go(missing_bad: int, good: int, bad: int, unlabelled: int) -> str:
    """How much labelling it takes to meet so many more bad answers. Empty until one has been met."""
    if not bad:
        return ""
    to_label = ceil(missing_bad * (good + bad) / bad)
    beyond = "; this run has too few left, so add cases" if to_label > unlabelled else ""
    return f"At the rate so far that is about {counted(to_label, 'more label')}{beyond}."


def _more_bad(promise: Promise, good: int, bad: int, unlabelled: int) -> str:
    missing = promise.bad_needed() - bad
    way = f"It takes at least {promise.bad_needed():,} bad answers drawn at random: {missing:,} more."
    way = f"{way} {labels_to_go(missing, good, bad, unlabelled)}".strip()
    if unlabelled and not promise.anytime:
        watched = replace(promise, anytime=True).bad_needed()
        way += f" On the Label screen, where you may stop when you like, it takes {watched:,} in all."
    if (possible := _round_limit(0, bad, promise)) <= 0.5:
        way += f" The present labels could certify {exact_percent(possible)} at best."
    return way


def _round_limit(misses: int, bad: int, promise: Promise) -> float:
    return ceil(tightest_limit(misses, bad, promise.confidence, promise.anytime) * 100) / 100


def _reversed(run: Run, question: Question, only_if_sure: bool) -> list[str]:
    # Each of several metrics has its chance to look reversed by luck, so each is held to more.
    confidence = 1 - 0.05 / len(question.metrics)
    return [
        name
        for name in question.metrics
        if (judge := judge_quality(run, name, question.scope, confidence))
        and judge.auroc.value < (0.5 if only_if_sure else CLEARLY_REVERSED)
        and (judge.auroc.backwards or not only_if_sure)
    ]


def backwards(run: Run, question: Question) -> Answer | None:
    names = _reversed(run, question, only_if_sure=True)
    if not names or not (judge := judge_quality(run, names[0], question.scope)):
        return None
    flag = "--higher-is-better" if run.metric(names[0]).info.scale.lower_is_better else "--lower-is-better"
    return Answer(
        reason=f"{names[0]} runs backwards: bad answers score higher than good ones"
        f" ({auroc_text(judge.auroc)}).",
        way_forward=f'Reverse its direction: read the file again with {flag} "{names[0]}", or choose that'
        " when you import it. If its direction is right, check that pass and fail are not swapped.",
    )


def near_chance(run: Run, question: Question, together: Auroc | None) -> Answer | None:
    """`together` is that of the joint score. A gate will do if it, or any one metric, beats chance."""
    confidence = 1 - 0.05 / len(question.metrics)
    judges = [judge_quality(run, name, question.scope, confidence) for name in question.metrics]
    areas = ([together] if together else []) + [judge.auroc for judge in judges if judge]
    if any(area.beats_chance for area in areas):
        return None
    subject = question.metrics[0] if together is None else "The gate"
    if areas[0].value < CLEARLY_REVERSED:
        way = "It may run backwards, as bad answers tend to score higher. Check that, and label more cases."
    elif areas[0].high >= 0.7:
        way = f"More labels may yet show that it does. If not, {BETTER_JUDGE}."
    else:
        way = f"More labels are unlikely to help: {BETTER_JUDGE}."
    reason = (
        f"{subject} is not shown to tell good answers from bad better than chance ({auroc_text(areas[0])})."
    )
    return Answer(reason=reason, way_forward=way)


def full_marks(run: Run, promise: Promise, bad: int, unblockable: Rows) -> Answer:
    misses, limit = len(unblockable), exact_percent(promise.max_false_pass)
    named = run.ids.iloc[unblockable[:MOST_NAMED]].tolist()
    named += [f"{misses - MOST_NAMED:,} more"] if misses > MOST_NAMED else []
    options = []
    if (possible := _round_limit(misses, bad, promise)) < 1:
        options.append(f"allow {exact_percent(possible)}, which is within reach of these labels")
    if misses / bad < promise.max_false_pass:
        options.append("label more cases")
    options += ["add a metric that catches them", BETTER_JUDGE]
    return Answer(
        reason=f"The judge gives full marks to {misses:,} of the {bad:,} labelled bad answers, and no"
        f" threshold blocks those. To certify {limit}, at most {promise.misses_allowed(bad):,} may pass.",
        way_forward=f"Read them: {listed(named)}. Then {'; or '.join(options)}.",
        rows=tuple(unblockable.tolist()),
    )


def blocks_everything(question: Question) -> Answer:
    looser = "Allow more false passes" if question.promise else "Lower the cost of a false pass"
    return Answer(
        reason="The only gate that would do blocks every answer of this run.",
        way_forward=f"{looser}, or {BETTER_JUDGE}.",
    )
