"""The role that each column seems to have, from its header and its values together."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd

from evalcore import limits
from evalcore.importers.grades import grade_rank
from evalcore.importers.tables import vocabulary
from evalcore.importers.tables.cells import as_names
from evalcore.importers.tables.columns import HIGHEST_GRADE, Column
from evalcore.importers.tables.roles import Role
from evalcore.importers.tables.vocabulary import Header
from evalcore.importers.values import plain_word
from evalcore.run import CASE_FIELDS, Bools

_MOST_TRIED = 4


def guess_roles(columns: Mapping[str, Column], usual: Mapping[str, Role]) -> dict[str, Role]:
    """The scores, labels, texts and id. `usual` has the roles that the headers alone would give."""
    judged = {name: column for name, column in columns.items() if _may_judge(name, columns, usual)}
    references = [column for column in judged.values() if column.standing == "reference"]
    scores = _scores(list(judged.values()), references)
    names = [column.header.metric_name for column in scores]
    roles = {
        column.header.text: Role("score", name if names.count(name) == 1 else column.header.text)
        for column, name in zip(scores, names, strict=True)
    }
    labels = [column for column in references if column.values != "numbers" and column not in scores]
    roles |= _labels(labels, roles)
    rest = {name: column for name, column in columns.items() if name not in roles}
    return roles | _texts(rest, usual, scored=bool(scores)) | _id(rest, usual)


def _may_judge(name: str, columns: Mapping[str, Column], usual: Mapping[str, Role]) -> bool:
    """An answer or an expected answer can be yes, no or a number, and is then no verdict."""
    header = columns[name].header
    kind, doubt = (usual[name].kind, 0) if name in usual else header.case_text or ("", 0)
    if doubt and kind != "expected_output":
        return True  # Only its place, as under `outputs`, suggested a text.
    if name not in usual and not header.has(vocabulary.PREDICTION) and columns[name].is_a_measure:
        return True  # As `answer_correct` and `grounded_in_context` are.
    if kind not in ("actual_output", "expected_output"):
        return kind in ("", "score", "label")
    column = columns[name]
    if column.values in ("numbers", "text", "empty") or any(
        word.startswith("answer") for word in column.header.words
    ):
        return False
    answers = [other for other in columns.values() if (other.header.case_text or ("",))[0] == "actual_output"]
    if kind == "expected_output":
        return all(other.values == "text" or other.header.has(vocabulary.QUALITY) for other in answers)
    return column.header.has(vocabulary.QUALITY) and any(
        other.standing == "reference" for other in columns.values()
    )


def _scores(columns: list[Column], references: list[Column]) -> list[Column]:
    columns = _without_data_keys([column for column in columns if column.could_be_a_score])
    named = [column for column in columns if column.standing == "named"]
    # What lies far deeper than the other scores is a record of the application's own workings.
    deepest = min((len(column.header.telling_steps) for column in named), default=len(columns)) + 1
    columns = [column for column in columns if len(column.header.telling_steps) <= max(2, deepest)]
    named = [column for column in columns if column.standing == "named"]
    named = [column for column in named if not _may_only_describe(column)] or named
    plausible = [column for column in columns if column.standing == "plausible"]
    if len(named) + len(plausible) > limits.MAX_METRICS:  # Too many to weigh each against the others.
        return named if len(named) <= limits.MAX_METRICS else []
    kin = [column for column in plausible if _is_like(column, named, plausible)]
    scores = [column for column in columns if column in named or column in kin]
    if not scores:
        # With no judge in the file, people's grades are all that there is to set a threshold on.
        scores = [column for column in references if column.values == "numbers"]
    by_depth = sorted(scores, key=lambda column: len(column.header.steps))
    return [
        column
        for column in scores
        if not restates(column, scores)
        and not _copies(column, by_depth[: by_depth.index(column)])
        and not _compares_with_label(column, scores, references)
    ]


def _without_data_keys(columns: list[Column]) -> list[Column]:
    """An object whose keys differ from case to case holds data, and no metrics."""
    filled: dict[tuple[str, ...], list[Bools]] = defaultdict(list)
    for column in columns:
        filled[tuple(column.header.steps[:-1])].append(column.series.notna().to_numpy())
    data = {
        parent
        for parent, masks in filled.items()
        if parent and max(map(np.count_nonzero, masks)) < np.count_nonzero(np.any(masks, axis=0)) / 2
    }
    return [column for column in columns if tuple(column.header.steps[:-1]) not in data]


def _may_only_describe(column: Column) -> bool:
    """That the call went through, or how much the case or one of its findings matters."""
    ran = column.header.is_operational and set(column.verdicts) <= {1, None}
    return ran or (column.header.own_words == ["severity"] and column.values == "grades")


def _is_like(column: Column, named: list[Column], plausible: list[Column]) -> bool:
    """Whether a column with a header that says nothing belongs with the columns that are surely scores."""
    fractions = any(number % 1 for number in column.numbers) and max(map(abs, column.numbers)) <= 1
    if not named or fractions or column.values == "grades":
        return True
    if column.values == "numbers":
        rubric = [
            other for other in plausible if other.numbers and 1 <= min(other.numbers) < max(other.numbers)
        ]
        near = [other for other in named if column.header.steps[1:] or not other.header.steps[1:]]
        beside_one = any(1 < max(other.numbers, default=0) <= HIGHEST_GRADE for other in near)
        return beside_one or (column in rubric and len(rubric) > 2)
    return any(_places(column.header) & _places(other.header) for other in named)


def _places(header: Header) -> set[tuple[str, ...]]:
    """What a family of columns has in common: the key above them, or their last word."""
    if header.steps[1:]:
        return {("above", *header.steps[:-1]), ("below", header.steps[-1])}
    return {("last", header.words[-1])} if header.words[1:] else set()


def restates(column: Column, scores: list[Column]) -> bool:
    """Whether it is the verdict or the word that goes with another column's number."""
    if column.values == "numbers" or column.header.part != "recorded":
        return False
    return any(
        other.header.subject == column.header.subject and other.header.part != "recorded" for other in scores
    )


