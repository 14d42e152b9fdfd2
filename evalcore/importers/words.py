"""What people write for pass, for fail, for a number and for nothing."""

import re
import unicodedata

_PASS = "pass passed yes y true t good correct ok success 1 ✓ ✔ ✅ 👍 wahr vrai verdadero ja oui"
_FAIL = "fail failed no n false f bad incorrect wrong failure 0 ✗ ✘ ❌ 👎 falsch faux falso nein non"
VERDICT_WORDS = dict.fromkeys(_PASS.split(), 1.0) | dict.fromkeys(_FAIL.split(), 0.0)

_BLANK = "nan n/a na <na> none null - -- – — ? error unscored skip skipped"
_SPREADSHEET_ERRORS = "#n/a #div/0! #value! #ref! #name? #num! #null!"
BLANK_WORDS = frozenset(["", "no verdict", *_BLANK.split(), *_SPREADSHEET_ERRORS.split()])

NUMBER = r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
MOST_CATEGORIES = 30  # A column with more words than this is free text.


def typed_number(text: str) -> float | None:
    digits = unicodedata.normalize("NFKC", text).strip()
    return float(digits.replace(",", ".")) if re.fullmatch(NUMBER, digits) else None


def plain_word(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold().strip(" \t\r\n.\0\ufe0f")
