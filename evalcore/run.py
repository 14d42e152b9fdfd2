"""A run: cases with their scores. Numbers are held in columns, and texts are fetched a page at a time."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Literal, Protocol
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.cache import cache_per_object
from evalcore.errors import InputError
from evalcore.origin import Origin
from evalcore.reading import Reading
from evalcore.scale import DECIMALS, Scale
from evalcore.texts import FrameTexts, Texts

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Rows = NDArray[np.intp]

TEXT_FIELDS = ("input", "actual_output", "expected_output")
LIST_FIELDS = ("context", "retrieval_context")
CASE_FIELDS = TEXT_FIELDS + LIST_FIELDS

OVERALL = ""  # The scope of a label on the whole answer; any other scope is a metric's name.
TAG_LIST = "tags"  # The one tag column whose cells hold several tags, joined by TAG_SEPARATOR.
TAG_SEPARATOR = "|"
DEFAULT_THRESHOLD = 0.5
SCALE_TOLERANCE = 1e-6  # A cosine in single precision can be 1.0000001.

StrictKind = Literal["exact", "asked", "estimate", "locked"]


def tag_key(text: str) -> str:
    """Equal for spellings of one value: in any letter case or spacing, and 1 as a spreadsheet's 1.0."""
    words = normalize("NFKC", text).casefold().split()
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", " ".join(words))


def spelling_in(known: Collection[str], name: str) -> str | None:
    """The name as it is known, which may be in another letter case."""
    return name if name in known else {each.casefold(): each for each in known}.get(name.casefold())


@dataclass(frozen=True)
class MetricInfo:
    """What a run says about a metric. `threshold`, `strict` and `flaky` are the file's own settings."""

    name: str
    scale: Scale = field(default_factory=Scale)
    threshold: float | None = DEFAULT_THRESHOLD  # From 0 to 1; None is score-only.
    strict: bool = False
    flaky: bool = False
    ratio: bool = False  # Known to be strict exactly when its score is perfect.
    recorded_strict: bool = False  # The file holds the strict answer and no graded score.
    judge: str = ""  # The model that gave the scores; empty for arithmetic, or if the file does not say.
    method: str = ""
    definition: Mapping[str, Any] = field(default_factory=dict)  # As in a suite: `type`, steps, rubric...


@dataclass(frozen=True, eq=False)
class MetricScores:
    """One metric on every case. Each array has a row per case, and NaN where there is no value."""

    info: MetricInfo
    scores: Floats  # From 0 to 1, 1 best; the mean where there are repeats.
    not_applicable: Bools | None = None
    strict_answers: Floats | None = None  # The judge's own 0 or 1; the mean where there are repeats.
    repeats: Floats | None = None  # A column per repeat.
    recorded: Floats | None = None  # The file's own verdict: 1 pass, 0 fail.
    weights: Mapping[str, float] | None = None  # Of its parts, if this is a policy's blend.

    @property
    def strict_kind(self) -> StrictKind:
        if self.info.recorded_strict:
            return "locked"
        if self.strict_answers is not None:
            return "asked"
        return "exact" if self.info.ratio else "estimate"

    @property
    def every_score(self) -> Floats:
        """A row per case and a column per repeat, also where there is only one."""
        return self.scores[:, np.newaxis] if self.repeats is None else self.repeats

    @property
    def outside_scale(self) -> Bools:
        """Which entries of `every_score` lie outside 0 to 1."""
        return (self.every_score < -SCALE_TOLERANCE) | (self.every_score > 1 + SCALE_TOLERANCE)

    def rescaled(self, scale: Scale, *, with_threshold: bool = False) -> "MetricScores":
        """The file's own numbers, read on another scale. So is its threshold, if the file stated one."""
        info = self.info
        if scale == info.scale:
            return self

        def convert(unit: Floats) -> Floats:
            with np.errstate(over="ignore", invalid="ignore"):
                return np.round(scale.to_unit(info.scale.to_own(unit)), DECIMALS + 3)

        threshold = info.threshold
        if with_threshold and threshold is not None:
            threshold = round(scale.to_unit(info.scale.to_own(threshold)), DECIMALS)
        return replace(
            self,
            info=replace(info, scale=scale, threshold=threshold),
            scores=convert(self.scores),
            repeats=None if self.repeats is None else convert(self.repeats),
        )

    def take(self, rows: Rows) -> "MetricScores":
        """These rows alone."""
        arrays: dict[str, Any] = {
            name: values[rows] for name, values in vars(self).items() if isinstance(values, np.ndarray)
        }
        return replace(self, **arrays)


