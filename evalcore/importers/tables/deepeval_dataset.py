"""What DeepEval's `EvaluationDataset.save_as` writes: cases with no scores."""

from evalcore.importers.tables.layout import Layout
from evalcore.importers.tables.roles import Role, by_key
from evalcore.importers.tables.table import Table


def layout(table: Table) -> Layout | None:
    keys = by_key(table.frame.columns)
    if not keys.keys() >= {"input", "retrieval_context", "source_file"}:
        return None
    roles = {header: Role("metadata") for key, header in keys.items() if "token" in key or key == "comments"}
    if "name" in keys:
        names = table.frame[keys["name"]]
        if names.notna().all() and names.astype("str").is_unique:
            roles[keys["name"]] = Role("id")
    return Layout(table, "DeepEval dataset", roles, piped_lists=True)
