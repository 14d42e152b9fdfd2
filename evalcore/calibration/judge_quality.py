"""How good a judge is, and what share of the answers is truly good."""

from dataclasses import dataclass

import numpy as np

from evalcore.cache import cache_per_object
from evalcore.calibration.confusion import enough_labels
from evalcore.calibration.labels import graded, label_scope, labelled_cases, random_values, speaking_labels
from evalcore.run import OVERALL, Run
from evalcore.stats.agreement import Auroc, auroc
from evalcore.stats.pass_rate import PassRate, regression_estimate
from evalcore.stats.scores import round_scores
from evalcore.wording import counted, percent

GRADES = [(0.9, "very well"), (0.8, "well"), (0.7, "fairly well"), (0.0, "poorly")]


@dataclass(frozen=True)
class JudgeQuality:
    metric: str
    auroc: Auroc
    bad_with_full_marks: int
    good: int
    bad: int

    @property
    def too_early(self) -> bool:
        return not enough_labels(self.good, self.bad)

    @property
    def verdict(self) -> str:
        if self.too_early:
            return "has too few labels to be rated"
        if self.auroc.backwards:
            return "runs backwards"
        if not self.auroc.beats_chance:
            return "may be little better than a coin toss"
        return "tells good from bad " + next(words for least, words in GRADES if self.auroc.value >= least)

    @property
    def sentence(self) -> str:
        text = f"{self.metric} {self.verdict}"
        if self.auroc.beats_chance and not self.too_early:
            text += f": a good answer outscores a bad one {percent(self.auroc.value)} of the time"
        text += f" ({auroc_text(self.auroc)}; a coin gets 0.50)."
        if self.bad_with_full_marks:
            text += (
                f" It gives full marks to {self.bad_with_full_marks:,} of {counted(self.bad, 'bad answer')},"
                " which no threshold can block."
            )
        return text


def auroc_text(area: Auroc) -> str:
    return f"AUROC {area.value:.2f}, likely {area.low:.2f} to {area.high:.2f}"


@cache_per_object
def judge_quality(run: Run, metric: str, scope: str, confidence: float = 0.95) -> JudgeQuality | None:
    """Against the labels that stand for `scope`. None unless both kinds of answer are labelled and scored."""
    found = label_scope(run, scope)
    if found is None:
        return None
    known = labelled_cases(run, found)
    scores = round_scores(graded(known.cases.metric(metric)))
    scored = ~np.isnan(scores)
    scores = scores[scored]
    good = known.good[scored]
    if good.all() or not good.any():
        return None
    area = auroc(scores, good, None if known.groups is None else known.groups[scored], confidence)
    return JudgeQuality(metric, area, int((scores[~good] >= 1).sum()), int(good.sum()), int((~good).sum()))


@cache_per_object
def true_pass_rate(run: Run, scope: str) -> PassRate | None:
    """From the random labels, sharpened by the metric's scores or, overall, by the mean of all metrics."""
    found = label_scope(run, scope)
    if found is None or np.isnan(labels := random_values(speaking_labels(run, found))).all():
        return None
    predictor = np.zeros(len(run))
    for name in run.metrics if found == OVERALL else [found]:
        scores = graded(run.metric(name))
        if not np.isnan(scores).all():
            predictor += np.nan_to_num(scores - np.nanmean(scores))
    return regression_estimate(predictor, labels, run.group_codes, 0.95)


def true_pass_rate_sentence(rate: PassRate) -> str:
    text = (
        f"About {percent(rate.estimate)} of answers are truly good (likely {percent(rate.low)} to"
        f" {percent(rate.high)}), going by {counted(rate.labels, 'random label')}."
    )
    if rate.effective_labels >= 1.1 * rate.labels:
        text += f" With the scores, they are worth {rate.effective_labels:,.0f}."
    return text
