"""Keys that recognise a case across runs. Stored labels hang on them, so they must never change."""

import json
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.memo import once_per_object
from evalcore.policy.verdicts import ticks
from evalcore.run import LIST_FIELDS, Run
from evalcore.store.columns import read_part
from evalcore.store.texts import StoredTexts

Keys = NDArray[np.int64]
NO_KEY = 0


def _key(content: bytes) -> int:
    return int.from_bytes(sha256(content).digest()[:8], signed=True)


def _key_of_texts(*texts: str) -> int:
    return _key(json.dumps([text.strip().replace("\r\n", "\n") for text in texts]).encode())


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


@once_per_object
def _text_keys(run: Run) -> pd.DataFrame:
    if run.texts.empty:
        return pd.DataFrame(NO_KEY, index=range(len(run)), columns=["content", "input"], dtype=np.int64)
    if isinstance(run.texts, StoredTexts):
        return read_part(run.texts.workspace, run.texts.run_id, "keys")
    return keys_of_records(run.records())


def input_keys(run: Run) -> Keys:
    """Equal where the input is; NO_KEY where there is none."""
    return _text_keys(run)["input"].to_numpy()


@once_per_object
def content_keys(run: Run) -> Keys:
    """Equal where the input, the answer, the expected answer and the context all are.

    A case without its answer's text is known only as that row of a run with these very ids and scores.
    """
    keys: Keys = _text_keys(run)["content"].to_numpy()
    if (keys != NO_KEY).all():
        return keys
    numbers = sha256("\0".join(run.ids.tolist()).encode())
    for name in sorted(run.metrics):
        numbers.update(np.nan_to_num(ticks(run.metrics[name].scores), nan=-1).astype("<i4").tobytes())
    return np.where(keys == NO_KEY, np.arange(len(run)) + _key(numbers.digest()) // 2, keys)
