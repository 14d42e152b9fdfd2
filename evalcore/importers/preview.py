"""What the user says about a file, what was understood of it, and what only the user can settle."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import nan
from typing import Literal

from evalcore.errors import InputError
from evalcore.importers.values import BLANK_WORDS, MOST_CATEGORIES, VERDICT_WORDS, plain_word, typed_number
from evalcore.run import Run
from evalcore.scale import Scale
from evalcore.wording import shortened


@dataclass(frozen=True)
class ImportOptions:
    scales: Mapping[str, Scale] = field(default_factory=dict)  # By metric. These overrule the file.
    common_scale: Scale | None = None  # For each other metric whose scale the file leaves open.
    default_scales: Mapping[str, Scale] = field(default_factory=dict)  # A policy's; the weakest of the three.
    lower_is_better: Mapping[str, bool] = field(default_factory=dict)
    words: Mapping[str, float | None] = field(default_factory=dict)  # None leaves the case unscored.
    columns: Mapping[str, str] = field(default_factory=dict)  # A table's header to its role.
    ignored: frozenset[str] = frozenset()  # Metrics to leave out.
    sheet: str | None = None
    run: str | None = None  # Which of several: a name, a part of one, or a number from 1.
    encoding: str | None = None
    merge_repeats: bool = False  # Rows with one id are repeats of one case.
    unscore_outside: bool = False  # A score outside its scale becomes an error on that case.
    summary_rows: bool | None = None  # Whether rows at the foot that could be either are summaries or cases.


Topic = Literal["scale", "direction", "words", "mapping", "columns", "twins", "repeats", "sheet", "summary"]


@dataclass(frozen=True)
class ImportQuestion:
    topic: Topic
    problem: str
    advice: str  # How to answer on the command line.
    metric: str = ""
    likely_scale: Scale | None = None
    columns: tuple[str, ...] = ()  # The twin columns to choose among.


@dataclass(frozen=True)
class RawRun:
    """A run as its file has it. Scales are yet to be confirmed, so a score may lie outside 0 to 1."""

    run: Run
    place: Callable[[str, int], str]  # Where the file has this metric's score for this case.
    stated_scales: frozenset[str] = frozenset()  # The metrics whose scale and direction the format gives.
    stated_thresholds: frozenset[str] = frozenset()  # These are on the metric's scale; the default is not.
    lower_is_better: frozenset[str] = frozenset()  # Known to count faults, and yet to be reversed.
    reported_passes: int | None = None  # The other tool's own count.


@dataclass
class Preview:
    """Importers fill this in as they read. Its runs are fit for use once no question is open."""

    file: str
    options: ImportOptions
    runs: list[Run] = field(default_factory=list)
    questions: list[ImportQuestion] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # About the whole file; each run gets a copy.
    warnings: list[str] = field(default_factory=list)  # Likewise, for whatever could change a verdict.
    incomplete: str = ""  # Why the file lacks results that it should have.
    columns: dict[str, str] = field(default_factory=dict)  # A table's headers, with the role each was given.
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    guessed_encoding: str | None = None
    words: dict[str, list[str]] = field(default_factory=dict)  # By metric, the category words that were met.
    ignored: set[str] = field(default_factory=set)

    def ask(self, question: ImportQuestion) -> None:
        if not self.is_open(question.topic, question.metric):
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

    def word_score(self, word: str, metric: str, place: str) -> float:
        """The number that a word stands for. A word with no known meaning opens a question."""
        plain = plain_word(word)
        answers = {plain_word(given): score for given, score in self.options.words.items()}
        if plain not in answers and (plain in VERDICT_WORDS or plain in BLANK_WORDS):
            return VERDICT_WORDS.get(plain, nan)
        if plain not in self.words.setdefault(metric, []):
            self.words[metric].append(plain)
        found = f"{place} has {shortened(word, 60)!r} for {metric}"
        if len(self.words[metric]) > MOST_CATEGORIES:
            raise InputError(
                f"{found}, and over {MOST_CATEGORIES} other words: that is free text. Rename it, or leave it "
                "out with --ignore METRIC or --column HEADER=ignore."
            )
        if plain not in answers:
            problem = f"{found}, which is not a score or a pass or fail."
            advice = "Correct it, or say what each word is worth, as in --word good=1 --word unsure=none."
            self.ask(ImportQuestion("words", problem, advice, metric))
        score = answers.get(plain)
        return nan if score is None else score


def repeated_id_question(case_id: str, first: str, second: str, in_table: bool = True) -> ImportQuestion:
    other_cause = " If a column tells runs apart, name it, as in --column system=run." if in_table else ""
    return ImportQuestion(
        "repeats",
        f"{second} repeats the id {shortened(case_id, 60)!r} of {first}, so that case would count twice.",
        f"Remove the copy, or average them as repeats of one case with --merge-repeats.{other_cause}",
    )
