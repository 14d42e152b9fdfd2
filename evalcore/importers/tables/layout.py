"""Giving each column of a table its role: by the user's word, then its header, then what it holds."""

import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from evalcore.errors import InputError
from evalcore.importers.preview import ImportQuestion, Preview
from evalcore.importers.tables.cells import as_text, holds_numbers, holds_verdicts, sample
from evalcore.importers.tables.roles import (
    ALIASES,
    METRIC_KINDS,
    SHARED_KINDS,
    Role,
    by_key,
    header_key,
    parse_role,
    spelled_role,
)
from evalcore.importers.tables.table import Table
from evalcore.importers.tables.twins import are_identical, find_twins, twin_question
from evalcore.importers.values import LONGEST_TAG, MOST_TAG_VALUES, typed_number
from evalcore.run import MetricInfo
from evalcore.wording import listed

_MOST_NUMERIC_TAG_VALUES = 12
_ROWS_STUDIED = 1000
_LONG_ALIASES = {
    "score": "value metric_value",
    "reason": "explanation comment reasoning rationale",
    "recorded": "success passed pass verdict",
}
NOT_A_SCORE = re.compile(
    r"(.*_)?(id|index|unnamed:_\d+|no|number|row|latency|duration|time|timestamp|date|year|cost|tokens?|count"
    r"|length|seconds|ms|seed|temperature|turn|version)(_.*)?"
)
_PREFIXED = re.compile(r"(?P<kind>score|reason|label|error|threshold)[\s_:-]+(?P<name>.+)", re.IGNORECASE)
_SUFFIXED = re.compile(
    r"(?P<name>.+?)[\s_.-]+(?P<kind>score|value|reason|reasoning|explanation|error|threshold)", re.IGNORECASE
)
_AS_KIND = {"reasoning": "reason", "explanation": "reason", "value": "score"}


@dataclass
class Layout:
    """A table with what its format knows about it."""

    table: Table
    source: str = "Table"
    roles: dict[str, Role] = field(default_factory=dict)
    infos: dict[str, MetricInfo] = field(default_factory=dict)  # These have their scale from the format.
    lower_is_better: set[str] = field(default_factory=set)
    repeats_expected: bool = False
    piped_lists: bool = False
    exported: bool = False  # evalcore wrote it, so nothing needs tidying or guessing.
    written_headers: Collection[str] = ()  # Those that evalcore gave it, no two of which are twins.
    swapped: dict[str, str] = field(default_factory=dict)  # Headers of twins, to what the file calls them.

    def headers(self, kind: str) -> list[str]:
        return [header for header, role in self.roles.items() if role.kind == kind]

    def column(self, kind: str, name: str = "") -> "pd.Series[Any] | None":
        found = [header for header, role in self.roles.items() if role == (kind, name)]
        return self.table.frame[found[0]] if found else None

    def unassigned(self) -> list[str]:
        return [header for header in self.table.frame.columns if header not in self.roles]

    def offer(self, header: str | None, role: Role) -> None:
        """Give the role unless the column has one, or another column has this one."""
        if header is not None and (role.kind in SHARED_KINDS or role not in self.roles.values()):
            self.roles.setdefault(header, role)

    def swap(self, ignored: str, kept: str) -> None:
        self.swapped |= {ignored: kept, kept: ignored}
        self.table = replace(
            self.table, frame=self.table.frame.rename(columns={ignored: kept, kept: ignored})
        )
        self.roles[kept] = self.roles.pop(ignored)

    def offer_aliases(self, aliases: dict[str, str]) -> None:
        keys = by_key(self.table.frame.columns)
        for kind, names in aliases.items():
            for name in names.split():
                self.offer(keys.get(name), Role(kind))


def assign_roles(layout: Layout, preview: Preview) -> None:
    suggested = layout.roles
    layout.roles = _chosen_roles(layout.table, preview)
    twins = find_twins(list(layout.table.frame.columns), layout.written_headers)
    open_twins = [group for group in twins if not _settle_twins(group, layout, preview)]
    for header, role in suggested.items():
        layout.offer(header, role)
    for header in layout.unassigned():
        # A column headed `run` or `annotator` is a tag until the user says otherwise.
        if (spelled := spelled_role(header)) and spelled not in (("run", ""), ("annotator", "")):
            layout.offer(header, spelled)
    if not layout.exported:
        layout.offer_aliases(ALIASES)
        if layout.headers("metric"):
            layout.offer_aliases(_LONG_ALIASES)
        if not layout.headers("score"):
            _find_scores(layout, preview)
    _name_metrics(layout)
    left_over = layout.unassigned()
    for header in left_over:
        layout.roles[header] = Role("tag") if layout.exported else _by_content(header, layout.table)
    if layout.headers("score") and not layout.exported:
        _name_unread_scores(left_over, layout.table, preview)
    for group in open_twins:
        if any(layout.roles[header].kind not in ("metadata", "ignore") for header in group):
            preview.questions.insert(0, twin_question(group))
    layout.roles = {header: layout.roles[header] for header in layout.table.frame.columns}
    preview.columns |= {
        layout.swapped.get(header, header): str(role) for header, role in layout.roles.items()
    }


def _settle_twins(group: list[str], layout: Layout, preview: Preview) -> bool:
    """Whether the user's roles, or cells that are all the same, leave no doubt about these twins."""
    first, *later = group
    undecided = [header for header in later if header not in layout.roles]
    if not undecided:
        return True
    if layout.roles.get(first) == Role("ignore") and len(undecided) == 1:
        # The twin that is kept goes under the first one's header, so that it gets the same role.
        layout.swap(first, undecided[0])
        return True
    if not are_identical([first, *undecided], layout.table):
        return False
    # A name such as score.gpt-4.1 may be another metric's, and reading it loses nothing.
    copies = [header for header in undecided if not re.search(r"\.\d+$", header)]
    layout.roles |= dict.fromkeys(copies, Role("ignore"))
    preview.notes += [f"The column {header!r} is a copy of {first!r}, and is left out." for header in copies]
    return True


