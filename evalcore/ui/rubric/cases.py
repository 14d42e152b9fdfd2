"""The labelled cases of the visible half, with what the judge and the labellers said."""

from collections.abc import Sequence

import streamlit as st

from evalcore.analysis.cases import CaseResult, MetricResult
from evalcore.policy.rules import Rule, show_score
from evalcore.policy.verdicts import Verdict
from evalcore.report.rendering import case_card
from evalcore.scoring.rubrics import RubricEditor, VisibleCase
from evalcore.store.rubrics import Settings
from evalcore.ui import session
from evalcore.ui.cases import current_page, show_pages
from evalcore.ui.rubric.draft import add_example

PAGE_SIZE = 3


def choose_grades(editor: RubricEditor) -> tuple[Rule, list[VisibleCase]]:
    """The cases as the run graded them, or as a version did."""
    versions = {each.number: each for each in editor.versions()}
    number = 0
    if versions:
        number = st.selectbox(
            "As graded by",
            [0, *versions],
            format_func=lambda each: f"As try {each} graded them" if each else "As the run graded them",
            key=f"graded by {session.run_id()} {editor.metric.name}",
            label_visibility="collapsed",
        )
    return editor.visible(versions.get(number), session.policy().rule(editor.metric.name))


def show_visible_cases(
    editor: RubricEditor, rule: Rule, cases: Sequence[VisibleCase], settings: Settings
) -> None:
    kinds = {
        "False passes": [case for case in cases if case.passed and not case.good],
        "False blocks": [case for case in cases if case.good and not case.passed],
        "Agreed": [case for case in cases if case.good == case.passed],
    }
    kind = st.segmented_control(
        "Cases",
        list(kinds),
        default=next((name for name, found in kinds.items() if found), "Agreed"),
        format_func=lambda name: f"{name} ({len(kinds[name]):,})",
        required=True,
        key="rubric cases",
        label_visibility="collapsed",
    )
    if not (shown := kinds[kind]):
        st.info("No such case is in sight.", icon=":material/info:")
        return
    key = f"rubric {kind}"
    used = settings.get("examples", [])
    for case in shown[current_page(len(shown), key, PAGE_SIZE)]:
        with st.container(gap="xsmall", key=f"visible-{case.row}"):
            st.html(str(case_card(editor.run, _described(editor, rule, case))))
            example = case.as_example(settings.get("evaluation_params", ()))
            st.button(
                "It is an example" if example in used else "Add as an example",
                key=f"example {case.row}",
                icon=":material/check:" if example in used else ":material/add:",
                type="tertiary",
                disabled=example in used,
                on_click=add_example,
                args=[editor, example],
            )
    show_pages(len(shown), key, PAGE_SIZE)


def _described(editor: RubricEditor, rule: Rule, case: VisibleCase) -> CaseResult:
    verdict = Verdict.PASS if case.passed else Verdict.FAIL
    score = show_score(case.score, rule.effective_threshold)
    result = MetricResult(editor.metric.name, verdict, score, rule, case.reason, (), ())
    return CaseResult(case.row, editor.run.ids.iloc[case.row], verdict, case.texts, (result,))
