"""Saving, listing and opening runs."""

import json
import sqlite3
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import count
from zlib import crc32

import pandas as pd

from evalcore.errors import EvalcoreError, InputError
from evalcore.origin import Origin, now
from evalcore.policy.rules import Policy, Rule
from evalcore.run import Run
from evalcore.store import columns
from evalcore.store.columns import StoredTexts, record_json
from evalcore.store.keys import keys_of_records
from evalcore.store.matching import labels_differ, matching_rows, score_total
from evalcore.store.workspace import Workspace
from evalcore.wording import counted, listed


@dataclass(frozen=True)
class RunEntry:
    id: int
    fingerprint: str  # Equal for equal content, in any workspace.
    name: str
    cases: int
    created: str  # UTC.
    metrics: tuple[str, ...]
    source: str
    revision: int = 0  # Changes when the same content is saved again with other warnings or open scales.
    incomplete: bool = False
    total: int | None = None  # See `score_total`. Earlier releases stored none.
    origin: Origin = field(default_factory=Origin)

    @property
    def dated(self) -> Origin:
        """A run that does not say when it was scored goes by when it was saved."""
        return replace(self.origin, date=self.origin.date or self.created)

    @property
    def title(self) -> str:
        return f"{self.name} (incomplete)" if self.incomplete else self.name


@dataclass(frozen=True)
class PackedRun:
    """Ready to be written, so that the work of packing it holds no lock."""

    run: Run
    fingerprint: str
    table: pd.DataFrame
    records: list[str]


@dataclass(frozen=True)
class ImportedRun:
    id: int
    known: bool  # It was in the workspace already.
    policy: Policy  # The file's own, which a known run need not have.
    remark: str = ""  # How the file differs from a saved run with the same results.


@dataclass(frozen=True)
class _Match:
    """What a saved run with the same results means for a file's run."""

    remark: str = ""
    fingerprint: str = ""  # Of the saved run, if it stands for the file's.
    header: str = ""  # Its header from now on.


def save_run(workspace: Workspace, run: Run) -> int:
    return save_runs(workspace, [run])[0]


def save_runs(workspace: Workspace, runs: Sequence[Run]) -> list[int]:
    return [imported.id for imported in import_runs(workspace, runs)]


def import_runs(workspace: Workspace, runs: Sequence[Run]) -> list[ImportedRun]:
    """Save all of the runs or none.

    A run whose results are there already keeps its id, name, fingerprint and rules. If the file has the same
    rules and labels too, it takes the notes and warnings of this reading.
    """
    packed = packed_runs(runs)
    matches = _matches(workspace, packed)
    imported = []
    created = now()  # One for all, so that the clock does not decide their order.
    with workspace.transaction() as db:
        known = {run_id for (run_id,) in db.execute("SELECT id FROM runs")}
        for each, match in zip(packed, matches, strict=True):
            run_id = _renew(db, match.fingerprint, match.header) or insert_run(db, each, created=created)
            _record_fingerprint(db, each, run_id)
            imported.append(ImportedRun(run_id, run_id in known, Policy.of(each.run), match.remark))
    return imported


def _matches(workspace: Workspace, packed: Sequence[PackedRun]) -> list[_Match]:
    entries = {entry.fingerprint: entry for entry in list_runs(workspace)}
    # A saved run stands for one run of the file at most, so that twins stay two.
    claimed = {each.fingerprint for each in packed}
    matches = []
    for each in packed:
        best = _Match()
        if each.fingerprint not in entries:
            total = score_total(each.run)
            found = (
                _match(workspace, entry, each.run)
                for entry in entries.values()
                if (entry.cases, set(entry.metrics)) == (len(each.run), set(each.run.metrics))
                and entry.total in (None, total)
                and entry.fingerprint not in claimed
                and not _scored_apart(entry.origin, each.run.origin)
            )
            best = min(filter(None, found), key=lambda one: (not one.header, bool(one.remark)), default=best)
            claimed.add(best.fingerprint)
        matches.append(best)
    return matches


def _scored_apart(one: Origin, other: Origin) -> bool:
    return bool(one.date and other.date) and one != other


