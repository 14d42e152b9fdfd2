"""Rubric: a G-Eval's editor beside the cases that it gets wrong, and the versions that were tried."""

import streamlit as st

from evalcore.errors import InputError
from evalcore.scoring.rescoring import revisable
from evalcore.scoring.rubrics import RubricEditor
from evalcore.ui import browser, navigation, session
from evalcore.ui.elements import explained
from evalcore.ui.rubric.cases import choose_grades, show_visible_cases
from evalcore.ui.rubric.editing import edit_version, offer_draft, offer_try
from evalcore.ui.rubric.versions import show_versions
from evalcore.ui.rubric_link import CHOSEN
from evalcore.ui.score.judge import choose_judge
from evalcore.ui.score.options import choose_options
from evalcore.ui.score.state import ScoreScreenState
from evalcore.wording import counted


def show() -> None:
    options = ScoreScreenState.read().draft.options
    if session.entry() is None:
        navigation.show_no_run()
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.header("Improve the rubric", anchor=False)
        name = _choose_metric()
    editor = _editor(name)
    in_sight = int(editor.halves.visible.sum())
    st.caption(
        f"You work from {counted(in_sight, 'labelled case')}. Another {len(editor.halves.rows) - in_sight:,}"
        " from other groups are held out: they are never shown here, and only they say whether a version is "
        "better. A revised metric is certified on the held-out half alone."
    )
    left, right = st.columns(2, gap="large")
    with right:
        st.subheader("Where judge and labels disagree", anchor=False)
        rule, cases = choose_grades(editor)
    with left:
        st.subheader("New version", anchor=False)
        form = st.container()
        offers = st.container()
        with st.expander("Judge and limits"):
            endpoint = choose_judge()
            choose_options(options, whole_run=False)
        with form:
            settings = edit_version(editor)
        with offers, explained():
            offer_draft(editor, settings, cases, endpoint, options)
        with offers, explained():
            offer_try(editor, settings, endpoint, options)
        show_versions(editor)
    with right:
        show_visible_cases(editor, rule, cases, settings)


def _choose_metric() -> str:
    run = session.run()
    names = [name for name, metric in run.metrics.items() if metric.info.definition.get("type") == "geval"]
    if not (names := [name for name in names if revisable(run, name)]):
        raise InputError(
            f"{run.name} has no G-Eval with its grades, its steps and the cases' texts. Score the cases with "
            "one on the Score screen first."
        )
    wanted = st.session_state.pop(CHOSEN, None) or st.session_state.get("rubric") or browser.setting("rubric")
    st.session_state["rubric"] = wanted if wanted in names else names[0]
    name = st.selectbox("Metric", names, key="rubric", label_visibility="collapsed", width=260)
    browser.remember("rubric", name)
    return name


def _editor(name: str) -> RubricEditor:
    """Kept until a label changes, so that typing does not read the cases again."""
    kept: RubricEditor | None = st.session_state.get("rubric editor")
    if not (kept and kept.run is session.run() and kept.metric.name == name):
        kept = st.session_state["rubric editor"] = RubricEditor.open(session.workspace(), session.run(), name)
    return kept
