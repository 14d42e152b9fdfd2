"""Keys that recognise a case across runs, and the order of the random queue that follows from them.

Stored labels hang on both, so neither may ever change.
"""

import json
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.cache import cache_per_object
from evalcore.policy.verdicts import billionths
from evalcore.run import LIST_FIELDS, Bools, Run
from evalcore.store.columns import StoredTexts, read_part

Keys = NDArray[np.int64]
NO_KEY = 0


def key_of(content: bytes) -> int:
    return int.from_bytes(sha256(content).digest()[:8], signed=True)


def _key_of_texts(*texts: str) -> int:
    return key_of(json.dumps([text.strip().replace("\r\n", "\n") for text in texts]).encode())


def _record_keys(record: dict[str, Any]) -> tuple[int, int]:
    question = record.get("input", "")
    passages = [str(passage) for field in LIST_FIELDS for passage in record.get(field, ())]
    content = NO_KEY
    if "actual_output" in record:
        content = _key_of_texts(
            question, record["actual_output"], record.get("expected_output", ""), *passages
        )
    return content, _key_of_texts(question) if question.strip() else NO_KEY


def keys_of_records(records: Iterable[dict[str, Any]]) -> pd.DataFrame:
    keys = np.array([_record_keys(record) for record in records], dtype=np.int64).reshape(-1, 2)
    return pd.DataFrame(keys, columns=["content", "input"])


@cache_per_object
def _text_keys(run: Run) -> pd.DataFrame:
    if run.texts.empty:
        return pd.DataFrame(NO_KEY, index=range(len(run)), columns=["content", "input"], dtype=np.int64)
    if isinstance(run.texts, StoredTexts):
        return read_part(run.texts.workspace, run.texts.run_id, "keys")
    return keys_of_records(run.records())


def input_keys(run: Run) -> Keys:
    """Equal where the input is; NO_KEY where there is none."""
    return _text_keys(run)["input"].to_numpy()


@cache_per_object
def lacks_answer(run: Run) -> Bools:
    """The cases whose answer's text is not in the run."""
    return np.equal(_text_keys(run)["content"].to_numpy(), NO_KEY)


@cache_per_object
def content_keys(run: Run) -> Keys:
    """Equal where the input, the answer, the expected answer and the context all are.

    A case without its answer's text is known only as that row of a run with these very ids and scores;
    `textless.label_keys` sees through another order or reading of that run.
    """
    keys: Keys = _text_keys(run)["content"].to_numpy()
    if (keys != NO_KEY).all():
        return keys
    numbers = sha256("\0".join(run.ids.tolist()).encode())
    for name in sorted(run.metrics):
        numbers.update(np.nan_to_num(billionths(run.metrics[name].scores), nan=-1).astype("<i4").tobytes())
    return np.where(keys == NO_KEY, np.arange(len(run)) + key_of(numbers.digest()) // 2, keys)


Places = NDArray[np.uint64]
GOLDEN_STEP = np.uint64(0x9E3779B97F4A7C15)


def draw_order(keys: Keys) -> Places:
    """Each row's place in the random queue, lowest first. Copies of a case get places of their own.

    The random sample is the unbroken stretch from the start that has been labelled or skipped, through
    whichever queue. So picking cases takes none out of the draw, and labels that carry over to a later run
    count again once the new cases among them are labelled too.
    """
    places = keys.astype(np.uint64)
    ordered = np.sort(keys)
    if (ordered[1:] == ordered[:-1]).any():
        places += pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy(np.uint64) * GOLDEN_STEP
    # SplitMix64's finish: cases without texts have keys that merely count up.
    places = (places ^ (places >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    places = (places ^ (places >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    mixed: Places = places ^ (places >> np.uint64(31))
    return mixed


def beyond_sample(places: Places, seen: Bools) -> Bools:
    """The rows from the first unseen one on."""
    return np.zeros(len(seen), dtype=bool) if seen.all() else places >= places[~seen].min()