def _match(workspace: Workspace, entry: RunEntry, run: Run) -> _Match | None:
    try:
        saved = load_run(workspace, entry.id)
        rows = matching_rows(saved, run)
    except EvalcoreError:  # A damaged run, or one that is being deleted, must not keep a file out.
        return None
    if rows is None:
        return None
    if relabelled := labels_differ(saved, run, rows, workspace):
        return _Match(
            f"It has the cases and scores of {saved.name}, but other labels on "
            f"{counted(relabelled, 'case')}, so it is a run of its own."
        )
    own = Policy.of(saved)
    rules = [
        f"{name} {rule} (saved: {own.rule(name)})"
        for name, metric in run.metrics.items()
        if (rule := Rule.of(metric.info)) != own.rule(name)
    ]
    remarks = [f"The file has {listed(rules)}; the saved run keeps its own."] if rules else []
    if rules or labels_differ(saved, run, rows):
        # The file's notes and warnings can be about its rules and labels, which are not taken.
        remarks += [f"Only the file warns: {text}" for text in run.warnings if text not in saved.warnings]
        reading = replace(saved, incomplete=saved.incomplete or run.incomplete)
    else:
        reading = run
    return _Match(" ".join(remarks), entry.fingerprint, _header(saved, reading))


def _header(run: Run, reading: Run) -> str:
    header = columns.header_of(replace(run, headers=reading.headers, reading=reading.reading))
    header |= columns.remarks_of(reading) | {"total": score_total(run)}
    return json.dumps(header, default=str)


def _renew(db: sqlite3.Connection, fingerprint: str, header: str) -> int | None:
    """The id of the run with this fingerprint, which takes this header."""
    row = db.execute("SELECT id, header FROM runs WHERE fingerprint = ?", (fingerprint,)).fetchone()
    if row is None:
        return None
    new = json.loads(header)
    if not new["headers"]:  # An export must not make the run forget how its own file was read.
        new |= {key: part for key, part in json.loads(row[1]).items() if key in ("headers", "reading")}
    if "date" not in new:
        new |= {key: part for key, part in json.loads(row[1]).items() if key in ("date", "commit")}
    db.execute("UPDATE runs SET header = ? WHERE id = ?", (json.dumps(new), row[0]))
    return int(row[0])


def _record_fingerprint(db: sqlite3.Connection, packed: PackedRun, run_id: int) -> None:
    db.execute("REPLACE INTO fingerprints VALUES (?, ?)", (packed.fingerprint, run_id))


def linked_run_ids(workspace: Workspace, fingerprint_start: str) -> set[int]:
    """A link from another workspace can hold the fingerprint of any file that a run came in as."""
    with workspace.connect() as db:
        query = "SELECT run FROM fingerprints WHERE instr(fingerprint, ?) = 1 AND run IS NOT NULL"
        return {run_id for (run_id,) in db.execute(query, (fingerprint_start,))}


def without_unwanted(workspace: Workspace, runs: Sequence[Run]) -> list[Run]:
    """Of a set that is saved unasked. Once someone has deleted from it or added to it, it gets no more."""
    with workspace.connect() as db:
        ids: dict[str, int | None] = dict(db.execute("SELECT fingerprint, run FROM fingerprints"))
    if not ids:
        return list(runs)
    met = [(each.run, ids[each.fingerprint]) for each in packed_runs(runs) if each.fingerprint in ids]
    own = {run_id for _, run_id in met}
    if met and (None in own or set(ids.values()) - own):
        return [run for run, run_id in met if run_id is not None]
    return list(runs)


def packed_runs(runs: Sequence[Run]) -> list[PackedRun]:
    packed = []
    twins: Counter[str] = Counter()
    for run in runs:
        records = [] if run.texts.empty else [record_json(record) for record in run.records()]
        table = columns.columns_of(run)
        content = _digest(run, table, records)
        twins[content] += 1  # Two prompts in one file may give the same results, and are still two runs.
        packed.append(
            PackedRun(run, sha256(f"{content} {twins[content]}".encode()).hexdigest(), table, records)
        )
    return packed


