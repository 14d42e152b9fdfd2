"""JSON and JSON Lines: parsing, and checking a document against the shape that its format has."""

import re
from collections.abc import Iterator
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
from evalcore.wording import shortened

# JavaScript cuts text inside an emoji and writes the half that is left, which is not a character.
_HALF_CHARACTER = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]+")
_POSITION = re.compile(r" at line (\d+) column (\d+)")

Name = Annotated[str, StringConstraints(strip_whitespace=True), AfterValidator(partial(normalize, "NFC"))]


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
    first, second = next(lines, "").strip(), next(lines, "").strip()
    return first.startswith("{") and first.endswith("}") and bool(second)


def parse_lines(text: str) -> Iterator[tuple[int, Any]]:
    """Each line's number and value. Only \\n and \\r end a line: JSON leaves other breaks unescaped."""
    for number, line in enumerate(text.split("\n" if "\n" in text else "\r"), 1):
        if line.strip():
            yield number, parse_json(line, number)
