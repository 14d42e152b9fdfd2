"""A table's labels: its label columns, and the rows that people rated."""

from collections.abc import Mapping

import numpy as np

from evalcore.importers.tables.cases import Cases
from evalcore.importers.tables.cells import CellReader, as_names
from evalcore.importers.tables.layout import Layout
from evalcore.importers.tables.metric_rows import MetricRows, lowest_by_case
from evalcore.run import OVERALL, Labels

_MOST_SOURCES = 5


def column_labels(layout: Layout, cases: Cases, cells: CellReader) -> dict[str, Labels]:
    labels = {}
    for header in layout.headers("label"):
        scope, size = layout.roles[header].name, len(cases.ids)
        values = cells.verdicts(layout.table.frame[header], header)
        if np.isnan(values).all():
            continue
        sources, draws = (
            layout.column(kind, scope if (kind, scope) in layout.roles.values() else OVERALL)
            for kind in ("label_source", "label_draw")
        )
        names = [] if sources is None else list(as_names(sources)[~np.isnan(values)].dropna().unique())
        picked = None
        if draws is not None and (is_picked := as_names(draws).str.lower() == "picked").any():
            picked = lowest_by_case(np.where(is_picked, 0.0, 1.0), cases.of_row, size) == 0
        source = ", ".join(names[:_MOST_SOURCES]) + " and others" * (len(names) > _MOST_SOURCES)
        labels[scope] = Labels(lowest_by_case(values, cases.of_row, size), source, picked)
    return labels


def rating_labels(every: list[MetricRows], judged: Mapping[str, MetricRows]) -> dict[str, Labels]:
    """A rating under a judge's name labels that metric. The others label the answer, and all must pass."""
    labels: dict[str, Labels] = {}
    for rows in every:
        rated = rows.by_people()
        if rated.size and judged.get(rows.name) is not rows:
            scope = rows.name if rows.name in judged else OVERALL
            values = rated.lowest(rows.cells.verdicts(rated.score_cells, f"the rating {rows.name}"))
            earlier = labels[scope].values if scope in labels else values
            labels[scope] = Labels(np.fmin(earlier, values), f"ratings in {rows.layout.source}")
    return labels
