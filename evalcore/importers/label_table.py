"""Labels as a table: a row per labeller's verdict on a case."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalcore.errors import InputError
from evalcore.importers.archive import Archive
from evalcore.importers.preview import ImportOptions, Preview
from evalcore.importers.source import Upload, text_of
from evalcore.importers.tables.cells import as_names
from evalcore.importers.tables.delimited import read_delimited
from evalcore.importers.tables.roles import FORMULA_START, by_key, spelled_role
from evalcore.importers.tables.table import Table
from evalcore.importers.tables.twins import are_identical, find_twins
from evalcore.importers.tables.workbook import read_workbook
from evalcore.importers.values import BLANK_WORDS, VERDICT_WORDS, plain_word
from evalcore.run import OVERALL, TEXT_FIELDS
from evalcore.store.keys import content_keys
from evalcore.store.labellers import name_key
from evalcore.store.labels import Draw, Label, LabelValue
from evalcore.store.run_labels import RunLabels
from evalcore.store.textless import exported_keys
from evalcore.wording import counted, listed

HEADERS = ["id", "metric", "label", "labeller", "draw", "note", "created", *TEXT_FIELDS, "key", "final"]
MOST_CLASHES_TOLD = 5
NOTE_ALONE: LabelValue = "note"
DRAWS: dict[str, Draw] = {"queue": "queue", "random": "random", "picked": "picked"}


def _written_key(key: int) -> str:
    return f"k{key % 2**64:016x}"  # The letter keeps a spreadsheet from rounding it as a number.


def labels_csv(saved: RunLabels) -> bytes:
    """The workspace's labels on this run, with the texts that they are about."""
    run = saved.saved
    table = pd.DataFrame(saved.standing, columns=list(Label._fields))
    rows = saved.keys.first_rows[saved.keys.cases(table["case_key"].tolist())]
    table = table.rename(columns={"scope": "metric", "verdict": "label"})
    table["label"] = table["label"].replace("note", "")
    table["final"] = np.where(table["final"], "yes", "")
    table["id"] = run.ids.iloc[rows].to_numpy()
    table["key"] = [_written_key(key) for key in exported_keys(run)[rows].tolist()]
    table[list(TEXT_FIELDS)] = pd.DataFrame(run.texts.page(rows), columns=list(TEXT_FIELDS))
    cells = table[HEADERS].astype("str").fillna("").replace(f"^({FORMULA_START})", r"'\1", regex=True)
    return cells.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig", errors="replace")


class _Row(NamedTuple):
    label: Label
    case_id: str
    position: int


@dataclass(frozen=True)
class LabelImport:
    labels: list[Label]  # Without those that the workspace has already.
    unchanged: int
    strangers: list[str]  # The ids of rows that match no case of the run.

    @property
    def sentence(self) -> str:
        notes = sum(label.verdict == NOTE_ALONE for label in self.labels)
        text = f"Imported {counted(len(self.labels) - notes, 'label')}"
        text += f", and {counted(notes, 'note')} with no label." if notes else "."
        if self.unchanged:
            text += f" {self.unchanged:,} were there already."
        if self.strangers:
            text += (
                f" Left out {counted(len(self.strangers), 'label')} on cases that this run lacks or that have"
                f" changed, such as {self.strangers[0]!r}."
            )
        return text


def read_labels(upload: Upload, saved: RunLabels, labeller: str, draw: Draw) -> LabelImport:
    """`labeller` and `draw` stand for rows that lack their own. One bad row refuses the whole table."""
    try:
        table = _table(upload)
        given, strangers = _given(table, saved, labeller, draw)
        labels = _one_each(given, table)
    except InputError as error:
        raise InputError(f"{upload.name}: {error}") from error
    if not labels:
        found = "it holds no labels"
        if strangers:
            found = f"none of its cases, such as {strangers[0]!r}, is in {saved.saved.name}"
        raise InputError(f"{upload.name}: {found}. Give each row a case's id, and pass or fail.")
    have = {_whose(label): label for label in saved.standing}
    new = [label for label in labels if _is_news(label, have.get(_whose(label)))]
    return LabelImport(new, len(labels) - len(new), strangers)


def _whose(label: Label) -> tuple[int, str, str]:
    """A case has one final verdict, whoever gives it."""
    return label.case_key, label.scope, "" if label.final else name_key(label.labeller)


def _is_news(label: Label, had: Label | None) -> bool:
    return had is None or label.verdict not in (had.verdict, "note") or label.note not in (had.note, "")


def _one_each(given: list[_Row], table: Table) -> list[Label]:
    """Rows that repeat a person's word on a case become one, with all their notes."""
    grouped = defaultdict(list)
    for row in given:
        grouped[_whose(row.label)].append(row)
    clashes = [rows for rows in grouped.values() if {"pass", "fail"} <= {row.label.verdict for row in rows}]
    if clashes:
        told = [_clash(rows, table) for rows in clashes[:MOST_CLASHES_TOLD]]
        more = [f"{len(clashes) - len(told):,} more cases have both"] * (len(clashes) > len(told))
        raise InputError(
            f"{'; '.join(told + more)}. Keep one verdict per person and case. If two people gave them, say"
            " who in a column named labeller."
        )
    labels = []
    for rows in grouped.values():
        label = min((row.label for row in rows), key=lambda it: (it.verdict == "note", it.verdict == "skip"))
        notes = dict.fromkeys(row.label.note for row in rows if row.label.note)
        labels.append(label._replace(note=" / ".join(notes)))
    return labels