def _name_unread_scores(headers: list[str], table: Table, preview: Preview) -> None:
    """With a warning if its name or its fractions make it a likely score; other numbers get a note."""
    likely = []
    possible = []
    for header in headers:
        column = table.frame[header].dropna().head(_ROWS_STUDIED)
        if not (holds_numbers(column) or holds_verdicts(column)):
            continue
        key = header_key(header)
        numbers = [
            number for cell in sample(column) if (number := typed_number(cell.rstrip("% "))) is not None
        ]
        percent = any(cell.endswith("%") for cell in sample(column))
        within_unit = all(0 <= number <= 1 for number in numbers)
        fractions = percent or (within_unit and any(number % 1 for number in numbers))
        measured = NOT_A_SCORE.fullmatch(key) and not header.startswith("Unnamed: ")
        if "score" in key or (fractions and not measured):
            likely.append(header)
        elif within_unit or not NOT_A_SCORE.fullmatch(key):
            possible.append(header)
    for remarks, unread in ((preview.warnings, likely), (preview.notes, possible)):
        if unread:
            remarks.append(
                f"Not read as scores: {listed(unread)}. Settle each with --column HEADER=score or =ignore."
            )


def _chosen_roles(table: Table, preview: Preview) -> dict[str, Role]:
    headers = by_key(table.frame.columns)
    roles = dict[str, Role]()
    for given, text in preview.options.columns.items():
        header = given if given in table.frame else headers.get(header_key(given))
        if header is None:
            raise InputError(
                f"it has no column {given!r}. Its columns are: {', '.join(table.frame.columns)}."
            )
        role = parse_role(text)
        named = role.kind != "score" or role.name
        if named and role.kind not in SHARED_KINDS and role in roles.values():
            other = next(earlier for earlier, taken in roles.items() if taken == role)
            problem = f"{other!r} and {header!r} cannot both be the {role} column."
            preview.ask(ImportQuestion("columns", problem, "Give one of them another role with --column."))
        roles[header] = role
    return roles


def _find_scores(layout: Layout, preview: Preview) -> None:
    """Headers such as `Score Accuracy` are clear enough. Other numeric columns are only proposed."""
    frame = layout.table.frame
    for header in layout.unassigned():
        if (found := _PREFIXED.fullmatch(header)) and found["kind"].lower() == "score":
            layout.offer(header, Role("score", found["name"]))
    if layout.headers("score"):
        return
    proposed = [
        header
        for header in layout.unassigned()
        if not NOT_A_SCORE.fullmatch(header_key(header))
        and (holds_numbers(frame[header]) or holds_verdicts(frame[header]))
    ]
    layout.roles |= dict.fromkeys(proposed, Role("score"))
    if proposed:
        flags = " ".join(f"--column {shlex.quote(f'{header}=score')}" for header in proposed[:10])
        problem = f"no column is named score.<metric>. These look like scores: {', '.join(proposed)}."
        preview.ask(ImportQuestion("mapping", problem, f"Confirm those that are, with {flags}."))


def _name_metrics(layout: Layout) -> None:
    """Tie each reason, label and threshold to its metric, however either header is spelled."""
    roles = layout.roles
    long = bool(layout.headers("metric")) and list(roles.values()).count(Role("score")) == 1
    if not long:
        for header in layout.headers("metric"):
            roles[header] = Role("tag")
        for header in layout.headers("score"):
            name = roles[header].name or (spelled_role(header) or Role("")).name or header
            nested = _SUFFIXED.fullmatch(name) if "." in name and not layout.exported else None
            roles[header] = Role(_kind(nested["kind"]), nested["name"]) if nested else Role("score", name)
    metrics = [roles[header].name for header in layout.headers("score")]
    keys = {header_key(name).removesuffix("_score"): name for name in metrics} | by_key(metrics)
    for header, role in list(roles.items()):
        if role.kind not in METRIC_KINDS or role.name in metrics or long:
            continue
        if header_key(role.name) in keys:
            roles[header] = Role(role.kind, keys[header_key(role.name)])
        elif not role.name and len(metrics) == 1 and not role.kind.startswith("label"):
            roles[header] = Role(role.kind, metrics[0])
        elif not role.kind.startswith("label"):
            del roles[header]
    for header in [] if layout.exported else layout.unassigned():
        for pattern in (_PREFIXED, _SUFFIXED):
            if (found := pattern.fullmatch(header)) and header_key(found["name"]) in keys:
                layout.offer(header, Role(_kind(found["kind"]), keys[header_key(found["name"])]))


def _kind(word: str) -> str:
    return _AS_KIND.get(word.lower(), word.lower())


def _by_content(header: str, table: Table) -> Role:
    column = table.frame[header]
    if header.startswith("Unnamed: ") and holds_numbers(column):
        return Role("ignore")  # The index that pandas writes.
    if header_key(header) in ("system", "tags"):
        return Role("tag", header_key(header))
    cells = sample(column)
    if not cells or max(map(len, cells)) > LONGEST_TAG or any(cell[0] in "[{" for cell in cells):
        return Role("metadata")
    numeric = holds_numbers(column)
    most = _MOST_NUMERIC_TAG_VALUES if numeric else MOST_TAG_VALUES
    if len(set(cells)) > most or (numeric and len(set(cells)) == len(cells)):
        return Role("metadata")
    return Role("tag" if as_text(column).nunique() <= most else "metadata")
