"""Choosing the cases: from the workspace, from a file, or typed."""

import pandas as pd
import streamlit as st

from evalcore.errors import InputError
from evalcore.importers import read_cases
from evalcore.importers.source import Upload
from evalcore.run import CASE_FIELDS, TEXT_FIELDS, Run
from evalcore.scoring.runs import run_of
from evalcore.store.runs import save_run
from evalcore.test_case import LLMTestCase
from evalcore.ui import session
from evalcore.ui.elements import explained_later, show_error_at
from evalcore.ui.score.state import ScoreScreenState
from evalcore.wording import counted, shortened

SAVED = "In the workspace"
FILE = "From a file"
TYPED = "Type them"
ROWS_SHOWN = 3


def field_label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def choose_cases(state: ScoreScreenState) -> Run | None:
    st.session_state.setdefault("cases from", SAVED if session.runs() else FILE)
    source = st.segmented_control(
        "Cases from", (SAVED, FILE, TYPED), key="cases from", required=True, label_visibility="collapsed"
    )
    if source == FILE:
        st.file_uploader(
            "A CSV, Excel, JSON or JSONL file with `input` and `actual_output`, and if you have them "
            "`expected_output`, `context` and `retrieval_context`",
            key="cases file",
            on_change=_take_file,
        )
    elif source == TYPED:
        _type_cases()
    else:
        return _choose_saved(state)
    show_error_at("cases")
    return None


def _use(cases: Run) -> None:
    ScoreScreenState.read().save_cases(save_run(session.workspace(), cases))
    st.session_state["cases from"] = SAVED


def _take_file() -> None:
    if file := st.session_state["cases file"]:
        with explained_later("cases"):
            _use(read_cases(Upload(file.name, file.getvalue())))


def _type_cases() -> None:
    columns = [*TEXT_FIELDS, "context"]
    typed = st.data_editor(
        pd.DataFrame("", index=range(ROWS_SHOWN), columns=columns),
        num_rows="dynamic",
        hide_index=True,
        column_config={name: st.column_config.TextColumn(field_label(name)) for name in columns},
    )
    st.caption("Type, or paste from a spreadsheet. The context serves as the retrieved context too.")
    st.button("Use these cases", on_click=_take_typed, args=[typed])


def _take_typed(typed: pd.DataFrame) -> None:
    with explained_later("cases"):
        _use(typed_cases(typed))


def typed_cases(typed: pd.DataFrame) -> Run:
    cases = []
    for cells in typed.to_dict("records"):
        fields = {str(name): text for name, text in cells.items() if isinstance(text, str) and text.strip()}
        if fields:
            context = [fields.pop("context")] if "context" in fields else None
            given = {"input": "", "context": context, "retrieval_context": context} | fields
            cases.append(LLMTestCase.model_validate(given))
    if not cases:
        raise InputError("The table is empty. Type an input and its actual output in a row.")
    return run_of(cases, "Typed cases")


def _choose_saved(state: ScoreScreenState) -> Run | None:
    if state.entry is None or state.cases is None:
        st.info("The workspace has no cases yet. Bring a file, or type some.")
        return None
    entries = {entry.id: entry for entry in reversed(session.runs())}
    st.session_state["cases"] = state.entry.id
    st.selectbox(
        "Cases",
        entries,
        format_func=lambda run_id: f"{entries[run_id].name} ({counted(entries[run_id].cases, 'case')})",
        key="cases",
        on_change=lambda: ScoreScreenState.read().save_cases(st.session_state["cases"]),
        label_visibility="collapsed",
    )
    if state.cases.texts.empty:
        st.warning("This run holds scores but no texts, so there is nothing to show a judge.")
        return None
    _show_first(state.cases)
    return state.cases


def _show_first(cases: Run) -> None:
    rows = [
        {
            field_label(name): shortened(" | ".join(cell) if isinstance(cell, list) else cell, 120)
            for name in CASE_FIELDS
            if (cell := record.get(name))
        }
        for record in cases.texts.page(range(min(ROWS_SHOWN, len(cases))))
    ]
    frame = pd.DataFrame(rows).fillna("")
    # Narrow columns share the width, so that every field that was found is in view.
    st.dataframe(
        frame, hide_index=True, column_config=dict.fromkeys(frame.columns, st.column_config.Column(width=120))
    )
