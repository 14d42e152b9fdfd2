"""Cutting a text into the statements that an entailment model judges one at a time."""

import re

from evalcore.judge.entailment import from_extra, well_formed

FEWEST_WORDS = 3
LIST_ITEM = re.compile(r"^[ \t]*(?:[-*•]|\d{1,2}[.)])[ \t]+", re.MULTILINE)
# "2 p.m. Eastern" is one sentence. Two sentences read as one do less harm than one cut in two.
OPEN_ENDED = re.compile(r"\b[a-z]\.[a-z]\.$", re.IGNORECASE)


def is_fragment(text: str) -> bool:
    """A bare "No." or "$45" says nothing without its neighbour or its question."""
    return len(text.split()) < FEWEST_WORDS


def sentences(text: str) -> list[str]:
    """Sentences and list items. A fragment joins the sentence after it, or at the end the one before."""
    segment = from_extra("sentencex").segment
    found: list[str] = []
    fragment = ""
    for block in LIST_ITEM.split(well_formed(text)):
        for part in segment("en", block):
            fragment = " ".join([*fragment.split(), *part.split()])
            if not (is_fragment(fragment) or OPEN_ENDED.search(fragment)):
                found.append(fragment)
                fragment = ""
    if fragment:
        before = [found.pop()] if found and is_fragment(fragment) else []
        found.append(" ".join([*before, fragment]))
    return found
