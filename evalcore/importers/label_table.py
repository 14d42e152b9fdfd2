"""Labels as a table: a row per labeller's verdict on a case."""

import re
from dataclasses import dataclass
from typing import Any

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
from evalcore.run import OVERALL, TEXT_FIELDS, Run
from evalcore.store.keys import content_keys, first_rows
from evalcore.store.labels import Draw, Label, LabelValue
from evalcore.wording import counted, listed

HEADERS = ["id", "metric", "label", "labeller", "draw", "note", "created", *TEXT_FIELDS, "key"]
DRAWS: dict[str, Draw] = {"queue": "queue", "random": "random", "picked": "picked"}


def _written_key(key: int) -> str:
    return f"k{key % 2**64:016x}"  # The letter keeps a spreadsheet from rounding it as a number.


def labels_csv(run: Run, latest: pd.DataFrame) -> bytes:
    """The workspace's labels on this run, with the texts that they are about."""
    rows = first_rows(run, latest["case_key"])
    table = latest.rename(columns={"scope": "metric", "verdict": "label"})
    table["id"] = run.ids.iloc[rows].to_numpy()
    table["key"] = [_written_key(key) for key in latest["case_key"].tolist()]
    table[list(TEXT_FIELDS)] = pd.DataFrame(run.texts.page(rows), columns=list(TEXT_FIELDS))
    cells = table[HEADERS].astype("str").fillna("").replace(f"^({FORMULA_START})", r"'\1", regex=True)
    return cells.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig", errors="replace")


@dataclass(frozen=True)
class LabelImport:
    labels: list[Label]  # Without those that the workspace has already.
    unchanged: int
    strangers: list[str]  # The ids of rows that match no case of the run.

    @property
    def sentence(self) -> str:
        text = f"Imported {counted(len(self.labels), 'label')}."
        if self.unchanged:
            text += f" {self.unchanged:,} were there already."
        if self.strangers:
            text += (
                f" Left out {counted(len(self.strangers), 'label')} on cases that this run lacks or that have"
                f" changed, such as {self.strangers[0]!r}."
            )
        return text


def read_labels(upload: Upload, run: Run, latest: pd.DataFrame, labeller: str, draw: Draw) -> LabelImport:
    """`labeller` and `draw` stand for rows that lack their own. One bad row refuses the whole table."""
    try:
        given = _given(_table(upload), run, labeller, draw)
    except InputError as error:
        raise InputError(f"{upload.name}: {error}") from error
    labels = [label for label in given if isinstance(label, Label)]
    if not labels:
        found = (
            f"none of its cases, such as {given[0]!r}, is in {run.name}" if given else "it holds no labels"
        )
        raise InputError(f"{upload.name}: {found}. Give each row a case's id, and pass or fail.")
    have = set(
        latest[["case_key", "scope", "labeller", "verdict", "note"]].itertuples(index=False, name=None)
    )
    new = [it for it in labels if (it.case_key, it.scope, it.labeller, it.verdict, it.note) not in have]
    return LabelImport(new, len(labels) - len(new), [name for name in given if isinstance(name, str)])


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


def _given(table: Table, run: Run, labeller: str, draw: Draw) -> list[Label | str]:
    """A Label for each verdict in the table, or the row's id if it matches no case."""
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
    found = list[Label | str]()
    keys = _keys(run, ids, column("key"))
    about = (
        column("metric"),
        column("labeller", "labeler", "label_source"),
        column("draw", "label_draw"),
        column("note"),
    )
    for header, scope in scopes.items():
        for position, (word, metric, who, drawn, note) in enumerate(zip(column(header), *about, strict=True)):
            try:
                if verdict := _verdict(word):
                    name = scope or metric
                    fields: tuple[Any, ...] = (
                        run.metric(name).info.name if name else OVERALL,
                        who or labeller,
                        verdict,
                        _draw(drawn or draw),
                        note,
                    )
                    key = keys[position]
                    found.append(ids[position] if key is None else Label(key, *fields))
            except InputError as error:
                raise InputError(f"{table.place(position)}: {error}") from error
    return found


def _keys(run: Run, ids: list[str], written: list[str]) -> list[int | None]:
    """A row that has a key is matched by it alone: under the same id, the answer may have changed."""
    keys = content_keys(run)
    rows = pd.Index(run.ids).get_indexer(pd.Index(ids))
    stated = np.array([bool(re.fullmatch("k[0-9a-f]{16}", text)) for text in written], dtype=bool)
    wanted = keys[rows]
    parsed = [int(text[1:], 16) for text, is_key in zip(written, stated, strict=True) if is_key]
    wanted[stated] = np.array(parsed, dtype=np.uint64).astype(np.int64)
    known = np.where(stated, np.isin(wanted, keys), rows >= 0)
    return [key if here else None for key, here in zip(wanted.tolist(), known, strict=True)]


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
