"""Giving each column of a table its role: by the user's word, then its header, then what it holds."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from evalcore.importers.preview import ImportOptions, ImportQuestion, Preview
from evalcore.importers.tables.cells import as_text
from evalcore.importers.tables.columns import Column, columns_of
from evalcore.importers.tables.guesses import guess_roles, restates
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
from evalcore.importers.tables.vocabulary import BOOKKEEPING, Header
from evalcore.importers.values import LONGEST_TAG, MOST_TAG_VALUES
from evalcore.reading import Reading
from evalcore.run import CASE_FIELDS, MetricInfo
from evalcore.wording import listed, shortened

_MOST_NUMERIC_TAG_VALUES = 12
_EXAMPLES = 3
_LONG_ALIASES = {
    "score": "value metric_value",
    "reason": "explanation comment reasoning rationale",
    "recorded": "success passed pass verdict",
}
_SCORE_OF = re.compile(r"score[\s_:-]+(.+)", re.IGNORECASE)
_NESTED_SCORE = re.compile(r"(.+?)[\s_.-]+(score|value)", re.IGNORECASE)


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
    scores_spelled: bool = False  # It has `score.<metric>` columns, so no other is guessed to be a score.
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
    of_format = layout.roles
    layout.roles = _chosen_roles(layout, preview)
    confirmed = bool(layout.headers("score"))
    twins = find_twins(list(layout.table.frame.columns), layout.written_headers)
    open_twins = [group for group in twins if not _settle_twins(group, layout, preview)]
    layout.offer(layout.table.run_header, Role("run"))
    for header, role in of_format.items():
        layout.offer(header, role)
    settled = set(layout.roles)
    columns = columns_of(layout.table)
    _offer_spelled_roles(layout, preview.options)
    guessing = not (layout.exported or layout.scores_spelled or layout.headers("metric"))
    if guessing and not (confirmed and layout.source == "Table"):
        _guess(layout, columns, settled, confirmed, preview)
    elif layout.headers("metric") and not any(map(layout.headers, ("id", *CASE_FIELDS))):
        _propose_id(layout, preview)
    _name_metrics(layout)
    if not layout.exported:
        _attach_parts(layout, columns)
    left_over = [columns[header] for header in layout.unassigned()]
    read = [columns[header] for header in layout.headers("score")]
    for column in left_over:
        detail = guessing and _is_a_detail(column, read)
        role = Role("tag") if layout.exported else Role("metadata") if detail else _by_content(column)
        layout.roles[column.header.text] = role
    if read and not layout.exported:
        # A saved run's choice to leave a column out was not made about this file.
        recalled = preview.options.remembered.columns if preview.options.remembered_from else {}
        unasked = [name for name in recalled if name in columns and name not in preview.options.columns]
        left_over += [columns[name] for name in unasked if layout.roles[name].kind in SHARED_KINDS]
        _name_unread_scores(left_over, read, preview)
    for group in open_twins:
        if any(layout.roles[header].kind not in ("metadata", "ignore") for header in group):
            preview.ask(twin_question(group, layout.roles[group[0]]))
    layout.roles = {header: layout.roles[header] for header in layout.table.frame.columns}
    for header, role in layout.roles.items():
        written = layout.swapped.get(header, header)
        preview.columns[written] = str(role)
        preview.examples[written] = _examples(columns[header].series)


def _examples(series: "pd.Series[Any]") -> str:
    cells = dict.fromkeys(shortened(cell, 60) for cell in as_text(series.head(20)).dropna())
    return shortened(", ".join(list(cells)[:_EXAMPLES]), 60)


def _chosen_roles(layout: Layout, preview: Preview) -> dict[str, Role]:
    """The user's, and those that are remembered for this table's other columns."""
    frame = layout.table.frame
    headers = by_key(frame.columns)

    def found(given: Mapping[str, str]) -> dict[str, Role]:
        pairs = ((name if name in frame else headers.get(header_key(name)), given[name]) for name in given)
        return {header: parse_role(text) for header, text in pairs if header is not None}

    roles = dict[str, Role]()
    given = found(preview.options.columns)
    remembered = {} if layout.exported else found(preview.options.remembered.columns)
    for header, role in (
        given | {name: remembered[name] for name in remembered if name not in given}
    ).items():
        one_only = role.kind not in SHARED_KINDS and role != Role("score")
        other = (
            next((earlier for earlier, taken in roles.items() if taken == role), None) if one_only else None
        )
        if other is not None and header not in given:
            continue
        if other is not None:
            problem = f"{other!r} and {header!r} cannot both be the {role} column. Give one another role."
            preview.ask(ImportQuestion("columns", problem))
        roles[header] = role
    preview.confirmed_columns = {header: str(role) for header, role in roles.items()}
    return roles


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


def _offer_spelled_roles(layout: Layout, options: ImportOptions) -> None:
    """`Score (1-5)` is named by its whole header, but flags and policies of 0.1.0 call it `(1-5)`."""
    for header in layout.unassigned():
        # A column headed `run` or `annotator` is a tag until the user says otherwise.
        if (spelled := spelled_role(header)) and spelled not in (("run", ""), ("annotator", "")):
            layout.offer(header, spelled)
    if layout.exported:
        return
    layout.offer_aliases(ALIASES)
    if layout.headers("metric"):
        layout.offer_aliases(_LONG_ALIASES)
        if not layout.headers("score"):  # Then it only describes the case.
            layout.roles |= dict.fromkeys(layout.headers("metric"), Role("tag"))
    for header in [] if layout.headers("score") else layout.unassigned():
        if (found := _SCORE_OF.fullmatch(header)) and not Header(header).part:
            named_so = options.common_scale or found[1] in options.named_metrics
            telling = named_so or Header(header).words[1:] or not found[1].startswith(("(", "["))
            layout.offer(header, Role("score", found[1] if telling else header))


def _guess(
    layout: Layout, columns: Mapping[str, Column], settled: set[str], confirmed: bool, preview: Preview
) -> None:
    """Texts and ids are taken as they are guessed. A score or a label is only proposed, as it decides."""
    options = preview.options
    usual = layout.roles
    taken = [usual[header] for header in settled]
    guessed = {
        header: role
        for header, role in guess_roles(columns, usual).items()
        if header not in settled and role not in taken and role.kind != usual.get(header, Role("")).kind
    }
    for header, role in usual.items():
        if header not in settled and header not in guessed and not (role.kind == "label" and options.words):
            guessed |= _corrected(columns[header], role, guessed.values())
    # A column that a flag or a policy calls a metric is one.
    for header in layout.unassigned():
        role = guessed.get(header, Role("score", header))
        role = role if role.kind == "score" else Role("score", header)
        reversed_label = columns[header].standing == "reference" and header in options.lower_is_better
        if role.name in options.named_metrics and not reversed_label and not columns[header].holds_prose:
            layout.offer(header, role)
            guessed.pop(header, None)
    deciding = [header for header, role in guessed.items() if role.kind in ("score", "label")]
    sure = {layout.roles[header].name or header for header in layout.headers("score")}
    enough = confirmed or bool(options.policy_metrics and options.policy_metrics <= sure)
    scored = bool(sure) or any(guessed[header].kind == "score" for header in deciding)
    # Yes and no under `expected` may well be expected answers, and alone are no cause to ask.
    doubted = [header for header in deciding if header not in usual or guessed[header].kind == "score"]
    if doubted and scored and not enough:
        whole = {h: role for h, role in layout.roles.items() if role.kind == "score" and h not in settled}
        preview.ask(_mapping_question(whole | guessed, list(columns)))
    splits = Role("run") in guessed.values()  # Into runs, which is proposed only along with something else.
    harmless = {
        header: role
        for header, role in guessed.items()
        if header not in deciding and not (splits and role.kind in ("id", "run"))
    }
    layout.roles |= harmless
    preview.guessed_columns = {header: str(role) for header, role in harmless.items()}


def _propose_id(layout: Layout, preview: Preview) -> None:
    """With a row per case and metric, something must say which rows belong to one case."""
    if header := next((name for name in layout.unassigned() if Header(name).names_an_id), None):
        preview.ask(
            ImportQuestion("mapping", f"{header!r} seems to name the cases.", Reading({header: "id"}))
        )


def _corrected(column: Column, role: Role, guessed: Collection[Role]) -> dict[str, Role]:
    """Another role for a column whose values belie its header, or whose role went to another."""
    if role in guessed or (role.kind == "score" and role.name and column.holds_prose):
        return {column.header.text: Role("metadata")}
    classes = role.kind == "label" and column.values == "text" and len(set(column.cells)) > 2
    ratings = role.kind == "label" and column.values == "numbers"
    return {column.header.text: Role("tag")} if classes or ratings else {}


def _mapping_question(roles: Mapping[str, Role], order: list[str]) -> ImportQuestion:
    answer = {}
    for header in filter(roles.__contains__, order):
        role = roles[header]
        unnamed = role.kind == "score" and (role.name == header or "=" in role.name)
        answer[header] = role.kind if unnamed else str(role)
    scores, labels = (
        [header for header in answer if roles[header].kind == kind] for kind in ("score", "label")
    )
    problem = "its headers do not say what each column is."
    problem += f" These look like scores: {', '.join(scores)}." if scores else ""
    problem += f" These look like labels: {', '.join(labels)}." if labels else ""
    return ImportQuestion("mapping", problem, Reading(columns=answer))


def _name_metrics(layout: Layout) -> None:
    """Tie each reason, label and threshold that spells a metric's name to that metric."""
    roles = layout.roles
    scores = [roles[header] for header in layout.headers("score")]
    long = bool(layout.headers("metric")) and scores == [Role("score")]
    if not long:
        for header in layout.headers("metric"):
            roles[header] = Role("tag")
        for header in layout.headers("score"):
            name = roles[header].name or (spelled_role(header) or Role("")).name or header
            nested = "." in name and not layout.exported
            if nested and Header(name).part in ("reason", "error", "threshold"):
                del roles[header]
            else:
                found = _NESTED_SCORE.fullmatch(name) if nested else None
                roles[header] = Role("score", found[1] if found else name)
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