@dataclass(frozen=True, eq=False)
class Labels:
    """Labels of one scope, a row per case: 1 good, 0 bad, NaN unlabelled."""

    values: Floats
    source: str = ""  # Who gave them, such as "model-labelled".
    picked: Bools | None = None  # Chosen by score rather than at random, so unable to certify.
    growing: bool = False  # Given in the app, by someone who can watch the result and stop at will.
    caveats: tuple[str, ...] = ()  # What to bear in mind about how they came about.

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.values)

    @property
    def at_random(self) -> Bools:
        return self.known if self.picked is None else self.known & ~self.picked

    @property
    def not_at_random(self) -> Bools:
        return self.known & ~self.at_random

    def over(self, others: "Labels") -> "Labels":
        """With the others wherever these have none.

        A picked one replaces none that was drawn at random. People pick the bad answers that the judge
        passes, so a certificate would lose the very cases that count against it.
        """
        if not (others.known & ~self.at_random).any():
            return self
        sources = dict.fromkeys(name for labels in (others, self) for name in labels.source.split(", "))
        values = np.where(self.at_random | (self.known & ~others.at_random), self.values, others.values)
        changed = self.at_random & ~(others.at_random & (values == others.values))
        caveats = [*others.caveats, *self.caveats]
        if waiting := np.count_nonzero(self.known & (values != self.values)):
            caveats.append(
                f"Not counted: {waiting:,} of the metric's own labels, which were picked and differ from an"
                " overall label that was drawn at random. They count once its random queue reaches them."
            )
        return Labels(
            values,
            ", ".join(filter(None, sources)),
            (self.known | others.known) & ~self.at_random & ~others.at_random,
            others.growing or (self.growing and bool(changed.any())),
            tuple(caveats),
        )


@dataclass(frozen=True)
class Opinion:
    """What one person said of a case."""

    labeller: str
    scope: str
    verdict: str  # pass, fail or skip; empty beside a note alone.
    note: str = ""
    final: bool = False  # It settles a conflict, and the note is the reason.


