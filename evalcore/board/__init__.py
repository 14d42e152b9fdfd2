"""The live board: its script and styles, and the payload that it counts on.

The browser only compares whole numbers; rounding, strict answers and gaps are all settled here. A blend is
the exception: the browser works it out from its parts, so that its weights can be edited live.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from importlib.resources import files
from typing import Any

import numpy as np

from evalcore.analysis.held_out import vouching_labels
from evalcore.cache import cache_per_object
from evalcore.groups import label_effect
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.thresholds import is_yes_or_no, threshold_text
from evalcore.policy.verdicts import Verdicts, billionths, effective_scores, only_scores
from evalcore.run import OVERALL, Bools, Labels, MetricScores, Run
from evalcore.scale import Scale, show_number

SCRIPTS = ("tally.js", "words.js", "histogram.js", "weights.js", "charts.js", "row.js", "board.js")
NO_SCORE = -1
NOT_APPLICABLE = -2
UNLABELLED = 2
MOST_TAG_CELLS = 10_000  # With more, ranking a tag's values would take longer than a frame.

STRICT_HINTS = {
    "exact": "Only a perfect score passes.",
    "asked": "Uses the judge's own all-or-nothing answers, which are already stored.",
    "estimate": "An estimate: no strict answers are stored, so the top grade stands in.",
    "locked": "Recorded in strict mode, so there is no graded score to go back to.",
}


@dataclass(frozen=True)
class BoardScores:
    """Planes with a value per case: first 32-bit scores, then 8-bit labels, then tags.

    `layout` holds their offsets, and for labels the design effect of their groups. The tags' values can be
    many, so they end the content, as JSON, and are not sent again with each layout.
    """

    content: bytes
    digest: str
    layout: dict[str, Any]


def _score_plane(metric: MetricScores, strict: bool) -> bytes:
    plane = np.nan_to_num(billionths(effective_scores(metric, strict)), nan=NO_SCORE).astype("<i4")
    if metric.not_applicable is not None:
        plane[metric.not_applicable] = NOT_APPLICABLE
    return plane.tobytes()


def _score_planes(run: Run) -> Iterator[tuple[tuple[str, str], bytes]]:
    for name, metric in run.scored_metrics.items():
        yield ("graded", name), _score_plane(metric, strict=False)
        if metric.strict_answers is not None:
            yield ("strict", name), _score_plane(metric, strict=True)


def _counted_labels(run: Run) -> Iterator[tuple[tuple[str, str], Labels, Bools]]:
    for scope, own in run.labels.items():
        if own.known.any() and (labels := run.labels_for(scope)):
            yield ("labels", scope), labels, labels.known
    if (labels := vouching_labels(run, OVERALL)) and labels.picked is not None:
        yield ("random labels", OVERALL), labels, labels.at_random


def _pack_tag(run: Run, tag: str, content: bytearray) -> dict[str, Any]:
    """Appends a plane that numbers each case's cell, with 0 for none. A cell can hold several values."""
    column = run.tags[tag].cat
    cells = len(column.categories) + 1
    if cells > MOST_TAG_CELLS:
        return {"name": tag, "offset": None, "cells": 1, "values": []}
    plane = column.codes.to_numpy().astype("<u1" if cells <= 256 else "<u2")
    plane += 1  # No value is -1, which wraps round to 0.
    content += bytes(len(content) % plane.itemsize)  # A typed array must be aligned.
    offset = len(content)
    content += plane.tobytes()
    used = np.bincount(plane, minlength=cells) > 0
    values = [(value, [code + 1 for code in codes]) for value, codes in run.tag_codes(tag).items()]
    values = [(value, held) for value, held in [*values, ("(none)", [0])] if used[held].any()]
    return {"name": tag, "offset": offset, "cells": cells, "values": values}


