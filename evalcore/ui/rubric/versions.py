"""The versions that were tried, each with its result, and taking one up."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from evalcore.analysis.rubric_result import FALSE_GAINS
from evalcore.scale import show_number
from evalcore.scoring.rubrics import RubricEditor, result_of
from evalcore.store.rubrics import StoredVersion
from evalcore.ui import navigation, session
from evalcore.ui.elements import plain
from evalcore.ui.rubric.draft import start_from
from evalcore.ui.score.state import ScoreScreenState
from evalcore.wording import counted, percent

ICONS = {"better": ":material/trending_up:", "worse": ":material/trending_down:"}


def show_versions(editor: RubricEditor) -> None:
    if not (versions := editor.versions()):
        return
    tries = editor.tries()
    st.subheader(f"{tries:,} {'try' if tries == 1 else 'tries'} so far", anchor=False)
    st.caption(
        "Each try has to show more than the one before, so that the chance of ever calling a version better"
        f" by luck stays under {percent(FALSE_GAINS)}."
    )
    for version in reversed(versions):
        result = result_of(version)
        gain = f" &ensp; AUROC {plain(result.gain)}" if result.gain else ""
        with st.expander(
            f"**Try {version.number}: {result.finding}**{gain}",
            expanded=version is versions[-1],
            icon=ICONS.get(result.finding, ":material/trending_flat:"),
        ):
            finding, *figures = result.sentences
            st.markdown(" ".join([f"**{finding}**", *map(plain, figures)]))
            st.caption(plain(_circumstances(editor, version, versions)))
            steps = version.settings.get("evaluation_steps") or [version.settings["criteria"]]
            st.markdown("\n".join(f"{number}. {plain(step)}" for number, step in enumerate(steps, 1)))
            with st.container(horizontal=True):
                if st.button(
                    "Take it up",
                    key=f"take up {version.number}",
                    type="primary" if result.finding == "better" else "secondary",
                    icon=":material/arrow_forward:",
                    help="Put it in the suite on Score, which says what scoring the whole run costs.",
                ):
                    _take_up(editor, version)
                st.button(
                    "Edit from here",
                    key=f"edit from {version.number}",
                    icon=":material/edit:",
                    on_click=start_from,
                    args=[editor, version.settings],
                )


def _circumstances(editor: RubricEditor, version: StoredVersion, versions: Sequence[StoredVersion]) -> str:
    earlier = (f"try {each.number}" for each in versions if each.settings == version.base)
    base = (
        "the rubric that this run has"
        if version.base == editor.base
        else next(earlier, "another run's rubric")
    )
    examples = counted(len(version.settings.get("examples", [])), "example")
    text = f"Graded by {version.judge} with {examples}, and held against {base}."
    result = result_of(version)
    if result.base and result.new and result.base.threshold is not None and result.new.threshold is not None:
        text += (
            f" The cases in sight set the thresholds: {show_number(result.base.threshold)} before, and "
            f"{show_number(result.new.threshold)} for this version."
        )
    return text


def _take_up(editor: RubricEditor, version: StoredVersion) -> None:
    state = ScoreScreenState(replace(ScoreScreenState.read().draft, cases_id=session.run_id()))
    metrics = {metric.name: metric for metric in state.metrics}
    state.save_metrics(list((metrics | {editor.metric.name: editor.taken_up(version)}).values()))
    st.toast(f"Try {version.number} is in the suite now. Score the run to use it.", duration="long")
    navigation.go_to("score")
