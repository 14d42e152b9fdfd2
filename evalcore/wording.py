"""Numbers as they are written in sentences."""

import codecs
import re
from collections.abc import Sequence
from math import floor, log10

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
PLAIN_SIGNS = "evalcore.plain"  # An error handler for any codec.
_SIGNS = {"≥": ">=", "≤": "<=", "✓": "+", "✕": "x", "−": "-", "–": "-", "…": "...", "·": "-"}


def percent(share: float, target: float | None = None) -> str:
    """Whole percent, unless that would read as 0%, 100% or the target that it is held against, and is not."""
    marks = [0.0, 1.0] if target is None else [0.0, 1.0, target]
    for decimals in range(6):
        shown = floor(share * 100 * 10**decimals + 0.5 + 1e-9) / 10**decimals  # As the board rounds.
        if all(_side(shown, mark * 100) == _side(share * 100, mark * 100) for mark in marks):
            break
    return f"{shown:.{decimals}f}%"


def _side(value: float, mark: float) -> int:
    difference = round(value - mark, 7)
    return int(difference > 0) - int(difference < 0)


def exact_percent(share: float) -> str:
    return f"{round(share * 100, 7):g}%"


def points(share: float, signed: bool = True) -> str:
    """A difference between two shares, without the word."""
    return f"{share * 100:{'+' if signed else ''}.1f}".replace("-", "−")


def dollars(amount: float) -> str:
    """To the cent, or to two digits where that is finer."""
    decimals = max(2, 1 - floor(log10(amount))) if amount > 0 else 2
    whole, _, fraction = f"{amount:,.{decimals}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def listed(names: Sequence[str], more: int = 0) -> str:
    """`more` is how many others go unnamed."""
    names = [*names, f"{more:,} more"] if more > 0 else names
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def shortened(text: str, length: int) -> str:
    line = " ".join(text[: length * 4].split())
    return line if len(line) <= length else line[: length - 1] + "…"


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor, set its colours or start a line of its own."""
    return _CONTROL.sub(" ", text)


def xml_safe(text: str) -> str:
    """Without the characters that XML cannot hold, even escaped."""
    return _NOT_XML.sub("\ufffd", text)


def encodable(text: str, encoding: str | None) -> str:
    """Text that a stream in this encoding can take, such as a pipe on Windows."""
    return text.encode(encoding or "utf-8", PLAIN_SIGNS).decode(encoding or "utf-8")


def _plain_signs(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    signs = "".join(_SIGNS.get(sign, sign) for sign in error.object[error.start : error.end])
    return signs.encode("ascii", "backslashreplace").decode(), error.end


codecs.register_error(PLAIN_SIGNS, _plain_signs)
