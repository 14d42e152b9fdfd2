"""Between a run's records and the test cases that metrics read."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from evalcore.run import CASE_FIELDS, TAG_LIST, TAG_SEPARATOR, FrameTexts, Run
from evalcore.test_case import LLMTestCase

RECORD_FIELDS = (*CASE_FIELDS, "metadata")


def cases_of(run: Run) -> Iterator[LLMTestCase]:
    tags = run.tags[TAG_LIST].tolist() if TAG_LIST in run.tags else [None] * len(run)
    blank = LLMTestCase(input="")
    for record, cell in zip(run.records(), tags, strict=True):
        fields = {name: record.get(name) for name in RECORD_FIELDS}
        yield blank.model_copy(
            update=fields | {"tags": cell.split(TAG_SEPARATOR) if isinstance(cell, str) else None}
        )


def run_of(cases: Sequence[LLMTestCase], name: str) -> Run:
    """Names serve as ids only if every case has its own."""
    names = [case.name for case in cases]
    named = all(names) and len(set(names)) == len(names)
    texts: dict[str, Any] = {field: [getattr(case, field) for case in cases] for field in RECORD_FIELDS}
    tags = [TAG_SEPARATOR.join(case.tags) if case.tags else None for case in cases]
    return Run(
        name=name,
        ids=pd.Series(names if named else [str(row) for row in range(1, len(cases) + 1)], dtype="str"),
        texts=FrameTexts(pd.DataFrame(texts, dtype=object)),
        tags=pd.DataFrame({TAG_LIST: tags} if any(tags) else {}, dtype="str").astype("category"),
        real_ids=named,
    )


def fields_in(run: Run) -> set[str]:
    """The fields that its first cases have."""
    return {name for record in run.texts.page(range(min(len(run), 20))) for name in record}