def _attach_parts(layout: Layout, columns: Mapping[str, Column]) -> None:
    """`tone_reason` and `tone/v1/justification` belong to the metric that is about the same thing."""
    scores = {header: layout.roles[header].name for header in reversed(layout.headers("score"))}
    metrics = {Header(name).subject: name for name in scores.values()}
    metrics |= {Header(header).subject: name for header, name in scores.items()}
    if len(scores) == 1:
        metrics.setdefault(frozenset(), *scores.values())
    for header in [] if layout.headers("metric") else layout.unassigned():
        column = columns[header]
        kind = column.header.part
        if not kind or not (metric := metrics.get(column.header.subject)):
            continue
        stems = {Header(name).words[0] for name in (*scores, metric) if Header(name).words}
        if (
            kind not in ("reason", "recorded")
            and not column.header.subject
            and column.header.words[0] not in stems
        ):
            continue  # What changes a verdict must name its metric.
        if kind == "direction" and "minimize" in column.cells and column.header.steps[1:]:
            layout.lower_is_better.add(metric)
        elif _holds_part(column, kind):
            layout.offer(header, Role(kind, metric))


def _holds_part(column: Column, kind: str) -> bool:
    if kind == "recorded":  # A label such as `yes` says nothing of which way is better.
        return column.values == "verdicts" and not column.odd_cells and column.header.words[-1] != "label"
    if kind == "annotator":
        return column.header.words[-1] == "kind"
    return kind != "direction" and (kind != "error" or column.values != "numbers")


