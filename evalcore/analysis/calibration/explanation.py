"""A recommendation in words."""

from math import sqrt

import numpy as np
from scipy.special import ndtr, ndtri

from evalcore.analysis.calibration.mistakes import Confusion
from evalcore.analysis.calibration.question import Answer, Question
from evalcore.run import MetricInfo, Run
from evalcore.scale import Scale, show_number
from evalcore.stats.certificate import Promise
from evalcore.stats.intervals import design_effect
from evalcore.wording import counted, exact_percent, listed, percent


def threshold_text(info: MetricInfo, threshold: float) -> str:
    if info.scale == Scale():
        return show_number(threshold)
    side = "at most" if info.scale.lower_is_better else "at least"
    return f"{show_number(threshold)} ({side} {info.scale.to_own(threshold):.9g} on its own scale)"


def explain(run: Run, question: Question, answer: Answer, cells: Confusion) -> list[str]:
    idle = [name for name, line in answer.thresholds.items() if line == 0 and len(question.metrics) > 1]
    setting = listed(
        [
            f"{name} at {threshold_text(run.metric(name).info, line)}"
            for name, line in answer.thresholds.items()
            if name not in idle or len(idle) == len(question.metrics)
        ],
    )
    if promise := question.promise:
        headline = (
            f"With {setting}, at most {exact_percent(promise.max_false_pass)} of bad answers pass,"
            f" with {exact_percent(promise.confidence)} confidence."
        )
    elif question.cost is None:
        headline = f"The best balance of the two errors is {setting}."
    else:
        blocks = f"{question.cost:g} false block{'' if question.cost == 1 else 's'}"
        headline = f"If a false pass costs as much as {blocks}, the cheapest gate is {setting}."
    sentences = [headline, cells.sentence("On the labels it")]
    best = answer.best
    if best.low is not None and best.high is not None and best.low < best.high:
        sentences.append(
            f"The labels cannot tell thresholds from {show_number(best.low)} to"
            f" {show_number(best.high)} apart:"
            " they do about equally well."
        )
    if best.false_pass is not None and best.false_block is not None and best.balanced_accuracy is not None:
        sentences.append(
            f"On new answers expect about {percent(best.false_pass)} of bad ones to pass and"
            f" {percent(best.false_block)} of good ones to be blocked (cross-validated balanced accuracy"
            f" {percent(best.balanced_accuracy)})."
        )
    if max(answer.thresholds.values()) == 0:
        sentences.append("This gate cannot fail: blocking would cost more than it saves.")
    elif idle:
        sentences.append(f"Left at 0, where every score passes, for adding nothing here: {listed(idle)}.")
    return sentences


def certificate_caveats(run: Run, promise: Promise, answer: Answer, cells: Confusion) -> list[str]:
    bad = np.array(answer.certifying)
    caveats = [
        f"The guarantee rests on {counted(len(bad), 'labelled bad answer')} being a random sample of"
        " what the gate"
        " will see. Another judge, rubric or kind of traffic needs new labels.",
        "It holds even if you watch it while labelling and stop when you like."
        if promise.anytime
        else "It is for a finished set of labels: adding labels until the result looks good voids it.",
    ]
    if run.group_codes is not None:
        effect = design_effect(np.isin(bad, cells.bad_passed).astype(float), run.group_codes[bad])
        allowing = float(ndtr(ndtri(promise.confidence) / sqrt(effect)))
        if promise.confidence - allowing >= 0.005:
            caveats.append(
                "It treats cases as independent, but some of these share a group. For answers to new"
                f" questions, the confidence is nearer {percent(allowing)}."
            )
    return caveats
