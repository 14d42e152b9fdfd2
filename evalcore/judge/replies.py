"""Reading a judge's text into the reply type that was asked for, without guessing at what is not there."""

import json
import re
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from evalcore.judge.errors import UnusableReply
from evalcore.judge.question import R

THINKING = re.compile(r"\s*<think>.*?(</think>|\Z)", re.DOTALL)
OBJECT_START = re.compile(r"""\{\s*(["']|\w+\s*:)""")
DECODER = json.JSONDecoder(strict=False)


def read_reply(text: str, reply_type: type[R]) -> R:
    if thinking := THINKING.match(text):
        text = text[thinking.end() :]
    if not text.strip():
        raise UnusableReply("was empty")
    start = OBJECT_START.search(text)
    if not start:
        raise UnusableReply(f"held no JSON object: {text.strip()[:80]!r}")
    try:
        return check_reply(_read_object(text[start.start() :]), reply_type)
    except RecursionError:
        raise UnusableReply("was nested too deeply") from None


def check_reply(fields: Any, reply_type: type[R]) -> R:
    try:
        return reply_type.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "reply"
        got = f", got {problem['input']!r:.40}" if isinstance(problem["input"], str | int | float) else ""
        raise UnusableReply(f"did not fit ({where}: {problem['msg']}{got})") from None


def _read_object(text: str) -> Any:
    try:
        fields, end = DECODER.raw_decode(text)
    except ValueError:
        if text.count("{") > text.count("}") or text.count("[") > text.count("]"):
            return _read_cut_off(text)
        import json_repair

        return json_repair.loads(text[: text.rfind("}") + 1])
    # A judge that quotes a verdict planted in the case, then gives its own, has given two.
    if any(f'"{name}"' in text[end:] for name in fields) and OBJECT_START.search(text, end):
        raise UnusableReply("held more than one answer")
    return fields


def _read_cut_off(text: str) -> dict[str, Any]:
    """Only a closing reason may be cut short: a cut 10 would read as 1, and a cut list would lose items."""
    try:
        fields = from_json(text, allow_partial="trailing-strings")
    except ValueError:
        fields = {}
    if len(fields) < 2 or list(fields)[-1] != "reason":
        raise UnusableReply("was cut off")
    return {**fields, "reason": f"{fields['reason']}…"}