def _clash(rows: list[_Row], table: Table) -> str:
    passed, failed = (next(row for row in rows if row.label.verdict == word) for word in ("pass", "fail"))
    case = repr(passed.case_id)
    if failed.case_id != passed.case_id:
        case = f"the one answer that {case} and {failed.case_id!r} share"
    return (
        f"{passed.label.labeller} gives {case} a pass in {table.place(passed.position)} and a fail in"
        f" {table.place(failed.position)}"
    )


def _table(upload: Upload) -> Table:
    preview = Preview(upload.name, ImportOptions(summary_rows=False))
    if not upload.data.strip():
        raise InputError("it is empty.")
    if not upload.data.startswith(b"PK"):
        return read_delimited(text_of(upload.data, preview), preview)
    table = read_workbook(upload.data, Archive(upload.data), preview)
    if table is None:
        raise InputError("several of its sheets could hold the labels. Save the right one by itself.")
    return table


def _given(table: Table, saved: RunLabels, labeller: str, draw: Draw) -> tuple[list[_Row], list[str]]:
    """Each verdict or note in the table, and the ids of those that match no case."""
    headers = by_key(table.frame.columns)
    roles = {header: spelled_role(header) for header in table.frame.columns}
    scopes = {header: role.name for header, role in roles.items() if role and role.kind == "label"}
    if "id" not in headers or not scopes:
        raise InputError(
            "it needs a column id, and a column label or label.<metric>. Save it as CSV or Excel."
        )
    for twins in find_twins(list(roles), ()):
        if twins[0] in scopes and not are_identical(twins, table):
            raise InputError(f"its columns {listed(list(map(repr, twins)))} differ. Remove or rename one.")

    def column(*names: str) -> list[str]:
        header = next((headers.get(name, name) for name in names if name in headers or name in roles), None)
        if header is None:
            return [""] * len(table.frame)
        return (
            as_names(table.frame[header])
            .fillna("")
            .replace(f"^'({FORMULA_START})", r"\1", regex=True)
            .tolist()
        )

    ids = column("id")
    keys = _keys(saved, ids, column("key"))
    about = (
        column("metric"),
        column("labeller", "labeler", "label_source"),
        column("draw", "label_draw"),
        column("note"),
        column("final") if "key" in headers else [""] * len(ids),  # Others use that header for other things.
    )
    columns = [(scope, column(header)) for header, scope in scopes.items()]
    found = []
    strangers = []
    for position, (metric, who, drawn, note, final) in enumerate(zip(*about, strict=True)):
        try:
            verdicts = [(scope or metric, _verdict(words[position])) for scope, words in columns]
            said = [(name, verdict) for name, verdict in verdicts if verdict]
            for name, verdict in said or [(metric, NOTE_ALONE)] * bool(note):
                scope = saved.saved.metric(name).info.name if name else OVERALL
                settles = plain_word(final) == "yes" and verdict in ("pass", "fail")
                if settles and not note:
                    raise InputError("a final verdict needs its reason. Give it in a column named note.")
                label = Label(0, scope, who or labeller, verdict, _draw(drawn or draw), note, settles)
                if (key := keys[position]) is None:
                    strangers.append(ids[position])
                else:
                    found.append(_Row(label._replace(case_key=key), ids[position], position))
        except InputError as error:
            raise InputError(f"{table.place(position)}: {error}") from error
    return found, strangers


def _keys(saved: RunLabels, ids: list[str], written: list[str]) -> list[int | None]:
    """A row that has a key is matched by it alone: under the same id, the answer may have changed."""
    keys = saved.keys.of_row.tolist()
    by_id = dict(zip(saved.saved.ids.tolist(), keys, strict=True))
    by_written: dict[str, int] = {}
    if any(written):
        # Earlier releases exported content keys, which a sorted file has taken over.
        for known in (content_keys(saved.saved).tolist(), keys, exported_keys(saved.saved).tolist()):
            by_written.update(zip(map(_written_key, known), keys, strict=True))
    return [
        by_written.get(key) if re.fullmatch("k[0-9a-f]{16}", key) else by_id.get(case_id)
        for case_id, key in zip(ids, written, strict=True)
    ]


def _verdict(text: str) -> LabelValue | None:
    word = re.sub(r"^([01])[.,]0+$", r"\1", plain_word(text))
    if word in VERDICT_WORDS:
        return "pass" if VERDICT_WORDS[word] else "fail"
    if word not in BLANK_WORDS:
        raise InputError(f"the label {text!r} is neither pass nor fail. Correct it, or leave it empty.")
    return "skip" if word == "skip" else None


def _draw(text: str) -> Draw:
    if text.lower() not in DRAWS:
        raise InputError(f"the draw {text!r} must be random or picked.")
    return DRAWS[text.lower()]
