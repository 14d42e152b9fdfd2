"""Streamlit reads most strings as Markdown. Whatever came from a user goes through `plain` first."""

import re
from collections.abc import Iterable

_MARKUP = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds links, emoji, icons and arrows after it has undone the escapes. An unseen word joiner
# at the right place keeps it from seeing one.
_FOUND_ANYWAY = re.compile(r"(?<=:)(?=\S)|(?<=www)(?=\.)|(?<=\S)(?=@)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE)


def plain(text: object) -> str:
    """Markdown that shows exactly this text, on one line."""
    line = _FOUND_ANYWAY.sub("\u2060", " ".join(str(text).split()))
    return _MARKUP.sub(r"\\\g<0>", line)


def bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {plain(sentence)}" for sentence in sentences)
