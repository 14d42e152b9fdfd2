"""Compare: the runs over time, and two runs, values of a tag or metrics, under the current policy."""

import streamlit as st

from evalcore.analysis.comparison import Comparison
from evalcore.calibration.judge_comparison import JudgeComparison
from evalcore.charts.comparison import lead_chart, tag_change_chart
from evalcore.ui import session
from evalcore.ui.compare.cases import show_compared_cases
from evalcore.ui.compare.choice import ON_TUNE, choose_sides, compared, current_pair
from evalcore.ui.compare.history import show_history
from evalcore.ui.compare.judges import show_judges
from evalcore.ui.elements import plain, select_name, show_chart, show_warnings
from evalcore.ui.navigation import show_no_run
from evalcore.ui.view import kept


def show() -> None:
    if session.entry() is None:
        show_no_run()
        return
    if (pair := current_pair()) is None:
        st.header("Nothing to compare yet", anchor=False)
        st.write(
            "Import or score a second run with the same metrics, or a table with a tag such as `system`."
        )
        return
    with st.container():
        show_history(pair)
    choice = choose_sides(pair)
    if choice.base.name == choice.new.name:
        st.info("Choose two different ones to compare.", icon=":material/info:")
        return
    comparison, source = compared(choice)
    under = f"Paired by {comparison.pairs.by}, under {source}: {comparison.policy.summary}."
    if session.presenting():
        whose = "" if source == ON_TUNE else f", from {source}"
        under = f"To pass{whose}: {comparison.policy.summary}."
    if isinstance(comparison, JudgeComparison):
        show_judges(comparison, choice, under)
        return
    st.header(plain(comparison.headline), anchor=False)
    st.markdown(plain(comparison.finding))
    st.caption(plain(" ".join([under, *comparison.notes])))
    show_warnings(comparison.warnings)
    lead, *tags = st.columns(2 if comparison.tags else 1, gap="large")
    with lead:
        _show_lead(comparison)
    for column in tags:
        with column:
            _show_tags(comparison)
    show_compared_cases(comparison)


def _show_lead(comparison: Comparison) -> None:
    names = sorted(comparison.counterparts, key=lambda name: not comparison.policy.rule(name).gates)
    metric = _titled_choice("Does the threshold pick the winner?", "Metric", names)
    curve = comparison.lead_curve(metric)
    st.caption(plain(comparison.lead_sentence(metric, curve)))
    figure = lead_chart(
        curve, comparison.base.name, comparison.new.name, comparison.policy.rule(metric).graded_threshold
    )
    show_chart(figure, "The change in pass rate at every threshold")


def _show_tags(comparison: Comparison) -> None:
    tag = _titled_choice("Where did it change?", "By tag", comparison.tags)
    rates = comparison.by_tag(tag)
    st.caption(plain(comparison.tag_sentence(tag, rates)))
    figure = tag_change_chart(rates, comparison.base.name, comparison.new.name)
    show_chart(figure, "Both pass rates for each value of the tag")


def _titled_choice(title: str, label: str, options: list[str]) -> str:
    with st.container(key=f"titled-{label}", horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{title}**", width="content")
        if len(options) == 1:
            return options[0]
        control = kept(f"compare {label}", options[0], options)
        return str(select_name(label, options, label_visibility="collapsed", **control))
