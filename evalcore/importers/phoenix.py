"""Phoenix's experiments: `annotation_<name>_<part>` columns in CSV, an `annotations` list in JSON."""

import re
from dataclasses import replace

import pandas as pd

from evalcore.importers.preview import Preview, RawRun
from evalcore.importers.tables.assemble import read_layout
from evalcore.importers.tables.cells import as_text
from evalcore.importers.tables.layout import Layout
from evalcore.importers.tables.roles import Role, by_key, header_key
from evalcore.importers.tables.table import Table

_PARTS = {"score": "score", "explanation": "reason", "annotator_kind": "annotator", "error": "error"}
_ANNOTATION = re.compile(
    r"annotation[_ ](.+?)[_ ]"
    r"(score|label|explanation|annotator.kind|error|metadata|trace.id|start.time|end.time)",
    re.IGNORECASE,
)


def read_phoenix(table: Table, preview: Preview) -> list[RawRun] | None:
    keys = by_key(table.frame.columns)
    if "example_id" not in keys:
        return None
    if "annotations" in keys:
        return _from_json(table, keys, preview)
    matches = filter(None, map(_ANNOTATION.fullmatch, keys.values()))
    parts = {(found[1], header_key(found[2])): found[0] for found in matches}
    if not parts:
        return None
    frame = table.frame.copy()
    roles = _case_roles(keys)
    for (name, part), header in reversed(parts.items()):
        roles[header] = Role(_PARTS[part], name) if part in _PARTS else Role("ignore")
        if part == "label" and (name, "score") in parts:
            score = parts[name, "score"]
            frame[score] = as_text(frame[score]).fillna(as_text(frame[header]))
        elif part == "label":
            roles[header] = Role("score", name)
    return read_layout(Layout(replace(table, frame=frame), "Phoenix", roles), preview)


def _case_roles(keys: dict[str, str]) -> dict[str, Role]:
    kinds = {"example_id": "id", "reference_output": "expected_output", "error": "metadata"}
    kinds |= dict.fromkeys(("trace_id", "latency_ms", "start_time", "end_time"), "metadata")
    return {keys[key]: Role(kind) for key, kind in kinds.items() if key in keys}


def _from_json(table: Table, keys: dict[str, str], preview: Preview) -> list[RawRun] | None:
    """A row per annotation. A run that failed has none, and stays as an unscored case."""
    lists = [cell if isinstance(cell, list) else [] for cell in table.frame[keys["annotations"]]]
    lists = [[item for item in cell if isinstance(item, dict) and "name" in item] for cell in lists]
    first = next((cell[0] for cell in lists if cell), None)
    if first is None:
        return None
    lists = [
        cell or [{"name": first["name"], "annotator_kind": first.get("annotator_kind")}] for cell in lists
    ]
    frame = table.frame.drop(columns=keys["annotations"])
    frame = frame.loc[frame.index.repeat([len(cell) for cell in lists])]
    items = pd.DataFrame([item for cell in lists for item in cell], index=frame.index, dtype=object)
    items = items.reindex(columns=["name", "label", *_PARTS])
    items["score"] = (
        items["score"].astype(object).where(items["score"].notna(), items.pop("label").to_numpy())
    )
    roles = _case_roles(keys)
    for part, kind in {"name": "metric", **_PARTS}.items():
        frame[f"annotations.{part}"] = items[part].to_numpy()
        roles[f"annotations.{part}"] = Role(kind)
    return read_layout(Layout(replace(table, frame=frame), "Phoenix", roles), preview)
