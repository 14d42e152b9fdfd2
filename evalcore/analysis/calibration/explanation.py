"""A recommendation in words."""

import numpy as np

from evalcore.analysis.calibration.mistakes import Confusion
from evalcore.analysis.calibration.question import Answer, Question
from evalcore.run import MetricInfo, Run
from evalcore.scale import Scale, show_number
from evalcore.stats.best import BestThreshold
from evalcore.stats.certificate import Promise
from evalcore.stats.intervals import confidence_in_groups
from evalcore.wording import counted, exact_percent, listed, percent


def threshold_text(info: MetricInfo, threshold: float) -> str:
    if info.scale == Scale():
        return show_number(threshold)
    side = "at most" if info.scale.lower_is_better else "at least"
    return f"{show_number(threshold)} ({side} {info.scale.to_own(threshold):.9g} on its own scale)"


def explain(run: Run, question: Question, answer: Answer, cells: Confusion) -> list[str]:
    """The finding first."""
    active = {name: line for name, line in answer.thresholds.items() if line > 0}
    shown = active or answer.thresholds
    setting = listed([f"{name} at {threshold_text(run.metric(name).info, shown[name])}" for name in shown])
    if question.promise:
        sentences = _certified(run, question.promise, answer, cells, setting)
    else:
        sentences = _best(question.cost, answer.best, cells, setting)
    if not active:
        sentences.append("This gate cannot fail: blocking would cost more than it saves.")
    elif idle := [name for name in answer.thresholds if name not in active]:
        why = "" if question.promise else ", for adding nothing here"
        sentences.append(f"Made score-only{why}: {listed(idle)}.")
    return sentences


def _best(cost: float | None, best: BestThreshold, cells: Confusion, setting: str) -> list[str]:
    headline = f"The best balance of the two errors is {setting}."
    if cost is not None:
        blocks = f"{cost:g} false block{'' if cost == 1 else 's'}"
        headline = f"If a false pass costs as much as {blocks}, the cheapest gate is {setting}."
    # No intervals here: on the labels that chose the threshold, they would be too rosy.
    sentences = [
        headline,
        f"On the labels it passes {cells.false_pass.counts('bad answer')} and blocks"
        f" {cells.false_block.counts('good one')}.",
    ]
    if best.false_pass is not None and best.false_block is not None:
        sentences.append(
            f"On new answers, expect it to pass about {percent(best.false_pass)} of bad ones and block"
            f" {percent(best.false_block)} of good ones (cross-validated)."
        )
    if best.low is not None and best.high is not None and best.low < best.high:
        sentences.append(
            f"Anything from {show_number(best.low)} to {show_number(best.high)} does about as well."
        )
    return sentences


def _certified(run: Run, promise: Promise, answer: Answer, cells: Confusion, setting: str) -> list[str]:
    sentences = [
        f"With {setting}, at most {exact_percent(promise.max_false_pass)} of bad answers pass,"
        f" with {exact_percent(promise.confidence)} confidence.",
        f"The price: it blocks {cells.false_block.text('good answer')}.",
        f"On the labels it passes {cells.false_pass.counts('bad answer')}.",
    ]
    if run.group_codes is not None:
        bad = np.array(answer.certifying)
        passed = np.isin(bad, cells.bad_passed).astype(float)
        left = confidence_in_groups(promise.confidence, passed, run.group_codes[bad])
        if promise.confidence - left >= 0.005:
            sentences.append(
                "Some of these answers share a group, so for new questions the confidence is nearer"
                f" {percent(left)}."
            )
    return sentences


def beaten_by_the_present(present: Confusion | None, advised: Confusion) -> str:
    """A search can miss what a user found by eye; taking its advice should not come as a surprise."""
    if present is None or len(present.unscored) > len(advised.unscored):
        return ""
    now, then = ((len(cells.bad_passed), len(cells.good_blocked)) for cells in (present, advised))
    if now == then or now[0] > then[0] or now[1] > then[1]:
        return ""
    return (
        f"On these labels the present setting does better: it passes {counted(now[0], 'bad answer')} and"
        f" blocks {counted(now[1], 'good one')}. If it was set by looking at them, that flatters it."
    )


def certificate_caveats(promise: Promise, answer: Answer) -> list[str]:
    return [
        f"The guarantee takes {counted(len(answer.certifying), 'labelled bad answer')} as a random sample of"
        " what the gate will see. Another judge, rubric or kind of traffic needs new labels.",
        "It holds even if you watch it while labelling and stop when you like."
        if promise.anytime
        else "It is for a finished set of labels: adding labels until the result looks good voids it.",
        "It is for one try. If you try several metrics or limits and keep the best-looking, their risks"
        " add up: for five tries, ask for 99% to be 95% sure.",
    ]
