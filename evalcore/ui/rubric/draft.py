"""The version that is being written. The workspace holds it, so it outlives the tab and the server."""

from typing import Any

import streamlit as st

from evalcore.errors import InputError
from evalcore.metrics.g_eval import MAX_EXAMPLES
from evalcore.scoring.rubrics import RubricEditor
from evalcore.store.rubrics import Settings, load_rubric_draft, save_rubric_draft
from evalcore.ui import session


def read_draft(editor: RubricEditor) -> Settings:
    return load_rubric_draft(editor.workspace, session.run_id(), editor.metric.name) or editor.base


def save_draft(editor: RubricEditor, settings: Settings) -> None:
    session.require_owner()
    save_rubric_draft(editor.workspace, session.run_id(), editor.metric.name, settings)


def without_unset(settings: dict[str, Any]) -> Settings:
    return {name: value for name, value in settings.items() if value not in (None, [])}


def start_from(editor: RubricEditor, settings: Settings) -> None:
    """Put these settings in the editor's inputs."""
    save_draft(editor, settings)
    st.session_state["rubric starts"] = st.session_state.get("rubric starts", 0) + 1


def inputs_start(editor: RubricEditor) -> tuple[str, Settings]:
    """The inputs' key, and what they started from. Streamlit keeps edits as changes to that."""
    key = f"rubric {session.run_id()} {editor.metric.name} {st.session_state.get('rubric starts', 0)}"
    if f"{key} fields" not in st.session_state:
        st.session_state["rubric start"] = read_draft(editor)
    return key, st.session_state["rubric start"]


def add_example(editor: RubricEditor, example: dict[str, Any]) -> None:
    draft = read_draft(editor)
    if example in (examples := draft.get("examples", [])):
        return
    if len(examples) >= MAX_EXAMPLES:
        raise InputError(f"A G-Eval takes up to {MAX_EXAMPLES} examples. Remove one first.")
    save_draft(editor, draft | {"examples": [*examples, example]})


def remove_example(editor: RubricEditor, example: dict[str, Any]) -> None:
    draft = read_draft(editor)
    others = [each for each in draft.get("examples", []) if each != example]
    save_draft(editor, without_unset(draft | {"examples": others}))
