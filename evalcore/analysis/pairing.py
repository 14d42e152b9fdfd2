"""Pairing the cases of two runs, and telling whether the pairs hold the same answers."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from evalcore.errors import InputError
from evalcore.run import CASE_FIELDS, Bools, Floats, Rows, Run
from evalcore.store.keys import NO_KEY, content_keys, input_keys, lacks_answer
from evalcore.store.textless import TELLING_SCORES
from evalcore.wording import counted

NEARLY_ALL = 0.9
PAGE_SIZE = 500
TELLING_LABELS = 10  # Of the rarer kind.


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

    def take(self, which: Bools | Rows) -> "Pairs":
        return replace(self, base_rows=self.base_rows[which], new_rows=self.new_rows[which])


def _keys(side: Side, by: str) -> "pd.Series[Any]":
    """Indexed by row, for the rows that have such a key."""
    run = side.run
    if by == "input":
        keys = pd.Series(input_keys(run)).iloc[side.rows]
        return keys[keys != NO_KEY]
    if by == "answer":
        return pd.Series(content_keys(run)).iloc[side.rows[~lacks_answer(run)[side.rows]]]
    column = run.groups if by == "group" else run.ids if run.real_ids else None
    return pd.Series([]) if column is None else column.reset_index(drop=True).iloc[side.rows].dropna()


def _pair_by(base: Side, new: Side, by: str) -> Pairs:
    before = _keys(base, by)
    after = _keys(new, by)
    codes = pd.factorize(pd.concat([before, after]))[0]
    sides = codes[: len(before)], codes[len(before) :]
    left, right = (np.bincount(side, minlength=len(codes)) for side in sides)
    single = (left == 1) & (right == 1)
    new_row_of = np.zeros(len(codes), dtype=np.intp)
    new_row_of[sides[1]] = after.index
    kept = single[sides[0]]
    ambiguous = int((left + right)[(left > 0) & (right > 0) & ~single].sum())
    return Pairs(by, before.index.to_numpy(dtype=np.intp)[kept], new_row_of[sides[0][kept]], ambiguous)


def is_one_run(base: Side, new: Side) -> bool:
    return base.run is new.run and np.array_equal(base.rows, new.rows)


def pair_cases(base: Side, new: Side) -> Pairs:
    """By a real id; else by the input, the group (one question's answers) or the answer, as pairs most."""
    pairs = _pair_by(base, new, "id")
    if not len(pairs.base_rows):
        by_content = [_pair_by(base, new, by) for by in ("input", "group")]
        by_answer = _pair_by(base, new, "answer")
        # Otherwise it would pair just the answers that a new version left alone.
        if len(by_answer.base_rows) >= NEARLY_ALL * max(len(base.rows), len(new.rows)):
            by_content.append(by_answer)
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
    before = input_keys(base.run)[pairs.base_rows]
    after = input_keys(new.run)[pairs.new_rows]
    return int(np.count_nonzero((before != after) & (before != NO_KEY) & (after != NO_KEY)))


@dataclass(frozen=True, eq=False)
class Answers:
    """Whether the pairs hold the same answers, all or nearly all. None where nothing shows it."""

    same: bool | None
    grounds: str = ""  # A sentence on what shows it, unless the texts do.
    changed: Rows = field(default_factory=lambda: np.empty(0, np.intp))  # If `same`, the pairs that are not.
    inferred: bool = False  # From scores or labels.


def identical_answers(base: Side, new: Side, pairs: Pairs) -> Bools:
    """The pairs in which every text is the same, the answer's among them."""
    equal: Bools = content_keys(base.run)[pairs.base_rows] == content_keys(new.run)[pairs.new_rows]
    return equal & ~lacks_answer(base.run)[pairs.base_rows]


def compare_answers(base: Side, new: Side, pairs: Pairs, stated: bool | None = None) -> Answers:
    """By the texts. Without them, by what the user `stated`, or else by equal scores or labels."""
    if is_one_run(base, new):
        return Answers(True)
    lacking = np.array([lacks_answer(base.run)[pairs.base_rows], lacks_answer(new.run)[pairs.new_rows]])
    if lacking.any(axis=0).mean() <= 0.5:
        answers = _by_texts(base, new, pairs, lacking[0] & lacking[1])
        if stated is not None and stated != answers.same:
            found = "the same answers" if answers.same else "different answers"
            raise InputError(
                f"The texts show that {base.name} and {new.name} hold {found}."
                " Say whether the answers are the same only for runs without their texts."
            )
        return answers
    if stated is not None:
        return Answers(stated, "That the answers are the same is as you stated: there are no texts to check.")
    if changed_inputs(base, new, pairs) > (1 - NEARLY_ALL) * len(pairs.base_rows):
        return Answers(False)
    return _by_numbers(base.run, new.run, pairs)


def _by_texts(base: Side, new: Side, pairs: Pairs, textless: Bools) -> Answers:
    doubtful = np.flatnonzero(~identical_answers(base, new, pairs) & ~textless)
    changed: list[int] = []
    # One file may merely leave out a field, such as the context, that the keys take in.
    for start in range(0, len(doubtful), PAGE_SIZE):
        page = doubtful[start : start + PAGE_SIZE]
        before = base.run.texts.page(pairs.base_rows[page])
        after = new.run.texts.page(pairs.new_rows[page])
        changed += [pair for pair, *records in zip(page, before, after, strict=True) if _differ(*records)]
        if len(pairs.base_rows) - len(changed) < NEARLY_ALL * len(pairs.base_rows):
            return Answers(False)
    return Answers(True, changed=np.array(changed, dtype=np.intp))


def words_of(text: object) -> list[str]:
    """Equal for texts, or lists of passages, that differ only in spacing."""
    return " ".join(map(str, text if isinstance(text, list) else [text])).split()


def _differ(before: dict[str, Any], after: dict[str, Any]) -> bool:
    shared = [name for name in CASE_FIELDS if name in before and name in after]
    return "actual_output" not in shared or any(
        words_of(before[name]) != words_of(after[name]) for name in shared
    )


def _by_numbers(base: Run, new: Run, pairs: Pairs) -> Answers:
    """One equal metric would not do: a metric of the retrieval stays the same while the answers change."""
    scores = [
        (metric.scores[pairs.base_rows], new.metrics[name].scores[pairs.new_rows])
        for name, metric in base.metrics.items()
        if name in new.metrics
    ]
    if base.metrics.keys() == new.metrics.keys() and _agree(scores, TELLING_SCORES):
        return Answers(
            True, "There are no texts to check, but every score is the same in both.", inferred=True
        )
    judges = [
        {name: (got.info.judge, got.info.definition) for name, got in run.metrics.items()}
        for run in (base, new)
    ]
    if judges[0] == judges[1] and any(judge for judge, _ in judges[0].values()):
        return Answers(None)  # With one judge, equal labels may as well be a column that was copied.
    labels = []
    labelled = np.zeros(len(pairs.base_rows), dtype=bool)
    for scope in base.labels.keys() & new.labels.keys():
        before = base.labels[scope].values[pairs.base_rows]
        after = new.labels[scope].values[pairs.new_rows]
        known = ~np.isnan(before + after)
        labels.append((before[known], after[known]))
        labelled |= known
    if _agree(labels, TELLING_LABELS):
        return Answers(
            True,
            f"There are no texts to check, but the labels agree on all {counted(int(labelled.sum()), 'case')}"
            " that both have labelled.",
            inferred=True,
        )
    return Answers(None)


def _agree(columns: list[tuple[Floats, Floats]], telling: int) -> bool:
    """Throughout, and on enough values other than the commonest that it is not by chance."""
    if not all(np.allclose(before, after, rtol=0, atol=1e-7, equal_nan=True) for before, after in columns):
        return False
    return bool(sum(pd.Series(before).value_counts().iloc[1:].sum() for before, _ in columns) >= telling)
