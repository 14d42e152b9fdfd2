"""The live board: its script and styles, and the payload that it counts on.

The browser only compares whole numbers; rounding, strict answers and gaps are all settled here.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from hashlib import sha256
from importlib.resources import files
from typing import Any

import numpy as np

from evalcore.cache import cache_per_object
from evalcore.policy.verdicts import Verdicts, billionths, effective_scores, only_scores
from evalcore.run import OVERALL, MetricScores, Run
from evalcore.scale import show_number

SCRIPTS = ("tally.js", "words.js", "histogram.js", "row.js", "board.js")
NO_SCORE = -1
NOT_APPLICABLE = -2
UNLABELLED = 2

STRICT_HINTS = {
    "exact": "Only a perfect score passes.",
    "asked": "Uses the judge's own all-or-nothing answers, which are already stored.",
    "estimate": "An estimate: no strict answers are stored, so the top grade stands in.",
    "locked": "Recorded in strict mode, so there is no graded score to go back to.",
}


@dataclass(frozen=True)
class BoardScores:
    """Planes with a value per case: first 32-bit scores, then 8-bit labels. `layout` holds their offsets."""

    content: bytes
    digest: str
    layout: dict[str, Any]


def _score_plane(metric: MetricScores, strict: bool) -> bytes:
    plane = np.nan_to_num(billionths(effective_scores(metric, strict)), nan=NO_SCORE).astype("<i4")
    if metric.not_applicable is not None:
        plane[metric.not_applicable] = NOT_APPLICABLE
    return plane.tobytes()


def _planes(run: Run) -> Iterator[tuple[tuple[str, str], bytes]]:
    for name, metric in run.metrics.items():
        yield ("graded", name), _score_plane(metric, strict=False)
        if metric.strict_answers is not None:
            yield ("strict", name), _score_plane(metric, strict=True)
    for scope, own in run.labels.items():
        if own.known.any() and (labels := run.labels_for(scope)):
            yield ("labels", scope), np.nan_to_num(labels.values, nan=UNLABELLED).astype(np.uint8).tobytes()


@cache_per_object
def board_scores(run: Run) -> BoardScores:
    content = bytearray()
    offsets = {}
    for key, plane in _planes(run):
        offsets[key] = len(content)
        content += plane
    overall = offsets.get(("labels", OVERALL))
    metrics = [
        {
            "name": name,
            "graded": offsets["graded", name],
            "strict": offsets.get(("strict", name)),
            "labels": offsets.get(("labels", name), overall),
            "judge": metric.info.judge,
            "scale": asdict(metric.info.scale),
            "strictKind": metric.strict_kind,
            "strictHint": STRICT_HINTS[metric.strict_kind],
            "stuck": _why_the_slider_is_stuck(metric),
        }
        for name, metric in run.metrics.items()
    ]
    layout = {"size": len(run), "metrics": metrics, "labels": overall}
    digest = sha256(content)
    digest.update(repr(layout).encode())
    return BoardScores(bytes(content), digest.hexdigest(), layout)


def _why_the_slider_is_stuck(metric: MetricScores) -> str:
    match only_scores(metric):
        case ():
            return "No case has a score."
        case (0, 1):
            return "Only 0s and 1s, so the slider has nothing to move."
        case (only,):
            return f"Every score is {show_number(only)}, so the slider moves all cases or none."
        case (low, high):
            return (
                f"Only {show_number(low)} and {show_number(high)}; between them the slider changes nothing."
            )
    return ""


def board_policy(verdicts: Verdicts) -> dict[str, Any]:
    """The rules in the order of the run's metrics. `gap`: the policy needs one that the run lacks."""
    return {
        "rules": [asdict(verdicts.policy.rule(name)) for name in verdicts.run.metrics],
        "gap": bool(verdicts.missing_metrics),
    }


def board_script() -> str:
    """Plain files in one scope: nothing to build, and nothing to fetch."""
    return "\n".join(files(__name__).joinpath(name).read_text(encoding="utf-8") for name in SCRIPTS)


def board_style() -> str:
    return files(__name__).joinpath("board.css").read_text(encoding="utf-8")
