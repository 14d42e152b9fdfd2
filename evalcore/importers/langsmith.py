"""LangSmith's experiment frames: `feedback.<name>` columns beside `inputs.*` and `outputs.*`."""

from evalcore.importers.preview import Preview, RawRun
from evalcore.importers.tables.assemble import read_layout
from evalcore.importers.tables.layout import Layout
from evalcore.importers.tables.roles import ALIASES, Role, by_key, header_key
from evalcore.importers.tables.table import Table

_FIELDS = {
    "input": ("inputs.", "input."),
    "actual_output": ("outputs.", "output."),
    "expected_output": ("reference.", "reference_outputs."),
}


def read_langsmith(table: Table, preview: Preview) -> list[RawRun] | None:
    headers = list(table.frame.columns)
    scores = {h: Role("score", h.partition(".")[2]) for h in headers if h.lower().startswith("feedback.")}
    if not scores:
        return None
    found = Layout(table, "LangSmith", scores, repeats_expected=True)
    keys = by_key(headers)
    if "example_id" in keys:  # `id` is one execution's, and pairs with nothing in another experiment.
        found.offer(keys["example_id"], Role("id"))
        found.offer(keys.get("id"), Role("ignore"))
    found.offer(keys.get("error"), Role("metadata"))
    for kind, prefixes in _FIELDS.items():
        parts = [header for header in headers if header.lower().startswith(prefixes)]
        usual = (kind, "answer", "output", *ALIASES[kind].split())
        for header in sorted(parts, key=lambda header: header_key(header.partition(".")[2]) not in usual):
            found.offer(header, Role(kind))
            found.offer(header, Role("metadata"))
    return read_layout(found, preview)
