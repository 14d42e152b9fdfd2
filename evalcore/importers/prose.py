"""Values from JSON as text that a person can read."""

import json
from collections.abc import Iterable
from typing import Any


def has_keys(document: Any, keys: Iterable[str]) -> bool:
    return isinstance(document, dict) and any(key in document for key in keys)


def as_prose(value: Any) -> str:
    """Text as it is, a chat as one turn a paragraph, and anything else as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list) and value:
        if all(has_keys(turn, ["role"]) for turn in value):
            return "\n\n".join(f"{turn['role']}: {as_prose(turn.get('content'))}" for turn in value)
        if all(has_keys(part, ["type"]) for part in value) and any("text" in part for part in value):
            return "\n".join(as_prose(part["text"]) for part in value if "text" in part)
    return json.dumps(value, ensure_ascii=False, default=str)
