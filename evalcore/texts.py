"""The words of a run's cases, which are fetched a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from evalcore.run import Rows


class Texts(Protocol):
    """The words of a run. A case's record has only the keys that it has a value for:

    `input`, `actual_output`, `expected_output`: text. `context`, `retrieval_context`: lists of text.
    `metadata`: a dict. For each metric, `reason.<metric>`, `error.<metric>` and `strict_reason.<metric>`:
    text, and `claims.<metric>`: a list of dicts with the fields of `outcome.Claim`.
    """

    def page(self, rows: "Sequence[int] | Rows") -> list[dict[str, Any]]: ...

    def search(self, phrase: str) -> "Rows":
        """The rows with this phrase in any text, in any letter case."""
        ...

    @property
    def empty(self) -> bool: ...


def record_contains(record: Any, folded_phrase: str) -> bool:
    if isinstance(record, str):
        return folded_phrase in record.casefold()
    parts = record.values() if isinstance(record, dict) else record if isinstance(record, list) else ()
    return any(record_contains(part, folded_phrase) for part in parts)


@dataclass(frozen=True, eq=False)
class FrameTexts:
    """Texts in memory: a row per case, a column per key of the record, and None or NaN for no value."""

    frame: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def empty(self) -> bool:
        return self.frame.empty

    def page(self, rows: "Sequence[int] | Rows") -> list[dict[str, Any]]:
        if self.empty:
            return [{} for _ in rows]
        page = self.frame.iloc[np.asarray(rows, dtype=np.intp)]
        keys = list(page.columns)
        return [
            {
                key: value
                for key, value in zip(keys, cells, strict=True)
                if isinstance(value, str | list | dict)
            }
            for cells in zip(*(page[key].tolist() for key in keys), strict=True)
        ]

    def search(self, phrase: str) -> "Rows":
        records = self.page(np.arange(len(self.frame)))
        return np.flatnonzero([record_contains(record, phrase.casefold()) for record in records])
