"""How a run is laid out in the workspace: a JSON header, Parquet columns, and texts read a page at a time."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd

from evalcore.errors import InputError, WorkspaceError
from evalcore.origin import Origin
from evalcore.reading import Reading
from evalcore.run import Labels, MetricInfo, MetricScores, Rows, Run
from evalcore.run_builder import SCORING_STOPPED
from evalcore.scale import Scale
from evalcore.store.workspace import Workspace
from evalcore.texts import Texts, record_contains

METRIC_ARRAYS = ("scores", "not_applicable", "strict_answers", "recorded")
RUN_IS_GONE = "That run is no longer in the workspace. Choose another, or import its file again."

# Release 0.1.0 kept every remark as a note, and did not say which scales were open.
_OLD_UNFINISHED = ("The evaluation ended as ", SCORING_STOPPED)
_OLD_HARMLESS = re.compile(
    r"The file is not Unicode|Different cases share |Hyperparameters: |The threshold is set to "
    r"|.* (counts faults in this file|decides nothing and is not|was graded by steps|come from \S+ tests?\.)"
)
_OLD_NOW_DERIVED = re.compile(r"Answers labelled good score worse on |.* is read as higher is better\.")
_SOURCES_WITHOUT_SCALES = ("Table", "Ragas", "Langfuse", "LangSmith", "Phoenix", "Inspect")


def remarks_of(run: Run) -> dict[str, Any]:
    """What was concluded about a run while it was read, as the workspace and the exports store it."""
    return {
        "notes": list(run.notes),
        "warnings": list(run.warnings),
        "incomplete": run.incomplete,
        "open_scales": [name for name in run.metrics if name in run.open_scales],
        "open_directions": sorted(run.open_directions),
        **{part: known for part, known in asdict(run.origin).items() if known},
    }


def with_remarks(run: Run, stored: Mapping[str, Any]) -> Run:
    """The run with what `remarks_of` stored, in this release or an earlier one, ahead of its own."""
    origin = Origin.of(stored.get("date"), stored.get("commit"))
    if stored.get("warnings") is None:
        stored = _upgraded(run, stored["notes"])
    return replace(
        run,
        notes=(*stored["notes"], *run.notes),
        warnings=(*stored["warnings"], *run.warnings),
        incomplete=stored["incomplete"],
        open_scales=frozenset(stored["open_scales"]).intersection(run.metrics),
        open_directions=frozenset(stored.get("open_directions", ())),
        origin=origin,
    )


def _upgraded(run: Run, notes: Sequence[str]) -> dict[str, Any]:
    unfinished = [note for note in notes if note.startswith(_OLD_UNFINISHED)]
    rest = [note for note in notes if note not in unfinished and not _OLD_NOW_DERIVED.match(note)]
    warnings = [note for note in rest if not _OLD_HARMLESS.match(note)]
    if run.source == "Inspect" and any(metric.repeats is not None for metric in run.metrics.values()):
        warnings.append(
            "An earlier evalcore took the mean of its epochs on every sample, whatever reducer the "
            "Inspect log names. Import the log again."
        )
    return {
        "notes": [note for note in rest if note not in warnings],
        "warnings": warnings,
        "incomplete": " ".join(unfinished),
        # A metric's scale says how it was converted, so a policy cannot convert it twice.
        "open_scales": list(run.metrics) if run.source in _SOURCES_WITHOUT_SCALES else [],
    }


def header_of(run: Run) -> dict[str, Any]:
    reading = asdict(run.reading) | {"ignored": sorted(run.reading.ignored)}
    origin = {"source": run.source, "headers": run.headers, "reading": reading}
    return content_header(run) | origin | remarks_of(run)


def reading_from(header: Mapping[str, Any]) -> Reading:
    """Runs that were saved before readings were kept have none."""
    parts = header.get("reading", {})
    scales = {name: Scale(**scale) for name, scale in parts.get("scales", {}).items()}
    return Reading(**parts | {"scales": scales, "ignored": frozenset(parts.get("ignored", ()))})


def info_from(fields: Mapping[str, Any]) -> MetricInfo:
    return MetricInfo(**{**fields, "scale": Scale(**fields["scale"])})


def content_header(run: Run) -> dict[str, Any]:
    """The part of the header that a fingerprint covers. Links hold fingerprints, so it must never change."""
    return {
        "metrics": [asdict(metric.info) for metric in run.metrics.values()],
        "tags": list(run.tags.columns),
        "labels": [[scope, labels.source, labels.growing] for scope, labels in run.labels.items()],
        "real_ids": run.real_ids,
        "has_texts": not run.texts.empty,
        "source": "",
        "notes": [],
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
        info = info_from(fields)
        repeats = [array(column) for column in columns.columns if column.startswith(f"repeat {number} ")]
        arrays = {part: array(f"{part} {number}") for part in METRIC_ARRAYS}
        metrics[info.name] = MetricScores(
            info, repeats=np.column_stack(repeats) if repeats else None, **arrays
        )
    tags = {tag: columns[f"tag {number}"].astype("category") for number, tag in enumerate(header["tags"])}
    run = Run(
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
        headers=tuple(header.get("headers", ())),
        reading=reading_from(header),
    )
    return with_remarks(run, header)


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
            if positions and not found:
                raise InputError(RUN_IS_GONE)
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