def _copies(column: Column, others: list[Column]) -> bool:
    """Tools keep a score under its old name too, or once more in a list of all results."""
    return bool(column.header.steps[1:]) and any(column.repeats(other) for other in others)


def _compares_with_label(column: Column, scores: list[Column], references: list[Column]) -> bool:
    """In a file that tests a judge, `correct` says whether the judge agreed with the label."""
    if column.values != "verdicts" or not column.header.has(vocabulary.AGREEMENT):
        return False
    return any(
        all(
            agreed == (mine == theirs)
            for agreed, mine, theirs in zip(column.verdicts, _sides(judge), _sides(label), strict=False)
            if mine is not None and theirs is not None
        )
        for label in references
        for judge in scores
        if judge is not column and judge.values != "numbers" and not column.header.has(vocabulary.JUDGE)
    )


def _sides(column: Column) -> list[float | None]:
    cells = as_names(column.series.head(len(column.cells))).fillna("")
    return [grade_rank(plain_word(cell).removesuffix(".0")) for cell in cells]


def _labels(columns: list[Column], scores: Mapping[str, Role]) -> dict[str, Role]:
    """A lone label is about the whole answer. Of several, each goes to the metric that it is named after."""

    def about(header: Header) -> frozenset[str]:
        whose = (vocabulary.PERSON, vocabulary.REFERENCE)
        return frozenset(word for word in header.subject if not any(each.fullmatch(word) for each in whose))

    metrics = {about(Header(header)): role.name for header, role in scores.items() if about(Header(header))}
    roles: dict[str, Role] = {}
    for column in sorted(columns, key=lambda column: not column.header.has(vocabulary.PERSON)):
        role = Role("label", metrics.get(about(column.header), "") if len(columns) > 1 else "")
        if role not in roles.values():
            roles[column.header.text] = role
    return roles


def _texts(columns: Mapping[str, Column], usual: Mapping[str, Role], scored: bool) -> dict[str, Role]:
    roles = {}
    for kind in CASE_FIELDS:
        taken = next((name for name in columns if usual.get(name) == Role(kind)), None)
        # Results wrap a text in an object, whereas a case to score may have JSON for its answer.
        if taken and not scored:
            continue
        candidates = [
            (column.values != "text", found[1], name)
            for name, column in columns.items()
            if (found := column.header.case_text)
            and found[0] == kind
            and name not in usual
            and (name.startswith(f"{taken}.") if taken else column.values != "empty")
            and not any(other.startswith(f"{name}.") for other in columns)
            and (column.values == "text" or (found[1] == 0 and not column.is_a_measure))
        ]
        if candidates:
            roles[min(candidates, key=lambda candidate: candidate[:2])[2]] = Role(kind)
    return roles


def _id(columns: Mapping[str, Column], usual: Mapping[str, Role]) -> dict[str, Role]:
    """An id that repeats comes with the column that tells its runs apart."""
    if Role("id") in usual.values() or Role("metric") in usual.values():
        return {}
    free = {name: column for name, column in columns.items() if name not in usual}
    ids = [name for name, column in free.items() if column.header.names_an_id]
    of_runs = [name for name in usual if usual[name] == Role("run")]
    systems = [
        [name] for name in free if name not in ids and free[name].header.has(vocabulary.TELLS_APART["run"])
    ]
    for others in [of_runs, *([] if of_runs else systems[:_MOST_TRIED])]:
        for name in ids[:_MOST_TRIED]:
            keys = pd.DataFrame({header: as_names(columns[header].series) for header in (name, *others)})
            counts = [keys[other].value_counts() for other in others if other not in usual]
            even = all(each.nunique() == 1 and each.iloc[0] == keys[name].nunique() for each in counts)
            if even and not keys[name].hasnans and not keys.duplicated().any():
                return {name: Role("id")} | dict.fromkeys(others, Role("run"))
    return {}
