"""Finding the same case in two runs. Position is never used: a shuffled file pairs the same."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evalcore.errors import InputError
from evalcore.run import Rows, Run
from evalcore.store.keys import NO_KEY, input_keys


@dataclass(frozen=True, eq=False)
class Side:
    """A whole run, or its cases with one value of a tag."""

    name: str
    run: Run
    rows: Rows

    @classmethod
    def whole(cls, run: Run) -> "Side":
        return cls(run.name, run, np.arange(len(run)))

    @classmethod
    def tagged(cls, run: Run, tag: str, value: str) -> "Side":
        if value not in (values := run.tag_codes(tag)):
            raise InputError(f"No case has {tag} = {value!r}; use one of {', '.join(list(values)[:20])}.")
        return cls(value, run, np.flatnonzero(run.has_tag(tag, value)))


@dataclass(frozen=True, eq=False)
class Pairs:
    by: str
    base_rows: Rows
    new_rows: Rows
    ambiguous: int  # Cases left unpaired because several on one side share their key.


def _keys(side: Side, by: str) -> "pd.Series[Any]":
    """Indexed by row, for the rows that have such a key."""
    run = side.run
    if by == "input":
        keys = pd.Series(input_keys(run)).iloc[side.rows]
        return keys[keys != NO_KEY]
    column = run.groups if by == "group" else run.ids if run.real_ids else None
    return pd.Series([]) if column is None else column.reset_index(drop=True).iloc[side.rows].dropna()


def _pair_by(base: Side, new: Side, by: str) -> Pairs:
    before, after = _keys(base, by), _keys(new, by)
    codes = pd.factorize(pd.concat([before, after]))[0]
    sides = codes[: len(before)], codes[len(before) :]
    left, right = (np.bincount(side, minlength=len(codes)) for side in sides)
    single = (left == 1) & (right == 1)
    new_row_of = np.zeros(len(codes), dtype=np.intp)
    new_row_of[sides[1]] = after.index
    kept = single[sides[0]]
    ambiguous = int((left + right)[(left > 0) & (right > 0) & ~single].sum())
    return Pairs(by, before.index.to_numpy(dtype=np.intp)[kept], new_row_of[sides[0][kept]], ambiguous)


def pair_cases(base: Side, new: Side) -> Pairs:
    """By a real id; else by the input, or by the group (one question's answers) if that pairs more."""
    pairs = _pair_by(base, new, "id")
    if not len(pairs.base_rows):
        by_content = [_pair_by(base, new, by) for by in ("input", "group")]
        pairs = max(by_content, key=lambda found: (len(found.base_rows), found.ambiguous))
    if not len(pairs.base_rows):
        cause = (
            f"each shared {pairs.by} occurs more than once"
            if pairs.ambiguous
            else "they share no id or input"
        )
        raise InputError(
            f"No case of {base.name} can be paired with one of {new.name}: {cause}. "
            "Give each case an id, the same in both."
        )
    return pairs


def changed_inputs(base: Side, new: Side, pairs: Pairs) -> int:
    """How many pairs have one id but two different inputs."""
    before, after = input_keys(base.run)[pairs.base_rows], input_keys(new.run)[pairs.new_rows]
    return int(np.count_nonzero((before != after) & (before != NO_KEY) & (after != NO_KEY)))
