"""A run, its labels and a policy in; the numbers and sentences that every front end shows out."""

from evalcore.analysis.calibration.labelled import labels_for
from evalcore.analysis.calibration.mistakes import Confusion, confusion
from evalcore.analysis.calibration.recommendation import Recommendation, recommend
from evalcore.analysis.calibration.summary import Evidence, evidence

__all__ = ["Confusion", "Evidence", "Recommendation", "confusion", "evidence", "labels_for", "recommend"]
