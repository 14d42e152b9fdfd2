"""Which case each row of a table belongs to."""

from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalcore import limits
from evalcore.importers.preview import Preview, repeated_id_question
from evalcore.importers.tables.cells import as_names, as_text
from evalcore.importers.tables.layout import Layout
from evalcore.importers.tables.vocabulary import BOOKKEEPING, TELLS_APART, Header
from evalcore.reading import Reading
from evalcore.run import TEXT_FIELDS, Rows

_MOST_TRIED = 6


@dataclass(frozen=True, eq=False)
class CaseIndex:
    ids: "pd.Series[str]"
    real_ids: bool
    of_row: Rows | None = None  # None where each row is a case.


def find_cases(layout: Layout) -> CaseIndex:
    column = layout.column("id")
    if column is None or column.isna().all():
        cases = _unnamed_cases(layout)
    else:
        ids = as_text(column) if layout.exported else as_names(column)
        complete = not ids.hasnans
        if not complete:
            ids = ids.fillna(f"{layout.table.row_word} " + ids.index.to_series().astype("str"))
        codes, unique = pd.factorize(ids)
        cases = CaseIndex(
            pd.Series(unique, dtype="str"), complete, None if len(unique) == len(ids) else codes
        )
    limits.check_count(len(cases.ids), limits.MAX_CASES, "cases")
    return cases


def _unnamed_cases(layout: Layout) -> CaseIndex:
    """Where a case takes several rows and has no id, its texts tell which rows are its own."""
    size = len(layout.table.frame)
    codes = None
    several_rows = layout.headers("metric") or layout.headers("repeat")
    fields = TEXT_FIELDS if layout.headers("metric") and not layout.headers("repeat") else ("input",)
    texts = {name: as_text(column) for name in fields if (column := layout.column(name)) is not None}
    if several_rows and texts:
        alike = pd.DataFrame(texts).groupby(list(texts), sort=False, dropna=False)
        codes = np.asarray(alike.ngroup(), dtype=np.intp)
        size = int(codes.max()) + 1
    limits.check_count(size, limits.MAX_CASES, "cases")
    positions = pc.cast(pa.array(np.arange(1, size + 1)), pa.large_string())
    return CaseIndex(positions.to_pandas(), False, codes)


def asks_about_copies(
    layout: Layout, cases: CaseIndex, preview: Preview, positions: Rows | None = None
) -> bool:
    """Opens a question if two of these rows are the same case and the same repeat of it."""
    if cases.of_row is None or layout.repeats_expected or preview.options.merge_repeats:
        return False
    keys = pd.DataFrame({"case": cases.of_row})
    if (numbers := layout.column("repeat")) is not None:
        keys["repeat"] = pd.factorize(as_text(numbers))[0]
    keys = keys if positions is None else keys.iloc[positions]
    copies = keys.index[keys.duplicated()]
    if copies.empty:
        return False
    second = int(copies[0])
    first = int(keys.index[(keys == keys.loc[second]).all(axis=1)][0])
    case_id = cases.ids.iloc[cases.of_row[second]]
    places = (layout.table.place(first), layout.table.place(second))
    answer = _why_ids_repeat(layout, cases.of_row, preview)
    if preview.merges_repeats and not _are_other_cases(layout, cases.of_row, answer):
        return False
    preview.ask(repeated_id_question(case_id, *places, answer))
    return True


def _are_other_cases(layout: Layout, of_row: Rows, answer: Reading | None) -> bool:
    """Whether rows that share an id differ in their run or input, so that no remembered mean fits them."""
    inputs = layout.column("input")
    differ = inputs is not None and (as_text(inputs).groupby(of_row).nunique() > 1).any()
    return bool(differ or (answer and "run" in answer.columns.values()))


def _why_ids_repeat(layout: Layout, of_row: Rows, preview: Preview) -> Reading | None:
    """Why rows share an id: other columns tell runs or repeats apart, or it names a group of cases."""
    if layout.exported:
        return None
    frame = layout.table.frame
    cases = pd.Series(of_row, frame.index)
    if (metrics := layout.column("metric")) is not None:
        cases = cases.groupby([cases, as_text(metrics)], dropna=False).ngroup()
    confirmed = preview.confirmed_columns

    def varies(header: str) -> bool:
        return bool((as_text(frame[header]).groupby(cases).nunique() > 1).any())

    free = [
        header for header in layout.headers("tag") + layout.headers("metadata") if header not in confirmed
    ]
    kinds = [kind for kind in TELLS_APART if not layout.headers(kind)]
    kinds = [kind for kind in kinds if kind != "metric" or len(layout.headers("score")) == 1]
    named = {header: kind for kind in kinds[::-1] for header in free if Header(header).has(TELLS_APART[kind])}
    named = {header: named[header] for header in islice(filter(varies, named), _MOST_TRIED)}
    # A run of one case is no use: then the rows are answers to one question.
    one_question = cases.nunique() == 1 and len(frame) > 2
    if not one_question and not any(map(varies, layout.headers("input"))):
        for headers in (each for size in (1, 2, 3) for each in combinations(named, size)):
            keys = pd.concat([cases, *(as_text(frame[header]) for header in headers)], axis="columns")
            if len({named[header] for header in headers}) == len(headers) and not keys.duplicated().any():
                return Reading(columns={header: named[header] for header in headers})
    # Only rows that differ in nothing but their results are proposed as copies, since a mean hides a fail.
    describing = [header for header in free if not Header(header).has(BOOKKEEPING)]
    ids = [header for header in layout.headers("id") if header not in confirmed]
    if (
        ids
        and metrics is None
        and any(map(varies, [*layout.headers("input"), *layout.headers("actual_output"), *describing]))
    ):
        return Reading(columns={ids[0]: "metadata" if layout.headers("group") else "group"})
    return None
