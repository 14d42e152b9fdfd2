"""JSON and JSON Lines: parsing, checking a document against its format, and tags from its metadata."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, TypeVar
from unicodedata import normalize

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic.alias_generators import to_camel
from pydantic_core import from_json

from evalcore import limits
from evalcore.errors import InputError
from evalcore.importers.values import LONGEST_TAG, MOST_TAG_VALUES
from evalcore.wording import shortened

# JavaScript cuts text inside an emoji and writes the half that is left, which is not a character.
_HALF_CHARACTER = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]+")
_POSITION = re.compile(r" at line (\d+) column (\d+)")

Name = Annotated[str, StringConstraints(strip_whitespace=True), AfterValidator(partial(normalize, "NFC"))]


@dataclass(frozen=True)
class JsonDocument:
    value: Any


class JsonLines:
    """Parsed as it is read, so that a million objects are never held at once."""

    def __init__(self, text: str) -> None:
        # Only \n and \r end a line: JSON leaves other breaks unescaped.
        self._lines = text.split("\n" if "\n" in text else "\r")
        _, self.first = next(iter(self))

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        """Each line's number and value."""
        numbered = enumerate(self._lines, 1)
        return ((number, parse_json(line, number)) for number, line in numbered if line.strip())


class Shape(BaseModel):
    """A part of another tool's JSON. Keys may be in camel case, and null is the same as absent."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        return {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else given


ShapeT = TypeVar("ShapeT", bound=BaseModel)


def shaped(shape: type[ShapeT], document: Any, what: str) -> ShapeT:
    try:
        return shape.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        path = "".join(
            f"[{step}]" if isinstance(step, int) else f".{shortened(step, 60)}" for step in first["loc"]
        )
        cause = first["msg"].lower().removeprefix("value error, ").rstrip(".")
        cause = "it should be an object" if first["type"] == "model_type" else cause
        raise InputError(
            f"{what} cannot be read at {path.lstrip('.') or 'its top'}: {cause}. Export it again."
        ) from None


def parse_json(text: str, first_line: int = 1) -> Any:
    if "\\ud" in text or "\\uD" in text:
        text = _HALF_CHARACTER.sub(lambda found: "\ufffd" if found[1] else found[0], text)
    try:
        return from_json(text, cache_strings="keys")
    except ValueError as error:
        cause, line, column, _ = [*_POSITION.split(str(error)), "1", "1", ""][:4]
        where = f"line {int(line) + first_line - 1}, column {column}"
        if "recursion" in cause:
            raise InputError(f"{where} is nested over the limit of {limits.MAX_NESTING} levels.") from None
        if text.lstrip().startswith(("//", "/*", "#")):
            raise InputError(f"{where} is a comment, which JSON does not allow. Remove it.") from None
        if cause.startswith("EOF"):
            raise InputError(f"it is cut off at {where}. Export or copy it again.") from None
        raise InputError(f"{where} is not valid JSON ({cause}). Correct it, or export it again.") from None


def is_json_lines(text: str) -> bool:
    lines = (found[0] for found in _LINE.finditer(text) if not found[0].isspace())
    first = next(lines, "").strip()
    second = next(lines, "").strip()
    return first.startswith("{") and first.endswith("}") and bool(second)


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
