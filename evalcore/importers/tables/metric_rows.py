"""One metric's part of a table: its columns in a wide table, its rows in a long one."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evalcore import limits
from evalcore.errors import InputError
from evalcore.importers.recorded import usual_threshold
from evalcore.importers.tables.cases import CaseIndex, asks_about_copies
from evalcore.importers.tables.cells import CellReader, as_names, as_text, is_share, sample
from evalcore.importers.tables.layout import Layout
from evalcore.importers.tables.texts import parse_cell
from evalcore.importers.values import plain_word
from evalcore.run import Bools, Floats, MetricInfo, MetricScores, Rows
from evalcore.run_builder import empty_repeats, mean_of_repeats

_PEOPLE = ("human", "annotation")  # As Phoenix and Langfuse mark a person's rating.


@dataclass(frozen=True, eq=False)
class MetricRows:
    name: str
    layout: Layout
    all_cases: CaseIndex
    cells: CellReader
    positions: Rows | None = None  # In the table; None for all of its rows.

    @property
    def size(self) -> int:
        return len(self.layout.table.frame if self.positions is None else self.positions)

    @cached_property
    def cases(self) -> Rows | None:
        """The case of each row; None where the two are the same."""
        of_row = self.all_cases.of_row
        if self.positions is None:
            return of_row
        return self.positions if of_row is None else of_row[self.positions]

    def column(self, kind: str) -> "pd.Series[Any] | None":
        column = self.layout.column(kind, "" if self.layout.headers("metric") else self.name)
        return column if column is None or self.positions is None else column.iloc[self.positions]

    @property
    def score_cells(self) -> "pd.Series[Any]":
        column = self.column("score")
        assert column is not None
        return column

    @cached_property
    def is_in_shares(self) -> bool:
        return any(map(is_share, sample(self.score_cells.head(100))))

    @property
    def states_scale(self) -> bool:
        """Yes and no can mean either direction, but pass and fail cannot."""
        words = set(map(plain_word, sample(self.score_cells.head(100))))
        in_verdicts = bool(words) and words <= {"pass", "passed", "fail", "failed"}
        return self.name in self.layout.infos or self.is_in_shares or in_verdicts

    def place(self, case: int) -> str:
        rows = [case] if self.cases is None else np.flatnonzero(self.cases == case)[:10]
        numbers = " or ".join(str(self.score_cells.index[row]) for row in rows)
        return f"{self.layout.table.row_word} {numbers}"

    def by_people(self) -> "MetricRows":
        return self._only(self._from_people)

    def by_judges(self) -> "MetricRows":
        if not self._from_people.any():
            return self
        judged = ~self._from_people & self.score_cells.notna().to_numpy()
        return self._only(~self._from_people if judged.any() else judged)

    @cached_property
    def _from_people(self) -> Bools:
        annotators = self.column("annotator")
        if annotators is None:
            return np.zeros(self.size, dtype=bool)
        return as_names(annotators).str.lower().isin(_PEOPLE).to_numpy()

    def _only(self, kept: Bools) -> "MetricRows":
        return replace(
            self, positions=np.flatnonzero(kept) if self.positions is None else self.positions[kept]
        )

    def lowest(self, values: Floats) -> Floats:
        """A value per case: where its rows disagree, a fail outweighs a pass."""
        return lowest_by_case(values, self.cases, len(self.all_cases.ids))

    def scores(self, warnings: list[str]) -> MetricScores:
        values = self.cells.numbers(self.score_cells, self.name)
        if (errors := self.column("error")) is not None and not self.layout.exported:
            said = as_names(errors).str.lower()
            values[
                (said.notna() & ~said.isin(("none", "null", "nan", "false", "no", "0", "-"))).to_numpy()
            ] = np.nan
        named_scale = self.cells.preview.options.scales.get(self.name)
        if self.is_in_shares and named_scale and named_scale.high > 1:
            values = named_scale.high * values  # The user has said what the cells already did.
        repeats = self._listed_repeats(values) if self.cases is None else self._repeats(values, self.cases)
        strict, recorded, applies = (self.column(kind) for kind in ("strict_score", "recorded", "applicable"))
        what = f"the verdict of {self.name}"
        return MetricScores(
            self._info(warnings),
            values if self.cases is None or repeats is None else mean_of_repeats(repeats),
            not_applicable=None if applies is None else self.lowest(self.cells.verdicts(applies, what)) == 0,
            strict_answers=None if strict is None else self.lowest(self._strict_answers(strict)),
            repeats=repeats if repeats is not None and repeats.shape[1] > 1 else None,
            recorded=None if recorded is None else self.lowest(self.cells.verdicts(recorded, what)),
        )

    def _strict_answers(self, column: "pd.Series[Any]") -> Floats:
        answers = self.cells.numbers(column, self.name)
        if (outside := (answers < 0) | (answers > 1)).any():
            place = f"{self.layout.table.row_word} {column.index[int(outside.argmax())]}"
            raise InputError(f"{place} has a strict score for {self.name} that is outside 0 to 1.")
        return answers

    def _info(self, warnings: list[str]) -> MetricInfo:
        info = self.layout.infos.get(self.name) or MetricInfo(self.name)
        column = self.column("threshold")
        if column is None or info.strict:
            return info
        stated = self.cells.numbers(column, f"the threshold of {self.name}")
        return replace(info, threshold=usual_threshold(stated, self.name, warnings))

    def _repeats(self, values: Floats, cases: Rows) -> Floats:
        """A column per repeat. Unless repeats are expected, a case's second row is a mistake."""
        turn = pd.Series(cases).groupby(cases).cumcount().to_numpy()
        if turn.any() and asks_about_copies(self.layout, self.all_cases, self.cells.preview, self.positions):
            turn = np.zeros_like(turn)
        matrix = empty_repeats(len(self.all_cases.ids), int(turn.max()) + 1)
        matrix[cases, turn] = values
        return matrix

    def _listed_repeats(self, values: Floats) -> Floats | None:
        column = self.column("repeats")
        if column is None:
            return None
        lists = [parse_cell(cell) if isinstance(cell, str) else [] for cell in as_text(column)]
        most = max(len(cell) if isinstance(cell, list) else 0 for cell in lists)
        matrix = empty_repeats(len(self.all_cases.ids), most)
        for row, scores in enumerate(lists):
            try:
                matrix[row, : len(scores)] = np.array(scores, dtype=float)
            except (TypeError, ValueError, OverflowError):
                raise InputError(f"{self.place(row)} has no list of numbers under {column.name}.") from None
        # A score that was corrected by hand replaces its repeats.
        edited = ~np.isclose(mean_of_repeats(matrix), values, rtol=0, atol=1e-9, equal_nan=True)
        matrix[edited] = np.nan
        matrix[edited, :1] = values[edited, np.newaxis]
        return matrix


