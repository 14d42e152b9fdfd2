"""The peers of calibration.py, each at its best setting, behind the same few arguments."""

import numpy as np
from judgy import estimate_success_rate
from mapie.risk_control import BinaryClassificationController
from ppi_py import ppi_mean_ci
from scipy.special import bdtr, betainc
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, roc_curve
from sklearn.model_selection import StratifiedKFold, TunedThresholdClassifierCV

from evalcore.groups import design_effect

MAPIE_SETTINGS = {
    "default": {},
    "fixed sequence": {"method": "fixed_sequence"},
    "fixed sequence, every cut": {"method": "fixed_sequence", "every_cut": True},
}


class RawScore(ClassifierMixin, BaseEstimator):
    """The judge's score, taken as the probability that an answer is good."""

    def fit(self, scores, labels):
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, scores):
        return np.column_stack([1 - scores, scores])


def mapie_threshold(scores, labels, limit, method="bonferroni_holm", every_cut=False):
    """A fixed sequence pays nothing for more thresholds, so it may try one just above each score."""
    grid = {"list_predict_params": np.append(0, np.nextafter(np.unique(scores), 2))} if every_cut else {}
    controller = BinaryClassificationController(
        RawScore().predict_proba, "fpr", limit, 0.95, "recall", fwer_method=method, **grid
    )
    return controller.calibrate(scores[:, None], labels.astype(int)).best_predict_param


def _balanced_accuracy(truth, passed):
    """As scikit-learn's own, without the input checks that take most of its time."""
    good = truth == 1
    return (
        np.count_nonzero(passed[good]) / good.sum() + 1 - np.count_nonzero(passed[~good]) / (~good).sum()
    ) / 2


def tuned(scores, labels, estimator, folds=5):
    model = TunedThresholdClassifierCV(estimator, scoring=make_scorer(_balanced_accuracy), cv=folds)
    return model.fit(scores[:, None], labels.astype(int))


def roc_threshold(scores, labels):
    """The best balanced accuracy on the ROC curve, midway to the next lower score."""
    false_pass, kept, thresholds = roc_curve(labels, scores)
    lowest = thresholds[np.argmax(kept - false_pass)]
    return (lowest + scores.max(where=scores < lowest, initial=0)) / 2


def cross_validated_roc(scores, labels):
    """What `best_threshold` gives: a threshold from all the labels, and its accuracy over five folds."""
    passed = np.empty(len(scores), dtype=bool)
    for train, test in StratifiedKFold(5).split(scores, labels):
        passed[test] = scores[test] >= roc_threshold(scores[train], labels[train])
    return roc_threshold(scores, labels), _balanced_accuracy(labels, passed)


def sklearn_thresholds(scores, labels, levels):
    """By each method, a threshold; for a classifier, the lowest of the population's `levels` that passes."""

    def lowest_passed(model):
        passed = model.predict(levels[:, None]) == 1
        return levels[passed].min() if passed.any() else None

    on_curve, folds = roc_threshold(scores, labels), int(min(5, labels.sum(), len(labels) - labels.sum()))

    def cross_validated(estimator):
        try:
            return lowest_passed(tuned(scores, labels, estimator, folds))
        except ValueError:  # It refuses a fold whose scores are all equal.
            return on_curve

    weighted = LogisticRegression(class_weight="balanced").fit(scores[:, None], labels.astype(int))
    return {
        "tuned logistic": cross_validated(LogisticRegression()),
        "tuned raw score": cross_validated(RawScore()),
        "ROC curve": on_curve,
        "balanced logistic": lowest_passed(weighted),
    }


def ppi_interval(scores, labels):
    """With its weight on the scores tuned from the data."""
    known = ~np.isnan(labels)
    return np.ravel(ppi_mean_ci(labels[known], scores[known], scores[~known], alpha=0.05)).clip(0, 1)


def judgy_interval(scores, labels, threshold):
    """It takes verdicts, not scores. NaN where it refuses a judge as no better than chance."""
    known, passed = ~np.isnan(labels), (scores >= threshold).astype(int)
    np.random.seed(0)  # Its bootstrap draws from the global generator.
    try:
        return estimate_success_rate(labels[known].astype(int), passed[known], passed[~known], 1000)[1:]
    except (ValueError, RuntimeError):
        return np.nan, np.nan


def tuned_logistic(scores, good):
    model = TunedThresholdClassifierCV(LogisticRegression(), scoring=make_scorer(_balanced_accuracy))
    return model.fit(scores, good.astype(int))


def logistic_verdicts(scores, good):
    """Of a logistic regression on every label, at the best threshold on those same labels."""
    chances = LogisticRegression(C=1e4, max_iter=1000).fit(scores, good).predict_proba(scores)[:, 1]
    return chances >= roc_threshold(chances, good)


def order_statistic(scores, labels, limit, groups=None):
    """The highest score to block, or inf. With groups, the counts are divided by one design effect."""
    bad = scores[labels == 0]
    effect = 1.0
    if groups is not None and len(bad):
        effect = design_effect(
            (bad >= np.quantile(bad, 1 - limit, method="higher")) * 1.0, groups[labels == 0]
        )
    misses = np.arange(len(bad))
    allowed = (betainc((len(bad) - misses) / effect, misses / effect + 1, 1 - limit) <= 0.05).sum() - 1
    return np.sort(bad)[-1 - allowed] if allowed >= 0 else np.inf


def strict_to_loose(scores, labels, limit):
    """A binomial test of the bad share at each score, from the first that could succeed until one fails."""
    found = None
    for line in np.unique(scores)[::-1]:
        passing = labels[scores >= line]
        if bdtr(int((passing == 0).sum()), len(passing), limit) <= 0.05:
            found = line
        elif bdtr(0, len(passing), limit) <= 0.05:
            break
    return found


def mapie_precision_thresholds(scores, labels, limit):
    """By each setting. A fixed sequence starts where a test could first succeed."""
    lines = np.unique(scores)
    testable = lines[bdtr(0, (scores >= lines[:, None]).sum(axis=1), limit) <= 0.05]
    settings = {
        "default": {},
        "deciles": {
            "list_predict_params": np.unique(np.quantile(scores, np.arange(10) / 10, method="lower"))
        },
        "fixed sequence": {"fwer_method": "fixed_sequence", "list_predict_params": testable},
    }

    def threshold(given):
        if not len(given.get("list_predict_params", [0])):
            return None
        controller = BinaryClassificationController(
            RawScore().predict_proba, "precision", 1 - limit, 0.95, "recall", **given
        )
        return controller.calibrate(scores[:, None], labels.astype(int)).best_predict_param

    return {name: threshold(given) for name, given in settings.items()}
