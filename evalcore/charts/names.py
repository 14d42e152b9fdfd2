"""Names made to fit an axis, a legend or a select box, so that no two of them read alike."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count, groupby
from unicodedata import east_asian_width

from evalcore.wording import printable, xml_safe

# A word with the marks that follow it. Text without spaces, such as a hash or Japanese, comes in pieces too.
_PIECE = re.compile(r"(?:[\u2e80-\ud7ff]{1,4}|[^\W_]{1,14})[\W_]{0,4}|[\W_]{1,4}")


def width(text: str) -> int:
    """In letters, where a Chinese character or an emoji counts as two."""
    return sum(1 + (east_asian_width(letter) in "WF") for letter in text)


def short_names(names: Iterable[str], most: int) -> dict[str, str]:
    """A label of about `most` letters per name. A long name first loses the words that others share."""
    pieces = {name: _PIECE.findall(" ".join(xml_safe(printable(name)).split())) for name in names}
    shared = Counter(piece for own in pieces.values() for piece in set(own))
    labels = {name: _shortened(own, shared, most) for name, own in pieces.items()}
    taken: set[str] = set()
    for name in sorted(labels, key=lambda name: labels[name] != name):  # One that is whole keeps its label.
        label = labels[name]
        numbered = (f"{label} ({number})" if number > 1 else label for number in count(1))
        labels[name] = next(each for each in numbered if each not in taken)
        taken.add(labels[name])
    return labels


def _shortened(pieces: Sequence[str], shared: Counter[str], most: int) -> str:
    # Shared words go from the start, since like names tend to differ at the end. Its own go from the end.
    order = sorted(
        range(len(pieces)), key=lambda at: (-shared[pieces[at]], at if shared[pieces[at]] > 1 else -at)
    )

    def without(number: int) -> str:
        dropped = set(order[:number])
        stretches = groupby(range(len(pieces)), dropped.__contains__)
        return "".join("…" if gone else "".join(pieces[at] for at in ats).strip() for gone, ats in stretches)

    if width(whole := without(0)) <= most:
        return whole
    return without(bisect_left(range(len(pieces) - 1), True, key=lambda n: width(without(n)) <= most))


def wrapped(label: str, most: int) -> list[str]:
    lines = [""]
    for piece in _PIECE.findall(label):
        if lines[-1] and width(lines[-1] + piece.rstrip()) > most:
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines]