def _digest(run: Run, table: pd.DataFrame, records: list[str]) -> str:
    digest = sha256(record_json(columns.content_header(run)).encode())
    for name, cells in table.items():
        if pd.api.types.is_numeric_dtype(cells):
            content = cells.astype(float).fillna(-1).to_numpy().tobytes()
        else:
            content = "\0".join(cells.astype("str").fillna("").tolist()).encode()
        digest.update(str(name).encode() + content)
    for record in records:
        digest.update(record.encode())
    # The cache gives an unchanged system the same results every night, and each night has a place in history.
    if run.source == "evalcore" and run.origin.date:
        digest.update(f"{run.name} {run.origin.day} {run.origin.commit}".encode(errors="replace"))
    return digest.hexdigest()


def insert_run(
    db: sqlite3.Connection, packed: PackedRun, replacing: int | None = None, created: str = ""
) -> int:
    """The run that it replaces keeps its id and its name."""
    run, records = packed.run, packed.records
    header = _header(run, run)
    if known := _renew(db, packed.fingerprint, header):
        db.execute("DELETE FROM runs WHERE id = ? AND id != ?", (replacing, known))
        return known
    taken = {name for (name,) in db.execute("SELECT name FROM runs")}
    numbered = (run.name if number == 1 else f"{run.name} ({number})" for number in count(1))
    name = next(name for name in numbered if name not in taken)
    (run_id,) = db.execute(
        "INSERT INTO runs (id, fingerprint, name, cases, header, created) VALUES (?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (id) DO UPDATE SET (fingerprint, header, created)"
        " = (excluded.fingerprint, excluded.header, excluded.created) RETURNING id",
        (replacing, packed.fingerprint, name, len(run), header, created or now()),
    ).fetchone()
    _record_fingerprint(db, packed, run_id)
    for table in ("run_columns", "texts"):
        db.execute(f"DELETE FROM {table} WHERE run = ?", (replacing,))
    parts = {"scores": packed.table, "keys": keys_of_records(map(json.loads, records))}
    db.executemany(
        "INSERT INTO run_columns VALUES (?, ?, ?)",
        [(run_id, part, columns.to_parquet(frame)) for part, frame in parts.items()],
    )
    db.executemany("INSERT INTO texts VALUES (?, ?, ?)", ((run_id, *row) for row in enumerate(records)))
    return int(run_id)


def list_runs(workspace: Workspace) -> list[RunEntry]:
    """Oldest first."""
    with workspace.connect() as db:
        rows = db.execute(
            "SELECT header, id, fingerprint, name, cases, created FROM runs ORDER BY id"
        ).fetchall()
    entries = []
    for header_json, run_id, fingerprint, name, cases, created in rows:
        header = json.loads(header_json)
        metrics = tuple(metric["name"] for metric in header["metrics"])
        entries.append(
            RunEntry(
                run_id,
                fingerprint,
                name,
                cases,
                created,
                metrics,
                header["source"],
                revision=crc32(header_json.encode()),
                incomplete=bool(header.get("incomplete")),
                total=header.get("total"),
                origin=Origin(header.get("date", ""), header.get("commit", "")),
            )
        )
    return entries


def load_run(workspace: Workspace, run_id: int) -> Run:
    with workspace.connect() as db:
        row = db.execute("SELECT name, header FROM runs WHERE id = ?", (run_id,)).fetchone()
    if row is None:
        raise InputError(columns.RUN_IS_GONE)
    name, header = row
    texts = StoredTexts(workspace, run_id, empty=not json.loads(header)["has_texts"])
    return columns.run_from(name, header, columns.read_part(workspace, run_id, "scores"), texts)


def rename_run(workspace: Workspace, run_id: int, name: str) -> None:
    if not (name := name.strip()):
        raise InputError("A run needs a name.")
    with workspace.transaction() as db:
        if db.execute("SELECT 1 FROM runs WHERE name = ? AND id != ?", (name, run_id)).fetchone():
            raise InputError(f"Another run is named {name!r}; choose a different name.")
        if not db.execute("UPDATE runs SET name = ? WHERE id = ?", (name, run_id)).rowcount:
            raise InputError(columns.RUN_IS_GONE)


def delete_run(workspace: Workspace, run_id: int) -> None:
    """Labels and judge answers stay: they belong to a case's content, not to a run."""
    with workspace.transaction() as db:
        db.execute("DELETE FROM runs WHERE id = ?", (run_id,))
