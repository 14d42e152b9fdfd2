"""Tags from the metadata that other tools keep with each case."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from evalcore.importers.tables.layout import LONGEST_TAG, MOST_TAG_VALUES

_MOST_TAGS = 30


def tags_from(metadata: Sequence[Mapping[str, Any]]) -> list[dict[str, str]]:
    """For each case, the entries that are short and simple in every case that has them."""
    values: dict[str, set[str | None]] = defaultdict(set)
    for entries in metadata:
        for key, value in entries.items():
            if value is not None:
                simple = isinstance(value, str | int) and len(str(value)) <= LONGEST_TAG
                values[key].add(str(value) if simple else None)
    usable = [k for k, seen in values.items() if None not in seen and len(seen) <= MOST_TAG_VALUES]
    keys = [key for key in usable if key.strip() and not key.startswith("_")][:_MOST_TAGS]
    return [{key: str(entries[key]) for key in keys if entries.get(key) is not None} for entries in metadata]