def lowest_by_case(values: Floats, cases: Rows | None, size: int) -> Floats:
    if cases is None:
        return values
    lowest = np.full(size, np.nan)
    np.fmin.at(lowest, cases, values)
    return lowest


def metric_rows(layout: Layout, cases: CaseIndex, cells: CellReader) -> list[MetricRows]:
    column = layout.column("metric")
    if column is None:
        headers = layout.headers("score")
        limits.check_count(len(headers), limits.MAX_METRICS, "metrics")
        return [MetricRows(layout.roles[header].name, layout, cases, cells) for header in headers]
    names = as_names(column)
    spellings = names.dropna().unique()
    limits.check_count(len(spellings), limits.MAX_METRICS, "metrics")
    if len(set(map(plain_word, spellings))) < len(spellings):  # Tone and tone: the commoner spelling wins.
        usual = {plain_word(str(name)): name for name in names.value_counts().index[::-1]}
        names = names.map({name: usual[plain_word(name)] for name in spellings})
    codes, unique = pd.factorize(names)
    limits.check_count(len(unique) * len(cases.ids), limits.MAX_CELLS, "cases times metrics")
    if (codes < 0).any():
        raise InputError(f"{layout.table.place(int(codes.argmin()))} names no metric under {column.name}.")
    return [
        MetricRows(name, layout, cases, cells, np.flatnonzero(codes == at)) for at, name in enumerate(unique)
    ]