class Opinions(Protocol):
    def at(self, row: int) -> list[Opinion]: ...

    def search(self, phrase: str) -> Rows:
        """The rows with this phrase in a note, in any letter case."""
        ...


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """One version of an application on a set of cases. A run with no metrics is a set of cases to score.

    `len(run)` is the number of cases.

    Attributes:
        name: What the run is called in the app and in reports.
        ids: One unique id per case.
        metrics: Each metric's scores and settings, by name.
        texts: The cases' inputs, answers and reasons. `records` goes through them.
        tags: A categorical column of text per tag.
        groups: Each case's group, if the file has groups. Cases of one group are not independent.
        labels: Pass and fail labels by scope: "" for the whole answer, or else a metric's name.
        real_ids: False if the ids are only positions, which cannot pair cases across runs.
        source: The format that the run came in, such as "DeepEval".
        notes: Remarks that cannot change a verdict.
        warnings: Doubts that could change one. Every output that gives a verdict repeats them.
        incomplete: A sentence on why the evaluation did not finish; empty if it did.
        open_scales: The metrics whose file left their scale and direction to a policy.
        open_directions: Those whose file left only the direction, as a percentage does.
        headers: Those of the table that it was read from, if anything was confirmed about it.
        reading: What was confirmed about that file. A policy that is tuned on the run remembers it.
        opinions: Who said what of each case in the workspace, with their notes.
        own_labels_only: A metric that has labels of its own borrows no overall ones.
        origin: The date on which it was scored and the git commit, where they are known.
    """

    name: str
    ids: "pd.Series[str]"
    metrics: Mapping[str, MetricScores] = field(default_factory=dict)
    texts: Texts = field(default_factory=FrameTexts)
    tags: pd.DataFrame = field(default_factory=pd.DataFrame)
    groups: "pd.Series[str] | None" = None
    labels: Mapping[str, Labels] = field(default_factory=dict)
    real_ids: bool = True
    source: str = ""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    incomplete: str = ""
    open_scales: frozenset[str] = frozenset()
    open_directions: frozenset[str] = frozenset()
    headers: tuple[str, ...] = ()
    reading: Reading = field(default_factory=Reading)
    opinions: Opinions | None = None
    own_labels_only: bool = False
    origin: Origin = field(default_factory=Origin)

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Run {self.name!r}: {len(self):,} cases; {', '.join(self.metrics) or 'no scores'}>"

    def metric(self, name: str) -> MetricScores:
        """One metric's scores and settings.

        Args:
            name: The metric's name, in any letter case if that leaves no doubt.

        Raises:
            InputError: The run has no such metric.
        """
        if name in self.metrics:
            return self.metrics[name]
        if len(alike := [known for known in self.metrics if known.casefold() == name.casefold()]) == 1:
            return self.metrics[alike[0]]
        close = get_close_matches(name, list(self.metrics), n=1, cutoff=0.5)
        advice = f"did you mean {close[0]!r}?" if close else f"use one of {', '.join(self.metrics)}."
        raise InputError(f"{self.name} has no metric named {name!r}; {advice}")

    def labels_for(self, scope: str) -> Labels | None:
        """The labels that speak for a metric: its own, and the overall ones on the cases that lack those.

        Args:
            scope: A metric's name, or "" for the whole answer.
        """
        return _labels_for(self, scope)

    @property
    def blends(self) -> dict[str, Mapping[str, float]]:
        """The weights of each metric that a policy added as a blend of others."""
        return {name: got.weights for name, got in self.metrics.items() if got.weights is not None}

    @property
    def scored_metrics(self) -> dict[str, MetricScores]:
        """The metrics that are not blends."""
        return {name: got for name, got in self.metrics.items() if got.weights is None}

    @property
    def scales(self) -> dict[str, Scale]:
        """The scales of the metrics that were not read as 0 to 1, higher is better."""
        return {name: got.info.scale for name, got in self.metrics.items() if got.info.scale != Scale()}

    def has_open_direction(self, metric: str) -> bool:
        """Whether a policy may say that this metric counts faults.

        Args:
            metric: The metric's name.
        """
        return metric in self.open_scales or metric in self.open_directions

    def records(self, page_size: int = 2000) -> Iterator[dict[str, Any]]:
        """Every case's texts, in order, with the keys that `Texts` describes.

        Args:
            page_size: How many cases to fetch at a time.
        """
        for start in range(0, len(self), page_size):
            yield from self.texts.page(np.arange(start, min(start + page_size, len(self))))

    @cached_property
    def group_codes(self) -> Rows | None:
        """A number per group. A case with no group is a group of its own."""
        return None if self.groups is None else number_groups(self.groups)

    def tag_codes(self, tag: str) -> dict[str, list[int]]:
        """For each value of a tag, the category codes of the cells that hold it in any spelling.

        Args:
            tag: The name of a column of `tags`.
        """
        if tag not in self.tags:
            known = ", ".join(self.tags.columns) or "none"
            raise InputError(f"{self.name} has no tag named {tag!r}; its tags are: {known}.")
        spellings: dict[str, str] = {}
        codes: dict[str, list[int]] = {}
        for code, cell in enumerate(self.tags[tag].cat.categories):
            values = {
                tag_key(value): value for value in (cell.split(TAG_SEPARATOR) if tag == TAG_LIST else [cell])
            }
            spellings |= values
            for key in values:
                codes.setdefault(key, []).append(code)
        return {spellings[key]: cells for key, cells in codes.items()}

    def has_tag(self, tag: str, value: str) -> Bools:
        """Which cases have this value of a tag.

        Args:
            tag: The name of a column of `tags`.
            value: The value, in any letter case or spacing.
        """
        wanted = tag_key(value)
        codes = next((cells for known, cells in self.tag_codes(tag).items() if tag_key(known) == wanted), [])
        return np.isin(self.tags[tag].cat.codes.to_numpy(), codes)

    def to_frame(self) -> pd.DataFrame:
        """A row per case: id, group, tags, `score.<metric>` from 0 to 1, and labels as 1, 0 or NaN."""
        columns: dict[str, Any] = {"id": self.ids}
        if self.groups is not None:
            columns["group"] = self.groups
        columns |= {tag: self.tags[tag] for tag in self.tags.columns}
        columns |= {f"score.{name}": metric.scores for name, metric in self.metrics.items()}
        columns |= {f"label.{scope}" if scope else "label": got.values for scope, got in self.labels.items()}
        return pd.DataFrame(columns)


def number_groups(groups: "pd.Series[Any]") -> Rows:
    codes = pd.factorize(groups)[0].astype(np.intp)
    alone = codes < 0
    codes[alone] = codes.max(initial=-1) + 1 + np.arange(alone.sum())
    return codes


@cache_per_object
def _labels_for(run: Run, scope: str) -> Labels | None:
    given = (run.labels.get(name) for name in dict.fromkeys([scope, OVERALL]))
    found = [labels for labels in given if labels is not None and labels.known.any()]
    if len(found) == 2 and not run.own_labels_only:
        return found[0].over(found[1])
    return found[0] if found else None
