"""Building a run case by case."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from evalcore import limits
from evalcore.outcome import Outcome
from evalcore.run import CASE_FIELDS, OVERALL, TAG_SEPARATOR, Floats, Labels, MetricInfo, MetricScores, Run
from evalcore.texts import FrameTexts

SCORING_STOPPED = (
    "Scoring stopped early."  # Opens the remark on a run that has all cases, and not all scores.
)
# As `scoring.runs.with_cost_note` writes it. Stored runs have their cost in these words alone.
COST_NOTE = re.compile(r"[\d,]+ judge answers? in this run (?:.*cost \$([\d,.]+\d)\.|.*)")
# Warnings that new scores put an end to. Any other may be about missing cases, so it stays with the cases.
_ABOUT_SCORES = re.compile(
    r"The file's (own verdict|threshold)|The threshold of |Left unscored: |Not read as scores: "
    r"|promptfoo's CSV |The policy that this was exported under|This export has lost the column"
    r"|.* (its scores and thresholds pass|ran in strict mode with|mixes scoring methods|of its epochs on) "
    r"|.*(: Its steps name a scale|: the judge found no) "
)


def mean_of_repeats(repeats: Floats) -> Floats:
    """Over the repeats that have a score."""
    scored = np.count_nonzero(~np.isnan(repeats), axis=1)
    with np.errstate(invalid="ignore", over="ignore"):
        means: Floats = np.nansum(repeats, axis=1) / scored
    return means


def empty_repeats(cases: int, repeats: int) -> Floats:
    limits.check_count(repeats, limits.MAX_REPEATS, "repeats of one case")
    limits.check_count(repeats * cases, limits.MAX_CELLS, "cases times repeats")
    return np.full((cases, repeats), np.nan)


def numbered(names: Iterable[str]) -> list[str]:
    """The names made unique: the second of a kind becomes "name #2"."""
    taken: dict[str, int] = {}
    for name in names:
        unique = name
        while unique in taken:
            taken[name] += 1
            unique = f"{name} #{taken[name]}"
        taken[unique] = 1
    return list(taken)


class RunBuilder:
    """Add metrics and cases, then outcomes by row. A second outcome for a row and metric is a repeat.

    A metric with no outcome on a case is unscored there or, with `absent_applies=False`, not applicable.
    """

    def __init__(
        self, name: str, *, source: str = "", real_ids: bool = True, absent_applies: bool = True
    ) -> None:
        self.name = name
        self.source = source
        self.real_ids = real_ids
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.incomplete = ""
        self.ids: list[str] = []
        self.infos: dict[str, MetricInfo] = {}
        self._absent_applies = absent_applies
        self._texts: list[dict[str, Any]] = []
        self._tags: list[dict[str, str]] = []
        self._groups: list[str | None] = []
        self._graded: dict[str, dict[int, list[Outcome]]] = defaultdict(dict)
        self._strict: dict[str, dict[int, list[Outcome]]] = defaultdict(dict)
        self._recorded: dict[str, dict[int, float]] = defaultdict(dict)
        self._labels: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
        self._kept_labels: Mapping[str, Labels] = {}

    @classmethod
    def from_cases(cls, cases: Run, *, name: str | None = None, source: str = "") -> "RunBuilder":
        """The same cases in the same rows, with their tags, groups and labels and none of their scores.

        What the run says about cases that are missing stays true of these, so it is kept.
        """
        builder = cls(name or cases.name, source=source, real_ids=cases.real_ids)
        tags = cases.tags.to_dict("records") or [{}] * len(cases)
        groups = [None] * len(cases) if cases.groups is None else cases.groups.tolist()
        for case_id, record, cells, group in zip(cases.ids, cases.records(), tags, groups, strict=True):
            builder.add_case(
                case_id,
                {key: record.get(key) for key in (*CASE_FIELDS, "metadata")},
                tags={str(tag): cell for tag, cell in cells.items() if isinstance(cell, str)},
                group=group if isinstance(group, str) else None,
            )
        builder._kept_labels = cases.labels
        builder.warnings = [warning for warning in cases.warnings if not _ABOUT_SCORES.match(warning)]
        builder.incomplete = cases.incomplete.partition(SCORING_STOPPED)[0].strip()
        return builder

    def add_metric(self, info: MetricInfo) -> None:
        self.infos[info.name] = info
        limits.check_count(len(self.infos), limits.MAX_METRICS, "metrics or more")

    def add_case(
        self,
        case_id: str,
        texts: Mapping[str, Any],
        *,
        tags: Mapping[str, str | Sequence[str]] | None = None,
        group: str | None = None,
    ) -> int:
        """`texts` has the case fields and `metadata`. Returns the case's row. Ids must be unique."""
        limits.check_count(len(self.ids) + 1, limits.MAX_CASES, "cases or more")
        self.ids.append(case_id)
        self._texts.append({key: value for key, value in texts.items() if value is not None and value != {}})
        cells = {tag: cell for tag, cell in (tags or {}).items() if cell}
        self._tags.append({t: c if isinstance(c, str) else TAG_SEPARATOR.join(c) for t, c in cells.items()})
        self._groups.append(group)
        return len(self.ids) - 1

    def add_outcome(self, row: int, metric: str, outcome: Outcome, *, recorded: bool | None = None) -> None:
        """`recorded` is the verdict that another tool gave."""
        self._graded[metric].setdefault(row, []).append(outcome)
        if recorded is not None:
            self._recorded[metric][row] = min(recorded, self._recorded[metric].get(row, 1.0))

    def add_strict(self, row: int, metric: str, outcome: Outcome) -> None:
        """The judge's answer to the all-or-nothing question."""
        self._strict[metric].setdefault(row, []).append(outcome)

    def add_label(self, row: int, good: bool, *, scope: str = OVERALL, source: str = "") -> None:
        self._labels[scope, source][row] = good

    def build(self) -> Run:
        metrics = {name: self._metric(info) for name, info in self.infos.items()}
        labels = {scope: Labels(self._column(rows), source) for (scope, source), rows in self._labels.items()}
        return Run(
            name=self.name,
            ids=pd.Series(self.ids, dtype="str"),
            metrics=metrics,
            texts=FrameTexts(pd.DataFrame(self._texts, dtype=object)),
            tags=pd.DataFrame(self._tags, dtype="str").astype("category"),
            groups=pd.Series(self._groups, dtype="str") if any(self._groups) else None,
            labels={**self._kept_labels, **labels},
            real_ids=self.real_ids,
            source=self.source,
            notes=tuple(self.notes),
            warnings=tuple(self.warnings),
            incomplete=self.incomplete,
        )

    def _metric(self, info: MetricInfo) -> MetricScores:
        graded = self._graded[info.name]
        strict = self._strict[info.name]
        recorded = self._recorded[info.name]
        skipped = np.full(len(self.ids), not self._absent_applies)
        for row, outcomes in graded.items():
            skipped[row] = not any(outcome.applicable for outcome in outcomes)
            self._keep_words(row, info.name, outcomes, strict.get(row, []))
        repeats = self._matrix(graded)
        return MetricScores(
            info,
            mean_of_repeats(repeats),
            not_applicable=skipped if skipped.any() else None,
            strict_answers=mean_of_repeats(self._matrix(strict)) if strict else None,
            repeats=repeats if repeats.shape[1] > 1 else None,
            recorded=self._column(recorded) if recorded else None,
        )

    def _keep_words(self, row: int, metric: str, graded: list[Outcome], strict: list[Outcome]) -> None:
        """Of several repeats, the first that has a reason, an error or claims speaks for all."""
        words: dict[str, list[Any]] = {
            "reason": [outcome.reason for outcome in graded],
            "error": [outcome.error for outcome in graded + strict],
            "strict_reason": [outcome.reason for outcome in strict],
            "claims": [[asdict(claim) for claim in outcome.claims] for outcome in graded],
        }
        for key, candidates in words.items():
            if first := next(filter(None, candidates), None):
                self._texts[row][f"{key}.{metric}"] = first

    def _matrix(self, by_row: Mapping[int, list[Outcome]]) -> Floats:
        matrix = empty_repeats(len(self.ids), max(map(len, by_row.values()), default=1))
        for row, outcomes in by_row.items():
            for repeat, outcome in enumerate(outcomes):
                if outcome.score is not None and not outcome.error and not isnan(outcome.score):
                    matrix[row, repeat] = outcome.score
        return matrix

    def _column(self, by_row: Mapping[int, float]) -> Floats:
        column = np.full(len(self.ids), np.nan)
        column[list(by_row)] = list(by_row.values())
        return column
