"""The peers of calibration.py, each behind the same few arguments."""

import numpy as np
from judgy import estimate_success_rate
from mapie.risk_control import BinaryClassificationController
from ppi_py import ppi_mean_ci
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV

MAPIE_METHODS = ("bonferroni_holm", "fixed_sequence")


class RawScore(ClassifierMixin, BaseEstimator):
    """The judge's score, taken as the probability that an answer is good."""

    def fit(self, scores, labels):
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, scores):
        return np.column_stack([1 - scores, scores])


def mapie_threshold(scores, labels, limit, method):
    controller = BinaryClassificationController(
        RawScore().predict_proba, "fpr", limit, 0.95, best_predict_param_choice="recall", fwer_method=method
    )
    return controller.calibrate(scores[:, None], labels.astype(int)).best_predict_param


def _balanced_accuracy(truth, passed):
    """As scikit-learn's own, without the input checks that take most of its time."""
    good = truth == 1
    return (
        np.count_nonzero(passed[good]) / good.sum() + 1 - np.count_nonzero(passed[~good]) / (~good).sum()
    ) / 2


def sklearn_threshold(scores, labels, levels, logistic):
    """The lowest of the population's `levels` that the tuned classifier passes."""
    folds = int(min(5, labels.sum(), len(labels) - labels.sum()))
    model = TunedThresholdClassifierCV(
        LogisticRegression() if logistic else RawScore(), scoring=make_scorer(_balanced_accuracy), cv=folds
    )
    try:
        passed = model.fit(scores[:, None], labels.astype(int)).predict(levels[:, None]) == 1
    except ValueError:  # It refuses a fold whose scores are all equal; its user is left with the default.
        return 0.5
    return levels[passed].min() if passed.any() else None


def stock_sklearn(scores, labels):
    return TunedThresholdClassifierCV(LogisticRegression()).fit(scores[:, None], labels.astype(int))


def ppi_interval(scores, labels):
    known = ~np.isnan(labels)
    return tuple(
        float(np.ravel(end)[0])
        for end in ppi_mean_ci(labels[known], scores[known], scores[~known], alpha=0.05)
    )


def judgy_interval(scores, labels):
    known, passed = ~np.isnan(labels), (scores >= 0.5).astype(int)
    try:
        return estimate_success_rate(labels[known].astype(int), passed[known], passed[~known], 1000)[1:]
    except (ValueError, RuntimeError):  # It refuses a judge that is no better than chance at 0.5.
        return 0.0, 1.0
