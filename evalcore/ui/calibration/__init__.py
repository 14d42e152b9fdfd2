"""What the labels say: the section of Tune below the board, and the parts of the Label screen."""

from evalcore.ui.calibration.advice import applied_findings
from evalcore.ui.calibration.section import show_calibration

__all__ = ["applied_findings", "show_calibration"]
