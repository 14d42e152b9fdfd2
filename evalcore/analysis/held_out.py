"""The half of the labels that stays out of sight while a rubric is revised, and the cases that shaped one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evalcore.analysis.pairing import words_of
from evalcore.cache import cache_per_object
from evalcore.run import CASE_FIELDS, Bools, Labels, Rows, Run
from evalcore.store.keys import NO_KEY, Keys, content_keys, input_keys, key_of, keys_of_records, lacks_answer

DIGEST_DIGITS = 10
MOST_DIGESTS = 1000  # Any one of them tells a run that was in sight, so more would only fill the suite.


@cache_per_object
def _questions(run: Run) -> Keys:
    """Equal for answers to one question. An input that most cases share is an instruction instead."""
    inputs = input_keys(run)
    codes = pd.factorize(inputs)[0]
    shared = np.bincount(codes)[codes] > len(run) / 2
    return np.where(shared | (inputs == NO_KEY), content_keys(run), inputs)


def units(run: Run, rows: Rows) -> Keys:
    """Equal for cases that are not independent: by group, or else by question."""
    keys: Keys = _questions(run)[rows]
    if run.groups is not None:
        _, first, copy_of = np.unique(content_keys(run), return_index=True, return_inverse=True)
        for at, name in enumerate(run.groups.iloc[first[copy_of[rows]]].tolist()):  # Copies share a label.
            if isinstance(name, str):
                keys[at] = key_of(name.encode(errors="replace"))
    return keys


def held_out(run: Run, rows: Rows) -> Bools:
    """For each of these rows. No score, label or other group has a say, so a case never changes sides.

    Revised metrics rest on this split, so it must never change.
    """
    return np.array([key_of(b"held out %d" % key) % 2 for key in units(run, rows).tolist()], dtype=bool)


def _shortened(keys: Keys) -> Keys:
    digests: Keys = keys & (16**DIGEST_DIGITS - 1)
    return digests


def seen_digests(run: Run, rows: Rows, earlier: str = "") -> str:
    """What a revised metric keeps of the rows that were in sight, to know them in any file."""
    new = {f"{key:0{DIGEST_DIGITS}x}" for key in _shortened(_questions(run)[rows]).tolist()}
    return " ".join(sorted(sorted(new.union(earlier.split()))[:MOST_DIGESTS]))


def _examples(definition: Mapping[str, Any]) -> list[dict[str, Any]]:
    """A definition comes from a file, so nothing about it is taken for granted."""
    given = definition.get("examples") if definition.get("type") == "geval" else None
    examples = [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []
    return [{name: each[name] for name in CASE_FIELDS if each.get(name)} for each in examples]


def _revision(definition: Mapping[str, Any]) -> Mapping[str, Any]:
    given = definition.get("revision") if definition.get("type") == "geval" else None
    return given if isinstance(given, dict) else {}


def is_shaped_by_labels(definition: Mapping[str, Any]) -> bool:
    return bool(_examples(definition) or _revision(definition))


def tries_behind(definition: Mapping[str, Any]) -> int:
    """How many versions were tried before this one was taken up; 0 for a rubric that was not revised."""
    tries = _revision(definition).get("tries")
    return max(tries, 0) if isinstance(tries, int) else 0


def like_examples(run: Run, definition: Mapping[str, Any], rows: Rows) -> Bools:
    """Which of these rows are one of the metric's examples, or share a group or a question with one."""
    if not (examples := _examples(definition)):
        return np.zeros(len(rows), dtype=bool)
    asked = keys_of_records({"input": str(each.get("input", ""))} for each in examples)["input"]
    found = np.isin(_questions(run)[rows], asked)
    shown = [{name: words_of(text) for name, text in each.items()} for each in examples]
    is_example = [
        any(all(words_of(record.get(name, "")) == words for name, words in each.items()) for each in shown)
        for record in run.texts.page(rows)
    ]
    unit = units(run, rows)
    return found | np.isin(unit, unit[np.array(is_example, dtype=bool)])


def _seen(run: Run, definition: Mapping[str, Any]) -> Bools:
    words = str(_revision(definition).get("seen", "")).split()
    digests = [int(word[:DIGEST_DIGITS], 16) for word in words if not word.strip("0123456789abcdef")]
    return np.isin(_shortened(input_keys(run)), digests) | np.isin(_shortened(content_keys(run)), digests)


def shaped_by(run: Run, definition: Mapping[str, Any], rows: Rows) -> Bools:
    """Which of these rows cannot vouch for the metric, because they may have shaped its rubric.

    That is the whole visible half of a run that was in sight. The cases that get read and become examples
    are the judge's mistakes, so the rest of that half would flatter it.
    """
    if not is_shaped_by_labels(definition):
        return np.zeros(len(rows), dtype=bool)
    # Without its texts, a case cannot be told from one that was in sight.
    unknown = lacks_answer(run) & (input_keys(run) == NO_KEY)
    found: Bools = unknown[rows] | like_examples(run, definition, rows)
    if (seen := _seen(run, definition)).any():
        found |= seen[rows] | ~held_out(run, rows)
    return found


def shaped_metrics(run: Run) -> list[str]:
    return [name for name, metric in run.metrics.items() if is_shaped_by_labels(metric.info.definition)]


@cache_per_object
def vouching_labels(run: Run, scope: str) -> Labels | None:
    """As `Run.labels_for`, but those that shaped a rubric count as picked.

    That goes for every metric of the run, since any gate or blend may have that rubric as a part.
    """
    labels = run.labels_for(scope)
    if labels is None or not (shaped := shaped_metrics(run)):
        return labels
    picked = labels.not_at_random
    rows = np.flatnonzero(labels.known)
    for name in shaped:
        picked[rows] |= shaped_by(run, run.metrics[name].info.definition, rows)
    return replace(labels, picked=picked)
