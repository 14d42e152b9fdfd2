"""The charts under the board. They follow when a slider is let go."""

import pandas as pd
import streamlit as st

from evalcore.analysis import rates
from evalcore.charts.rates import MOST_TAG_VALUES, strict_chart, tag_chart, threshold_chart
from evalcore.charts.theme import SERIES_COLORS
from evalcore.ui import session
from evalcore.ui.elements import show_chart, show_title
from evalcore.wording import percent


def show_rate_charts() -> None:
    run = session.run()
    policy = session.policy()
    names = list(run.metrics)
    if len(names) > len(SERIES_COLORS) or session.presenting():
        names = rates.charted_metrics(run, policy)
    if len(names) > len(SERIES_COLORS):
        most = len(SERIES_COLORS)
        names = (
            st.multiselect("Metrics in the charts", names, names[:most], max_selections=most) or names[:most]
        )
    curves, strict, *tags = st.columns(2 if run.tags.empty else 3, gap="medium")
    with curves:
        show_title("Pass rate against threshold", "Each metric alone; a dot is its slider.")
        figure = threshold_chart(rates.threshold_curves(run, names), rates.current_points(run, policy, names))
        show_chart(figure, "Each metric's pass rate at every threshold")
    with strict:
        modes = rates.graded_against_strict(run, policy, names)
        show_title("Graded against strict", _strict_finding(modes))
        show_chart(strict_chart(modes), "Each metric's pass rate at its threshold and in strict mode")
    for column in tags:
        with column:
            _show_tags()


def _strict_finding(modes: pd.DataFrame) -> str:
    passes = {(row.metric, row.mode): row.passed for row in modes.itertuples()}
    policy = session.policy()
    costs = {
        str(name): int(passed) - int(passes[name, "strict"])  # type: ignore[arg-type]
        for (name, mode), passed in passes.items()
        if mode == "graded" and policy.rule(str(name)).threshold is not None
    }
    if not costs or max(costs.values()) <= 0:
        return "Strict mode would cost no metric any passes."
    name = max(costs, key=costs.__getitem__)
    return f"Strict costs {name} the most: {costs[name]:,} fewer pass."


def _show_tags() -> None:
    run = session.run()
    tags = list(run.tags.columns)
    tag = st.session_state["chart tag"] if st.session_state.get("chart tag") in tags else tags[0]
    table = rates.rates_by_tag(session.verdicts(), tag)
    lowest = table.iloc[0]
    highest = table.iloc[-1]
    low, high = (f"{percent(end['rate'])} on {end['value']}" for end in (lowest, highest))
    finding = f"From {low} to {high}."
    if lowest["rate"] == highest["rate"]:
        finding = f"{percent(lowest['rate'])} throughout."
    if len(table) > MOST_TAG_VALUES:
        finding += f" The lowest {MOST_TAG_VALUES} of {len(table):,} are shown."
    show_title(f"Pass rate by {tag}", finding)
    show_chart(tag_chart(table), "Pass, fail and unscored for each value of the tag")
    if len(tags) > 1:
        st.selectbox("Tag", tags, key="chart tag", label_visibility="collapsed", icon=":material/sell:")
