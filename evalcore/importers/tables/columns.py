"""What one column holds, and how it stands to being a score."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from evalcore.importers.grades import grade_rank
from evalcore.importers.tables import vocabulary
from evalcore.importers.tables.cells import as_names, number_in, sample
from evalcore.importers.tables.table import Table
from evalcore.importers.tables.vocabulary import Header
from evalcore.importers.values import LONGEST_TAG, VERDICT_WORDS, plain_word
from evalcore.reading import mentions_a_fault

_MOST_GRADES = 12
_FEWEST_FOR_A_COPY = 4
_MOST_WORDS_IN_A_GRADE = 3
HIGHEST_GRADE = 10  # A larger number is taken for a score only if its header says so.
_HIGHEST_SCORE = 100

Values = Literal["empty", "verdicts", "numbers", "grades", "text"]
Standing = Literal["reference", "named", "plausible", "doubtful", "other"]


@dataclass(frozen=True, eq=False)
class Column:
    """What a column's first cells show. A few odd ones, such as UNKNOWN, do not change its kind."""

    header: Header
    series: "pd.Series[Any]"

    @cached_property
    def cells(self) -> list[str]:
        return sample(self.series)

    @cached_property
    def numbers(self) -> list[float]:
        return [number for number in map(number_in, self.cells) if number is not None]

    @cached_property
    def values(self) -> Values:
        if not self.cells:
            return "empty"
        if self.is_numeric:
            return "verdicts" if set(self.numbers) <= {0, 1} else "numbers"
        words = Counter(plain_word(cell[:LONGEST_TAG]) for cell in self.cells)
        if sum(words[word] for word in VERDICT_WORDS) > len(self.cells) / 2:
            return "verdicts"
        if len(words) > _MOST_GRADES:
            return "text"
        ranks = [rank for rank in map(grade_rank, words) if rank is not None]
        header = self.header
        expected = header.names_a_quality or header.names_a_fault or header.words[-1:] == ["label"]
        if not ranks or max(map(len, words)) > LONGEST_TAG / 2:
            return "text"
        return "grades" if expected or (len(ranks) > len(words) / 2 and len(set(ranks)) > 1) else "text"

    @property
    def holds_judgements(self) -> bool:
        return self.values not in ("empty", "text")

    @property
    def is_numeric(self) -> bool:
        return len(self.numbers) > len(self.cells) / 2

    @property
    def is_a_measure(self) -> bool:
        """Whether it judges the text that its header names, rather than holding it."""
        named = self.header.has(vocabulary.QUALITY) and self.values in ("verdicts", "numbers")
        of_context = (self.header.case_text or ("",))[0] in ("input", "retrieval_context")
        return self._is_a_share or (self.holds_judgements and of_context) or (named and not self._is_a_key)

    @property
    def _is_a_key(self) -> bool:
        """`correct_answer` can hold the number that was asked for."""
        return self.values == "numbers" and self.header.case_text is not None

    @property
    def holds_prose(self) -> bool:
        return self.values == "text" and any(
            len(cell.split()) > _MOST_WORDS_IN_A_GRADE for cell in self.cells
        )

    @property
    def odd_cells(self) -> list[str]:
        return [
            cell for cell in self.cells if plain_word(cell) not in VERDICT_WORDS and number_in(cell) is None
        ]

    @cached_property
    def verdicts(self) -> list[float | None]:
        cells = as_names(self.series.head(len(self.cells))).fillna("")
        return [VERDICT_WORDS.get(plain_word(cell), number_in(cell)) for cell in cells]

    def repeats(self, other: "Column") -> bool:
        """Whether it has the other's values, under a header that adds little to the other's."""
        added = self.header.subject - other.header.subject
        # Two columns with few or equal values can agree by chance.
        beyond_chance = len(self.cells) > _FEWEST_FOR_A_COPY and len(set(self.verdicts)) > 2
        alike = other.header.subject <= self.header.subject and (
            beyond_chance or added <= vocabulary.OF_A_COPY
        )
        same_size = len(self.cells) == len(other.cells)
        return alike and same_size and self.verdicts == other.verdicts and self.odd_cells == other.odd_cells

    @cached_property
    def standing(self) -> Standing:
        """How it stands to being a score, judged on its own."""
        header = self.header
        if not self.holds_judgements or header.is_under(vocabulary.SET_UP) or header.words[-1:] == ["no"]:
            return "other"
        beyond = max(map(abs, self.numbers), default=0)
        own = [word for word in header.own_words if not word.isdecimal()]
        if (
            any(map(vocabulary.BOOKKEEPING.fullmatch, own))
            and not header.names_a_quality
            and not self._counts_faults
        ):
            # `step_efficiency` only mentions steps, whereas `num_steps` and `retry_count` count them.
            plainly = (
                self._is_a_setting or vocabulary.BOOKKEEPING.fullmatch(own[-1]) or own[0] in ("n", "num")
            )
            share = self._is_a_share and not self._is_a_setting
            return "other" if plainly and self.is_numeric and not share else "doubtful"
        if (header.own_words == ["error"] and self.values != "numbers") or header.words[-1:] == ["name"]:
            return "other"
        if self._is_a_reference:
            return "reference"
        if header.has(vocabulary.DESCRIPTION) and not self._overrules_description:
            return "doubtful"
        whole = self.values == "numbers" and not any(number % 1 for number in self.numbers)
        graded = header.names_a_quality or mentions_a_fault(" ".join(header.own_words))
        if whole and header.has(vocabulary.COUNTED) and not graded:
            return "doubtful"
        if graded or header.has(vocabulary.QUALITY) or (header.has(vocabulary.WHETHER) and not whole):
            return "named" if beyond <= _HIGHEST_SCORE else "doubtful"
        unlikely = beyond > HIGHEST_GRADE or self._counts_rows or header.is_in_seconds
        return "doubtful" if unlikely else "plausible"

    @property
    def could_be_a_score(self) -> bool:
        return self.standing != "other"

    @property
    def _counts_faults(self) -> bool:
        header = self.header
        return header.names_a_fault and header.part != "threshold"

    @property
    def _counts_rows(self) -> bool:
        steps = {after - before for before, after in zip(self.numbers, self.numbers[1:], strict=False)}
        return len(self.numbers) > 3 and steps == {1} and self.numbers[0] in (0, 1)

    @property
    def _is_a_share(self) -> bool:
        return self.values == "numbers" and all(0 <= number <= 1 for number in self.numbers)

    @property
    def _is_a_setting(self) -> bool:
        """Seconds, dollars and temperatures lie between 0 and 1 as often as scores do."""
        return self.header.has(vocabulary.MEASURES)

    @property
    def _overrules_description(self) -> bool:
        """`category_correct` and `expected_source_hit` judge something; `expected_pass` does not."""
        header = self.header
        within = header.has(vocabulary.QUALITY) and not any(
            map(vocabulary.DESCRIPTION.fullmatch, (header.words[0], header.words[-1]))
        )
        held = bool(vocabulary.HELD_AGAINST.fullmatch("".join(Header(header.steps[-1]).words[:1])))
        return (header.names_a_quality or within or held) and not header.has(vocabulary.NEVER_A_SCORE)

    @property
    def _is_a_reference(self) -> bool:
        header = self.header
        if header.has(vocabulary.PERSON) and not header.has(vocabulary.LIKE_A_PERSON):
            return header.names_a_quality or not header.has(vocabulary.DESCRIPTION)  # Not `needs_human`.
        # `judge_label` is the judge's, and `reference_score` is a score against the reference.
        plain = header.words[-1:] != ["score"] or header.words[0] in ("gold", "expected", "true", "ground")
        if header.steps[1:] and header.words[-1] == "label" and not header.is_under(vocabulary.OF_THE_CASE):
            return False  # An evaluator's result often has a label beside its score.
        return header.has(vocabulary.REFERENCE) and plain and self._says_no_more

    @property
    def _says_no_more(self) -> bool:
        """Whether the header says whose verdict this is, and at most which fault it is about."""
        known = (vocabulary.PERSON, vocabulary.REFERENCE, vocabulary.VERDICT)
        rest = [word for word in Header(self.header.steps[-1]).words if not word.isdecimal()]
        rest = [word for word in rest if not any(words.fullmatch(word) for words in known)]
        # `expected_refusal` says what the case calls for, and not how the answer did.
        faults = all(Header(word).names_a_fault and word != "refusal" for word in rest)
        return faults and not (rest and self.values == "numbers")


def columns_of(table: Table) -> dict[str, Column]:
    return {str(header): Column(Header(str(header)), series) for header, series in table.frame.items()}
