"""Compare: two runs, or two values of a tag, under the current policy."""

import streamlit as st

from evalcore.analysis.comparison import Comparison, Side, compare_sides
from evalcore.charts.comparison import lead_chart, tag_change_chart
from evalcore.ui import cache, session
from evalcore.ui.compare.cases import show_compared_cases
from evalcore.ui.elements import plain, show_chart, show_warnings
from evalcore.ui.navigation import show_no_run
from evalcore.wording import listed

TWO_RUNS = "Two runs"
TWO_VALUES = "Two values of a tag"
MOST_VALUES = 200


def show() -> None:
    if session.entry() is None:
        show_no_run()
        return
    if (sides := _choose_sides()) is None:
        st.header("Nothing to compare yet", anchor=False)
        st.write(
            "Import or score a second run with the same metrics, or a table with a tag such as `system`."
        )
        return
    if sides[0].name == sides[1].name:
        st.info("Choose two different ones to compare.", icon=":material/info:")
        return
    comparison = _compared(*sides)
    st.header(plain(comparison.headline), anchor=False)
    st.markdown(plain(comparison.finding))
    st.caption(
        plain(f"Paired by {comparison.pairs.by}, under the policy on Tune: {comparison.policy.summary}.")
    )
    show_warnings(comparison.warnings)
    lead, *tags = st.columns(2 if comparison.tags else 1, gap="large")
    with lead:
        _show_lead(comparison)
    for column in tags:
        with column:
            _show_tags(comparison)
    show_compared_cases(comparison)


def _compared(base: Side, new: Side) -> Comparison:
    policy = session.policy()
    lacking = {
        name for side in (base, new) for name in cache.cached_verdicts(side.run, policy).missing_metrics
    }
    if lacking and lacking != set(policy.gating):
        st.warning(plain(f"Left out, as only one of the two has it: {listed(sorted(lacking))}."))
        policy = policy.without(lacking)
    key = (base.run, base.name, new.run, new.name, policy)
    kept = st.session_state.get("comparison")
    if kept is None or kept[0] != key:
        kept = st.session_state["comparison"] = key, compare_sides(base, new, policy)
    comparison: Comparison = kept[1]
    return comparison


def _choose_sides() -> tuple[Side, Side] | None:
    run = session.run()
    entries = {entry.name: entry for entry in session.runs() if set(entry.metrics) & set(run.metrics)}
    tags = [tag for tag in run.tags.columns if 1 < len(run.tag_codes(tag)) <= MOST_VALUES]
    tags.sort(key=lambda tag: tag != "system")
    if not (modes := [TWO_RUNS] * (len(entries) > 1) + [TWO_VALUES] * bool(tags)):
        return None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        mode = modes[0]
        if len(modes) > 1:
            mode = st.segmented_control("Compare", modes, default=mode, required=True)
        if mode == TWO_VALUES:
            tag = st.selectbox("Tag", tags, width=200)
            base, new = _choose_two(list(run.tag_codes(tag)), 1)
            return Side.tagged(run, tag, base), Side.tagged(run, tag, new)
        names = _choose_two(list(entries), max(list(entries).index(run.name), 1))
        before, after = (Side.whole(cache.labelled_run(session.workspace(), entries[name])) for name in names)
        return before, after


def _choose_two(names: list[str], new: int) -> tuple[str, str]:
    return st.selectbox("Base", names, new - 1, width=280), st.selectbox("New", names, new, width=280)


def _show_lead(comparison: Comparison) -> None:
    names = sorted(comparison.shared_metrics, key=lambda name: not comparison.policy.rule(name).gates)
    metric = _titled_choice("Does the winner depend on the line?", "Metric", names)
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
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{title}**", width="stretch")
        return st.selectbox(
            label, options, label_visibility="collapsed", width=200, disabled=len(options) == 1
        )
