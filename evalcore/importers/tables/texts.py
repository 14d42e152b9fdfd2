"""A table's texts. Lists and metadata are parsed a page at a time, so they cost nothing up front."""

import ast
import json
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pandas as pd

from evalcore import limits
from evalcore.importers.tables.cells import cell_text
from evalcore.outcome import Claim
from evalcore.run import LIST_FIELDS, Rows
from evalcore.texts import FrameTexts

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_JOINING_PIPE = re.compile(r"(?<![\s|])\|(?![\s|])")
_MARKDOWN_RULE = re.compile(r"\|\s*:?--")
_CLAIM_FIELDS = {part.name for part in fields(Claim)}


@dataclass(frozen=True, eq=False)
class TableTexts(FrameTexts):
    metadata: Mapping[str, str] = field(default_factory=dict)  # A column of the frame to its header.
    piped_lists: bool = False

    def page(self, rows: Sequence[int] | Rows) -> list[dict[str, Any]]:
        return [self._parsed(record) for record in super().page(rows)]

    def _parsed(self, record: dict[str, Any]) -> dict[str, Any]:
        for key in list(record):
            if key in LIST_FIELDS:
                record[key] = as_list(record[key], self.piped_lists)
            elif key.startswith("claims."):
                record[key] = _claims(parse_cell(record[key]))
            elif key in self.metadata:
                header = self.metadata[key]
                cell = record.pop(key)
                whole = parse_cell(cell) if header.lower().endswith("metadata") else None
                record.setdefault("metadata", {}).update(whole if isinstance(whole, dict) else {header: cell})
        return record


def parse_cell(text: str) -> Any:
    """The list or object that a cell spells in JSON, else None."""
    if not text.lstrip().startswith(("[", "{")):
        return None
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if _depth_within(value, limits.MAX_NESTING) else None


def _depth_within(value: Any, levels: int) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return levels > 0 and all(_depth_within(part, levels - 1) for part in parts)


def as_list(text: str, piped: bool = False) -> list[str]:
    """A list in JSON or as Python or NumPy prints it. Any other text is a list of one."""
    items = parse_cell(text)
    if isinstance(items, list) and not any(isinstance(item, int | float) for item in items):
        return [cell_text(item) or "" for item in items]
    if re.fullmatch(r"\s*\[[\s,]*\]\s*", _QUOTED.sub("", text)):
        try:
            with warnings.catch_warnings(action="ignore"):
                return [ast.literal_eval(item) for item in _QUOTED.findall(text)]
        except (ValueError, SyntaxError):
            return [text]
    return _JOINING_PIPE.split(text) if piped and not _MARKDOWN_RULE.search(text) else [text]


def _claims(items: Any) -> list[dict[str, Any]]:
    claims = items if isinstance(items, list) else []
    return [claim for claim in claims if isinstance(claim, dict) and claim.keys() == _CLAIM_FIELDS]


def spread(text: "pd.Series[str]", cases: Rows | None, size: int) -> "pd.Series[str]":
    """A cell per case: the first that the case's rows have."""
    if cases is None:
        return text.reset_index(drop=True)
    present = text.set_axis(pd.Index(cases)).dropna()
    return present[~present.index.duplicated()].reindex(np.arange(size))
