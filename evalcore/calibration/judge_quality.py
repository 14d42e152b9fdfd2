"""How good a judge is, and what share of the answers is truly good."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evalcore.cache import cache_per_object
from evalcore.calibration.confusion import Confusion, enough_labels
from evalcore.calibration.labels import graded, label_scope, labelled_cases, random_values, speaking_labels
from evalcore.policy.rules import Policy
from evalcore.policy.thresholds import threshold_text
from evalcore.policy.verdicts import Verdicts, apply_policy
from evalcore.run import OVERALL, Run
from evalcore.stats.agreement import Auroc, auroc
from evalcore.stats.pass_rate import PassRate, regression_estimate
from evalcore.stats.scores import round_scores
from evalcore.wording import counted, percent

GRADES = [(0.9, "very well"), (0.8, "well"), (0.7, "fairly well"), (0.0, "poorly")]
TABLE_COLUMNS = [
    *("metric", "judge", "auroc", "low", "high", "rating", "good", "bad", "bad_with_full_marks"),
    *("rule", "false_pass", "false_block", "alone_bad", "alone_good"),
]
AUROC_MEANING = "AUROC is how often a good answer outscores a bad one: 0.5 is a coin toss, and 1 is always."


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
    def rating(self) -> str:
        """The verdict in a word or two, under the heading "Tells good from bad"."""
        if self.too_early:
            return "too few labels"
        if not self.auroc.beats_chance:
            return "backwards" if self.auroc.backwards else "maybe not"
        return self.verdict.removeprefix("tells good from bad ")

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


def metric_table(run: Run, policy: Policy, scope: str = OVERALL) -> pd.DataFrame:
    """A row for each metric that has labels of both kinds, the highest AUROC first.

    All are held against the labels of `scope`, or if it has none, each against its own. The errors
    are those of the metric alone at its rule, and NaN where it is score-only. `alone_bad` and `alone_good`
    count the labelled answers that it blocks and no other does, where several metrics gate.
    """
    verdicts = apply_policy(run, policy)
    run = verdicts.run
    policy = verdicts.policy
    common = label_scope(run, scope)
    by_scope: dict[str, Verdicts] = {}
    rows = []
    for name, metric in run.metrics.items():
        used = label_scope(run, name) if common is None else common
        if used is None or (judge := judge_quality(run, name, used)) is None:
            continue
        known = labelled_cases(run, used)
        rule = policy.rule(name)
        line = rule.graded_threshold
        row = {
            "metric": name,
            "judge": metric.info.judge,
            "auroc": judge.auroc.value,
            "low": judge.auroc.low,
            "high": judge.auroc.high,
            "rating": judge.rating,
            "good": judge.good,
            "bad": judge.bad,
            "bad_with_full_marks": judge.bad_with_full_marks,
            "rule": str(rule) if line is None or rule.flaky else threshold_text(metric, line),
        }
        if used not in by_scope:
            by_scope[used] = apply_policy(known.cases, policy)
        labelled = by_scope[used]
        if rule.effective_threshold is not None:
            cells = Confusion.of(known, labelled.by_metric[name])
            for column, rate in (("false_pass", cells.false_pass), ("false_block", cells.false_block)):
                row[column] = np.nan if rate.share is None else rate.share
        if rule.gates and len(verdicts.gating_metrics) > 1:
            alone = known.good[labelled.alone_blocks(name)]
            row |= {"alone_bad": int((~alone).sum()), "alone_good": int(alone.sum())}
        rows.append(row)
    table = pd.DataFrame(rows, columns=TABLE_COLUMNS)
    return table.sort_values("auroc", ascending=False, kind="stable", ignore_index=True)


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
