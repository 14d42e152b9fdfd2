"""Compare, when the answers are the same: two judges against the labels, and the policy carried over."""

import streamlit as st

from evalcore.analysis.gate import decide
from evalcore.calibration.judge_comparison import JudgeComparison
from evalcore.charts.comparison import flip_chart, tradeoff_chart
from evalcore.policy.decision import Decision, policy_text
from evalcore.ui import navigation, session
from evalcore.ui.compare.cases import show_broken_answers, show_differing_cases
from evalcore.ui.compare.choice import Choice, remember_carried_from
from evalcore.ui.elements import plain, select_name, show_chart, show_table, show_title, show_warnings
from evalcore.ui.internals import download_button
from evalcore.ui.view import kept


def show_judges(comparison: JudgeComparison, choice: Choice, under: str) -> None:
    st.header(plain(comparison.headline), anchor=False)
    st.markdown(plain(comparison.describe(auroc=not session.presenting())))
    st.caption(plain(" ".join([under, *comparison.notes, *comparison.cost_sentences])))
    show_warnings(comparison.warnings)
    show_table(comparison.gate_table())
    if not session.presenting():  # Each metric has its own count of bad answers, which is not the gate's.
        show_table(comparison.metric_table())
    show_broken_answers(comparison)
    if comparison.offers_carry_over:
        with st.container(border=True):
            _show_carry_over(comparison, choice)
    if comparison.rescored:
        _show_charts(comparison)
    show_differing_cases(comparison)


def _show_carry_over(comparison: JudgeComparison, choice: Choice) -> None:
    carried = comparison.carry_over
    st.markdown(f"**Carry the policy over**  \n{plain(carried.sentence)}")
    if choice.of_two_metrics:
        st.markdown(
            plain(
                f"These figures are for the two metrics alone. {choice.base.name} becomes score-only,"
                " and the gate's other metrics stay as they are."
            )
        )
    show_warnings(carried.doubts)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Use it on Tune", type="primary", icon=":material/tune:"):
            _use(comparison, choice)
        if session.may_download() and not session.presenting():
            text = policy_text(_whole_policy(comparison, choice))
            download_button("Download the policy", text, "policy.toml", icon=":material/download:")
        st.caption("Chosen from the old verdicts, without labels. It carries no guarantee.", width="content")


def _whole_policy(comparison: JudgeComparison, choice: Choice) -> Decision:
    """Two metrics are compared by themselves, but the rest of the gate stays as it is."""
    carried = comparison.carried_policy
    if not choice.of_two_metrics:
        return carried
    policy = session.policy().with_rule(choice.base.name, threshold=None, strict=False)
    policy = policy.with_rule(choice.new.name, **vars(carried.policy.rule(choice.new.name)))
    return decide(session.run(), policy, carried.name, carried.note)


def _use(comparison: JudgeComparison, choice: Choice) -> None:
    decision = _whole_policy(comparison, choice)
    if choice.new_id != choice.base_id:
        remember_carried_from(choice, comparison.base_verdicts.decision)
        session.open_run(choice.new_id)
        session.use_file_policy()  # So that the base keeps its sliders.
    session.adopt(decision)
    navigation.go_to("tune")


def _show_charts(comparison: JudgeComparison) -> None:
    carried = comparison.carry_over.metrics
    names = [name for name in comparison.metrics_shown if name in comparison.rescored]
    if not (names := [name for name in names if name in comparison.aurocs or name in carried]):
        return
    metric = names[0]
    if len(names) > 1:
        metric = select_name("Metric", names, **kept("judged metric", metric, names))
    columns = iter(st.columns(2, gap="large"))
    if metric in comparison.aurocs:
        with next(columns):
            show_title(
                "Both mistakes at every threshold",
                "Lower and further left is fewer mistakes. Leniency only moves a judge along its curve.",
            )
            figure = tradeoff_chart(
                comparison.error_tradeoff(metric), comparison.base.name, comparison.new.name
            )
            show_chart(figure, "Good answers blocked against bad answers passed, for each judge")
    if metric in carried:
        with next(columns):
            show_title(
                "Changed verdicts at every threshold",
                f"On {comparison.new.name}, against the old verdicts.",
            )
            figure = flip_chart(comparison.flip_curve(metric), carried[metric].rule.graded_threshold)
            show_chart(figure, "How many verdicts change at every threshold on the new judge")
