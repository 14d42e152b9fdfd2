"""Inputs for a metric's own settings. They give part of a suite's table, with None for what is unset."""

from collections.abc import Mapping
from typing import Any, get_args

import pandas as pd
import streamlit as st
from pydantic import PositiveInt

from evalcore.metrics.scorer import Scorer
from evalcore.run import CASE_FIELDS, TEXT_FIELDS, Run
from evalcore.scoring.cases import fields_in
from evalcore.ui.score.cases import field_label

STEPS, CRITERIA = "Steps, one a line", "Criteria, which the judge turns into steps"
EXAMPLE_STEPS = """Check that the actual output states the same facts as the expected output.
Wrong or missing facts lower the score; different wording does not."""


def ask_settings(scorer: type[Scorer], table: Mapping[str, Any], cases: Run | None) -> dict[str, Any]:
    if scorer.type == "geval":
        return _g_eval(table, cases)
    settings: dict[str, Any] = {}
    for name, field in scorer.model_fields.items():
        label, value = field_label(name), table.get(name, "" if field.is_required() else field.default)
        if isinstance(value, bool):
            settings[name] = st.checkbox(label, value, help=field.description)
        elif PositiveInt in get_args(field.annotation):
            settings[name] = st.number_input(label, 1, value=value, help=field.description)
        else:
            box = st.text_area if name == "expected_schema" else st.text_input
            settings[name] = box(label, value or "", help=field.description) or None
    return settings


def _g_eval(table: Mapping[str, Any], cases: Run | None) -> dict[str, Any]:
    shown = table.get("evaluation_params") or [
        name for name in TEXT_FIELDS if not cases or name in fields_in(cases)
    ]
    options = dict.fromkeys([*CASE_FIELDS, "metadata", "tags", *shown])
    fields = st.multiselect("The judge sees", options, shown, format_func=field_label)
    by_criteria = "criteria" in table and "evaluation_steps" not in table
    basis = st.radio("Grade by", (STEPS, CRITERIA), int(by_criteria), horizontal=True)
    steps = criteria = None
    if basis == STEPS:
        written = "\n".join(" ".join(step.splitlines()) for step in table.get("evaluation_steps", []))
        text = st.text_area("Steps", written, placeholder=EXAMPLE_STEPS, label_visibility="collapsed")
        unchanged = text == written  # A step from a suite may span lines; rewriting it would miss the cache.
        steps = (
            table.get("evaluation_steps")
            if unchanged
            else [line for line in text.splitlines() if line.strip()]
        )
    else:
        criteria = st.text_area("Criteria", table.get("criteria", ""), label_visibility="collapsed").strip()
    with st.expander("Rubric", expanded="rubric" in table):
        rubric = _rubric(table.get("rubric", []))
    ask_strict = st.checkbox(
        "Ask the strict question too",
        table.get("ask_strict", True),
        help="One more call a case. It makes the strict toggle exact rather than an estimate.",
    )
    return {
        "evaluation_params": fields,
        "evaluation_steps": steps or None,
        "criteria": criteria or None,
        "rubric": rubric or None,
        "ask_strict": ask_strict,
    }


def _rubric(bands: list[dict[str, Any]]) -> list[dict[str, Any]]:
    rows = [(*band["score_range"], band["expected_outcome"]) for band in bands]
    grade = st.column_config.NumberColumn(min_value=0, max_value=10, step=1, required=True, width="small")
    edited = st.data_editor(
        pd.DataFrame(rows, columns=["From", "To", "Meaning"]).astype(
            {"From": "Int64", "To": "Int64", "Meaning": "str"}
        ),
        num_rows="dynamic",
        hide_index=True,
        column_config={
            "From": grade,
            "To": grade,
            "Meaning": st.column_config.TextColumn(required=True, width="large"),
        },
    )
    return [
        {"score_range": [int(low), int(high)], "expected_outcome": meaning}
        for low, high, meaning in edited.dropna().itertuples(index=False)
    ]
