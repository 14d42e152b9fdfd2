"""The way from a G-Eval's disagreements with the labels to its editor."""

import streamlit as st

from evalcore.ui import navigation, session
from evalcore.ui.elements import plain

CHOSEN = "rubric metric"


def show_rubric_link(metric: str) -> None:
    """Nothing unless the owner is there, and the open run can grade its cases by this metric again."""
    if not session.is_owner() or session.presenting():
        return
    run = session.run()
    if metric not in run.metrics or run.metrics[metric].info.definition.get("type") != "geval":
        return
    from evalcore.scoring.rescoring import revisable  # Here, so that a run with no G-Eval loads no metric.

    if revisable(run, metric) and st.button(
        f"Improve the rubric of {plain(metric)}",
        key=f"improve {metric}",
        icon=f":material/{navigation.ICONS['rubric']}:",
        help="Edit its steps beside the cases that it gets wrong. Only a draft or a try calls the judge.",
    ):
        st.session_state[CHOSEN] = metric
        navigation.go_to("rubric")