@cache_per_object
def board_scores(run: Run) -> BoardScores:
    content = bytearray()
    offsets = {}
    for key, plane in _score_planes(run):
        offsets[key] = len(content)
        content += plane
    label_planes = {}
    for key, labels, counted in _counted_labels(run):
        effect = label_effect(labels.values == 1, run.group_codes, counted)
        label_planes[key] = {"offset": len(content), "effect": effect}
        content += np.where(counted, labels.values, UNLABELLED).astype(np.uint8).tobytes()
    overall = label_planes.get(("labels", OVERALL))
    metrics = [
        {
            "name": name,
            "graded": offsets["graded", name],
            "strict": offsets.get(("strict", name)),
            "labels": label_planes.get(("labels", name), overall),
            "judge": metric.info.judge,
            "scale": asdict(metric.info.scale),
            "strictKind": metric.strict_kind,
            "strictHint": STRICT_HINTS[metric.strict_kind],
            "stuck": _why_the_slider_is_stuck(metric),
            "passingWord": passing_word(metric),
        }
        for name, metric in run.scored_metrics.items()
    ]
    drawn = label_planes.get(("random labels", OVERALL), overall)
    tags = [_pack_tag(run, tag, content) for tag in run.tags.columns]
    layout = {
        "size": len(run),
        "metrics": metrics,
        "labels": overall,
        "randomLabels": drawn,
        "tags": len(content),
    }
    content += json.dumps(tags).encode()
    digest = sha256(content)
    digest.update(repr(layout).encode())
    return BoardScores(bytes(content), digest.hexdigest(), layout)


def board_layout(scores: BoardScores, run: Run) -> dict[str, Any]:
    """The layout of `scores`, with a row for each of the run's blends, which have no plane."""
    blend = {
        "graded": None,
        "strict": None,
        "labels": scores.layout["labels"],
        "judge": "",
        "scale": asdict(Scale()),
        "strictKind": "exact",
        "strictHint": "Only a perfect score on every part passes.",
        "stuck": "",
        "passingWord": "",
    }
    rows = [*scores.layout["metrics"], *({"name": name, **blend} for name in run.blends)]
    return scores.layout | {"metrics": rows}


def passing_word(metric: MetricScores) -> str:
    """“yes” or “no” for a metric that gives both and nothing else. Empty for any other."""
    return threshold_text(metric, 1) if is_yes_or_no(metric) else ""


def _why_the_slider_is_stuck(metric: MetricScores) -> str:
    if word := passing_word(metric):
        return f"Only 0s and 1s, for no and yes, so the slider has nothing to move: above 0, {word} passes."
    match only_scores(metric):
        case ():
            return "No case has a score."
        case (0, 1):
            return "Only the lowest and the highest score, so the slider has nothing to move."
        case (only,):
            return f"Every score is {show_number(only)}, so the slider moves all cases or none."
        case (low, high):
            return (
                f"Only {show_number(low)} and {show_number(high)}; between them the slider changes nothing."
            )
    return ""


def board_policy(verdicts: Verdicts, rows_of: Run | None = None) -> dict[str, Any]:
    """The rules in the order of the board's rows. `gap`: the policy needs a metric that the run lacks.

    A blend's rule has its weights, in the order of the scored metrics and None for those it does not name.
    `rows_of` is the run that the board shows, if that has other blends than these verdicts.
    """
    run = verdicts.run if rows_of is None else rows_of
    scored = run.scored_metrics
    rules = [asdict(verdicts.policy.rule(name)) for name in scored]
    for name, shown in run.blends.items():
        weights = verdicts.run.blends.get(name, shown)
        rules.append(asdict(verdicts.policy.rule(name)) | {"weights": [weights.get(part) for part in scored]})
    other_blends = run.blends.keys() != verdicts.run.blends.keys()
    return {"rules": rules, "gap": bool(verdicts.missing_metrics), "otherBlends": other_blends}


def with_board_rules(policy: Policy, run: Run, edited: list[dict[str, Any]]) -> Policy:
    """The policy with the rules that the board of this run sent back."""
    scored = run.scored_metrics
    rules = dict(policy.rules)
    blends = dict(policy.blends)
    for name, fields in zip([*scored, *run.blends], edited, strict=True):
        # A metric that the policy does not name stays unnamed until the user changes it.
        if (rule := Rule(fields["threshold"], fields["strict"], fields["flaky"])) != policy.rule(name):
            rules[name] = rule
        if name in blends:
            given = zip(scored, fields["weights"], strict=True)
            absent = {part: weight for part, weight in blends[name].items() if part not in scored}
            blends[name] = {part: weight for part, weight in given if weight is not None} | absent
    return replace(policy, rules=rules, blends=blends)


def board_script() -> str:
    """Plain files in one scope: nothing to build, and nothing to fetch."""
    return "\n".join(files(__name__).joinpath(name).read_text(encoding="utf-8") for name in SCRIPTS)


def board_style() -> str:
    return files(__name__).joinpath("board.css").read_text(encoding="utf-8")
