"""promptfoo's JSON, versions 2 and 3."""

from typing import Any

from evalcore.errors import InputError
from evalcore.importers.preview import Draft, Preview


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and "evalId" in document


def read(document: Any, preview: Preview) -> list[Draft]:
    raise InputError("promptfoo's JSON cannot be read yet.")
