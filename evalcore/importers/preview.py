"""What the user says about a file, what was understood of it, and what only the user can settle."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from math import nan
from typing import Literal

from evalcore.errors import InputError
from evalcore.importers.grades import proposed_worths
from evalcore.importers.values import MOST_CATEGORIES, VERDICT_WORDS, is_blank, plain_word, typed_number
from evalcore.policy.decision import Decision
from evalcore.reading import Reading
from evalcore.run import Run
from evalcore.scale import Scale
from evalcore.wording import listed, shortened


@dataclass(frozen=True)
class ImportOptions(Reading):
    common_scale: Scale | None = None  # For each other metric whose scale the file leaves open.
    encoding: str | None = None
    # From a policy or a saved run. It yields to the flags and to the format, and applies where it fits.
    remembered: Reading = field(default_factory=Reading)
    remembered_from: str = ""  # The saved run, if it is one's.
    policy_metrics: frozenset[str] = frozenset()  # Under a policy, no other column can decide anything.

    @property
    def named_metrics(self) -> set[str]:
        return {*self.policy_metrics, *self.scales, *self.lower_is_better, *self.ignored}

    @property
    def directions(self) -> dict[str, bool]:
        """Whether lower is better, wherever the user or what is remembered says so."""
        return {**self.remembered.lower_is_better, **self.lower_is_better}

    def under(self, decision: Decision | None) -> "ImportOptions":
        if decision is None:
            return self
        remembered = replace(decision.reading, scales=decision.policy.scales)
        return replace(self, remembered=remembered, policy_metrics=frozenset(decision.policy.rules))


Topic = Literal[
    "scale",
    "siblings",
    "direction",
    "words",
    "mapping",
    "columns",
    "twins",
    "repeats",
    "sheet",
    "summary",
    "run",
]


@dataclass(frozen=True)
class ImportQuestion:
    topic: Topic
    problem: str
    answer: Reading = field(default_factory=Reading)  # The one that is proposed; empty if there is none.
    metric: str = ""


@dataclass(frozen=True)
class RawRun:
    """A run as its file has it. Scales are yet to be confirmed, so a score may lie outside 0 to 1."""

    run: Run
    place: Callable[[str, int], str]  # Where the file has this metric's score for this case.
    stated_scales: frozenset[str] = frozenset()  # The metrics whose scale and direction the format gives.
    stated_thresholds: frozenset[str] = frozenset()  # These are on the metric's scale; the default is not.
    lower_is_better: frozenset[str] = frozenset()  # Known to count faults, and yet to be reversed.
    names_decide: bool = False  # Its metrics were taken with no question, so a fault's name must raise one.
    reported_passes: int | None = None  # The other tool's own count.


@dataclass
class Preview:
    """Importers fill this in as they read. Its runs are fit for use once no question is open.

    While questions are open, the runs are those that the proposed answers would give.
    """

    file: str
    options: ImportOptions  # With the proposed answers.
    runs: list[Run] = field(default_factory=list)
    questions: list[ImportQuestion] = field(default_factory=list)
    proposed: Reading = field(default_factory=Reading)  # The questions' answers, as one.
    notes: list[str] = field(default_factory=list)  # About the whole file; each run gets a copy.
    warnings: list[str] = field(default_factory=list)  # Likewise, for whatever could change a verdict.
    incomplete: str = ""  # Why the file lacks results that it should have.
    columns: dict[str, str] = field(default_factory=dict)  # A table's headers, with the role each was given.
    examples: dict[str, str] = field(default_factory=dict)  # By header, its first values.
    confirmed_columns: dict[str, str] = field(default_factory=dict)  # Those that the user gave a role.
    guessed_columns: dict[str, str] = field(default_factory=dict)  # Texts and ids, which need no question.
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    guessed_encoding: str | None = None
    words: dict[str, dict[str, float]] = field(
        default_factory=dict
    )  # By column, each word met and its worth.
    unknown_words: dict[str, str] = field(default_factory=dict)  # By column, where the first one stands.
    ignored: set[str] = field(default_factory=set)

    @property
    def can_be_confirmed(self) -> bool:
        return all(question.answer.stated() for question in self.questions)

    @property
    def problems(self) -> list[str]:
        """A sentence or two per topic, with the questions that have no answer first."""
        by_topic: dict[str, list[ImportQuestion]] = {}
        for question in sorted(self.questions, key=lambda question: bool(question.answer.stated())):
            by_topic.setdefault(question.topic, []).append(question)
        sentences = []
        for first, *others in by_topic.values():
            names = [name for name in dict.fromkeys(each.metric for each in others) if name != first.metric]
            sentences.append(first.problem + f" The same goes for {listed(names)}." * bool(names))
        return sentences

    @property
    def merges_repeats(self) -> bool:
        return self.options.merge_repeats or self.options.remembered.merge_repeats

    @property
    def label_columns(self) -> list[str]:
        return [header for header, role in self.columns.items() if role.partition(".")[0] == "label"]

    def ask(self, question: ImportQuestion) -> None:
        if question not in self.questions:
            self.questions.append(question)

    def is_open(self, topic: Topic, metric: str = "") -> bool:
        return any((asked.topic, asked.metric) == (topic, metric) for asked in self.questions)

    def wants(self, metric: str) -> bool:
        if metric in self.options.ignored:
            self.ignored.add(metric)
        return metric not in self.ignored

    def score_of(self, text: str, metric: str, place: str) -> float:
        number = typed_number(text)
        return self.word_score(text, metric, place) if number is None else number

    def word_score(self, word: str, column: str, place: str) -> float:
        """The number that a word stands for. `ask_about_words` asks about those with no known meaning."""
        plain = plain_word(word)
        answers = self._word_answers(column)
        if plain not in answers and is_blank(plain):
            return nan
        score = answers.get(plain, VERDICT_WORDS.get(plain))
        met = self.words.setdefault(column, {})
        met[plain] = nan if score is None else score
        found = f"{place} has {shortened(word, 60)!r} for {column}"
        if len(met) > MOST_CATEGORIES:
            raise InputError(
                f"{found}, and over {MOST_CATEGORIES} other words: that is free text. Rename it, or leave it "
                "out with --ignore METRIC or --column HEADER=ignore."
            )
        if plain not in answers and score is None:
            self.unknown_words.setdefault(column, found)
        return met[plain]

    def _word_answers(self, column: str) -> Mapping[str, float | None]:
        """An answer for `column:word` overrules the one for the word in any column."""
        given = {plain_word(word): score for word, score in self.options.words.items()}
        prefix = f"{plain_word(column)}:"
        return given | {word.removeprefix(prefix): given[word] for word in given if word.startswith(prefix)}

    def ask_about_words(self) -> None:
        taken = dict[str, float | None](VERDICT_WORDS)
        for column, found in self.unknown_words.items():
            met = self.words[column]
            answer = {}
            for word, worth in proposed_worths(met, as_labels=column in self.label_columns).items():
                if word not in self._word_answers(column) and VERDICT_WORDS.get(word, nan) != worth:
                    # A word that is worth something else in another column is answered for this one alone.
                    answer[word if taken.setdefault(word, worth) == worth else f"{column}:{word}"] = worth
            problem = f"{found}, which is not a score or a pass or fail."
            others = f" Its words are: {shortened(', '.join(met), 200)}." if len(met) > 1 else ""
            self.ask(ImportQuestion("words", problem + others, Reading(words=answer), column))


def repeated_id_question(
    case_id: str, first: str, second: str, answer: Reading | None = None
) -> ImportQuestion:
    return ImportQuestion(
        "repeats",
        f"{second} repeats the id {shortened(case_id, 60)!r} of {first}, so that case would count twice.",
        answer or Reading(merge_repeats=True),
    )