def _is_a_detail(column: Column, read: list[Column]) -> bool:
    """A time, an id or a metric's own particulars make no tag, though they are short."""
    header = column.header
    unique = len(set(column.cells)) == len(column.cells) > 1
    of_a_metric = (header.part or header.steps[1:]) and any(
        score.header.subject and score.header.subject <= header.subject for score in read
    )
    return bool(
        of_a_metric or header.steps[2:] or (unique and BOOKKEEPING.fullmatch("".join(header.words[-1:])))
    )


def _name_unread_scores(unread: list[Column], read: list[Column], preview: Preview) -> None:
    """All but those that only put a score that was read into words, or repeat it."""
    names = [
        column.header.text
        for column in unread
        if column.could_be_a_score
        and not (column.header.subject and restates(column, read))
        and not any(map(column.repeats, read))
    ]
    if names:
        preview.warnings.append(
            f"Not read as scores: {listed(names)}. "
            "Give each a role in the file's preview on Data, or with --column HEADER=score or =ignore."
        )


def _by_content(column: Column) -> Role:
    header = column.header.text
    if header.startswith("Unnamed: ") and column.is_numeric:
        return Role("ignore")  # The index that pandas writes.
    if header_key(header) in ("system", "tags"):
        return Role("tag", header_key(header))
    cells = column.cells
    if not cells or max(map(len, cells)) > LONGEST_TAG or any(cell[0] in "[{" for cell in cells):
        return Role("metadata")
    most = _MOST_NUMERIC_TAG_VALUES if column.is_numeric else MOST_TAG_VALUES
    if len(set(cells)) > most or (column.is_numeric and len(set(cells)) == len(cells)):
        return Role("metadata")
    return Role("tag" if as_text(column.series).nunique() <= most else "metadata")
