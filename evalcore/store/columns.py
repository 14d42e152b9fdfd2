"""How a run is laid out in the workspace: a JSON header, Parquet columns, and texts read a page at a time."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd

from evalcore.errors import WorkspaceError
from evalcore.run import Labels, MetricInfo, MetricScores, Rows, Run, Texts, record_contains
from evalcore.scale import Scale
from evalcore.store.workspace import Workspace

METRIC_ARRAYS = ("scores", "not_applicable", "strict_answers", "recorded")


def header_of(run: Run) -> dict[str, Any]:
    return {
        "metrics": [asdict(metric.info) for metric in run.metrics.values()],
        "tags": list(run.tags.columns),
        "labels": [[scope, labels.source, labels.growing] for scope, labels in run.labels.items()],
        "real_ids": run.real_ids,
        "has_texts": not run.texts.empty,
        "source": run.source,
        "notes": list(run.notes),
    }


def columns_of(run: Run) -> pd.DataFrame:
    """Columns are numbered rather than named, so that no name of the user's can clash with another."""
    columns: dict[str, Any] = {"id": run.ids, "group": run.groups}
    columns |= {f"tag {number}": run.tags[tag] for number, tag in enumerate(run.tags.columns)}
    for number, metric in enumerate(run.metrics.values()):
        columns |= {f"{array} {number}": getattr(metric, array) for array in METRIC_ARRAYS}
        if metric.repeats is not None:
            columns |= {f"repeat {number} {repeat}": scores for repeat, scores in enumerate(metric.repeats.T)}
    for number, labels in enumerate(run.labels.values()):
        columns |= {f"label {number}": labels.values, f"picked {number}": labels.picked}
    return pd.DataFrame({name: cells for name, cells in columns.items() if cells is not None}, copy=False)


def run_from(name: str, header_json: str, columns: pd.DataFrame, texts: Texts) -> Run:
    header = json.loads(header_json)

    def array(column: str) -> Any:
        return columns[column].to_numpy() if column in columns else None

    metrics = {}
    for number, fields in enumerate(header["metrics"]):
        info = MetricInfo(**{**fields, "scale": Scale(**fields["scale"])})
        repeats = [array(column) for column in columns.columns if column.startswith(f"repeat {number} ")]
        arrays = {part: array(f"{part} {number}") for part in METRIC_ARRAYS}
        metrics[info.name] = MetricScores(
            info, repeats=np.column_stack(repeats) if repeats else None, **arrays
        )
    tags = {tag: columns[f"tag {number}"].astype("category") for number, tag in enumerate(header["tags"])}
    return Run(
        name=name,
        ids=columns["id"],
        metrics=metrics,
        texts=texts,
        tags=pd.DataFrame(tags),
        groups=columns.get("group"),
        labels={
            scope: Labels(array(f"label {number}"), source, array(f"picked {number}"), growing)
            for number, (scope, source, growing) in enumerate(header["labels"])
        },
        real_ids=header["real_ids"],
        source=header["source"],
        notes=tuple(header["notes"]),
    )


def to_parquet(frame: pd.DataFrame) -> bytes:
    return frame.to_parquet(index=False, write_page_checksum=True)


def read_part(workspace: Workspace, run_id: int, part: str) -> pd.DataFrame:
    with workspace.connect() as db:
        row = db.execute(
            "SELECT parquet FROM run_columns WHERE run = ? AND part = ?", (run_id, part)
        ).fetchone()
    try:
        return pd.read_parquet(BytesIO(row[0] if row else b""), page_checksum_verification=True)
    except (OSError, ValueError) as error:
        raise WorkspaceError(
            f"This run is damaged or missing in the workspace {workspace.path}. Import its file again."
        ) from error


def record_json(record: dict[str, Any]) -> str:
    text = json.dumps(record, ensure_ascii=False, sort_keys=True, separators=(",", ":"), default=str)
    return text.encode(errors="replace").decode()  # Half a surrogate pair cannot be stored.


@dataclass(frozen=True, eq=False)
class StoredTexts:
    workspace: Workspace
    run_id: int
    empty: bool

    def page(self, rows: Sequence[int] | Rows) -> list[dict[str, Any]]:
        positions = [int(row) for row in rows]
        found: dict[int, str] = {}
        if not self.empty:
            with self.workspace.connect() as db:
                query = (
                    "SELECT position, record FROM texts"
                    " WHERE run = ? AND position IN (SELECT value FROM json_each(?))"
                )
                found = dict(db.execute(query, (self.run_id, json.dumps(positions))))
        return [json.loads(found.get(position, "{}")) for position in positions]

    def search(self, phrase: str) -> Rows:
        folded = phrase.casefold()
        as_stored = json.dumps(folded, ensure_ascii=False)[1:-1]
        with self.workspace.connect() as db:
            records = db.execute(
                "SELECT position, record FROM texts WHERE run = ? ORDER BY 1", (self.run_id,)
            )
            # The first test spares parsing most records; the second rules out a match in a key.
            rows = [
                position
                for position, record in records
                if as_stored in record.casefold() and record_contains(json.loads(record), folded)
            ]
        return np.array(rows, dtype=np.intp)
