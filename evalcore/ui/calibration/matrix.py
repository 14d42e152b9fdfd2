"""The confusion matrix, whose cells open their cases."""

import pandas as pd
import streamlit as st

from evalcore.analysis.calibration.mistakes import Confusion, agreement_words, confusion_by_tag
from evalcore.ui import session
from evalcore.ui.case_table import show_cases

OPEN_CELL = "open cell"
CELLS = {
    "good_passed": ("good, passed", ":material/check:", "Good answers that pass"),
    "good_blocked": ("good, blocked", ":material/warning:", "False blocks: good answers that fail"),
    "bad_passed": ("bad, passed", ":material/warning:", "False passes: bad answers that pass"),
    "bad_blocked": ("bad, blocked", ":material/check:", "Bad answers that fail"),
    "unscored": ("labelled, but unscored", ":material/help:", "Labelled cases that have no verdict"),
}


def _toggle(cell: str) -> None:
    st.session_state[OPEN_CELL] = None if st.session_state.get(OPEN_CELL) == cell else cell


def _cell_button(cells: Confusion, cell: str) -> None:
    words, icon, _ = CELLS[cell]
    st.button(
        f"**{len(getattr(cells, cell)):,}** {words}",
        key=f"cell-{cell}",
        icon=icon,
        type="primary" if st.session_state.get(OPEN_CELL) == cell else "secondary",
        width="stretch",
        on_click=_toggle,
        args=[cell],
    )


def show_matrix(cells: Confusion) -> None:
    for pair in (("good_passed", "good_blocked"), ("bad_passed", "bad_blocked")):
        for column, cell in zip(st.columns(2, gap="small"), pair, strict=True):
            with column:
                _cell_button(cells, cell)
    if len(cells.unscored):
        _cell_button(cells, "unscored")
    if cells.kappa is not None:
        st.write(f"Verdicts and labels agree {agreement_words(cells.kappa)}.")


def show_cell_cases(cells: Confusion) -> None:
    if cell := st.session_state.get(OPEN_CELL):
        st.markdown(f"**{CELLS[cell][2]}**")
        show_cases(getattr(cells, cell), f"cell {cell}")


def show_errors_by_tag(cells: Confusion) -> None:
    run = session.run()
    if run.tags.empty:
        return
    with st.expander(
        "Errors by tag: does one threshold suit them all?", key="errors by tag", on_change="rerun"
    ) as box:
        if box.open:
            tag = st.selectbox("Tag", list(run.tags.columns), key="error tag", width=280)
            rows = [
                (value, part.false_pass.text(), part.false_block.text())
                for value, part in confusion_by_tag(run, cells, tag).items()
            ]
            st.dataframe(
                pd.DataFrame(rows, columns=["Value", "False passes", "False blocks"]), hide_index=True
            )
