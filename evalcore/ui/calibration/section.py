"""The section of Tune that holds the thresholds against the labels."""

import streamlit as st

from evalcore.analysis.calibration import confusion, labels_for
from evalcore.analysis.calibration.curves import error_curve
from evalcore.analysis.calibration.labelled import label_caveats, label_scope
from evalcore.analysis.calibration.quality import judge_quality, true_pass_rate, true_pass_rate_sentence
from evalcore.analysis.calibration.recommendation import recommend
from evalcore.analysis.calibration.review import contributions, strict_against_best
from evalcore.analysis.calibration.summary import label_count
from evalcore.charts.calibration import error_chart
from evalcore.policy.verdicts import Counts
from evalcore.run import OVERALL
from evalcore.ui import navigation, session
from evalcore.ui.calibration.advice import show_advice
from evalcore.ui.calibration.matrix import show_cell_cases, show_errors_by_tag, show_matrix
from evalcore.ui.calibration.noise import show_noise
from evalcore.ui.calibration.notes import show_notes
from evalcore.ui.chart import show_chart
from evalcore.ui.text import plain
from evalcore.wording import percent


def show_calibration() -> None:
    run = session.run()
    scopes = [scope for scope in [OVERALL, *run.metrics] if labels_for(run, scope)]
    if len(run.metrics) == 1:
        scopes = scopes[-1:]  # One metric is the whole gate.
    with st.container():
        if scopes:
            _show_scope(scopes)
        elif not session.presenting():
            _invite()
    with st.container():
        show_noise()


def _invite() -> None:
    st.subheader("Are these thresholds right?", anchor=False)
    st.write(
        "A slider shows what a threshold does; only labels show whether it is right. Mark some answers good"
        " or bad, and this section counts the bad ones that pass and recommends a threshold. Ten labels are"
        " a start, and about twenty bad answers can back a guarantee."
    )
    if session.is_owner():
        st.page_link(navigation.page("label"), label="Label some answers", icon=":material/checklist:")


def _show_scope(scopes: list[str]) -> None:
    run, policy = session.run(), session.policy()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("What the labels say", anchor=False)
        scope = scopes[0]
        if len(scopes) > 1:
            scope = st.selectbox(
                "Labels against",
                scopes,
                format_func=lambda name: name or "The whole gate",
                key="calibration scope",
                label_visibility="collapsed",
                width=280,
                persist_state="session",
            )
    cells, used = confusion(run, policy, scope or None), label_scope(run, scope) or OVERALL
    subject = f"{scope} ({policy.rule(scope)})" if scope else "The gate"
    idle = f"{scope} is score-only, so it makes no errors yet." if scope else "No metric gates yet."
    st.markdown(f"**{plain(cells.sentence(subject) if cells else idle)}**")

    with st.container():
        if scope:
            _show_judge(scope)
        else:
            _show_metrics()

    left, middle, right = st.columns([5, 4, 5], gap="medium")
    with left:
        if scope:
            _show_errors(scope)
        else:
            _show_gate_errors()
    with middle:
        if cells:
            show_matrix(cells)
        _show_true_pass_rate(scope)
    with right:
        show_advice(scope)
    with st.container():
        if cells:
            show_cell_cases(cells)
    if not session.presenting():
        if cells:
            show_errors_by_tag(cells)
        show_notes([label_count(run, used).sentence(used), *label_caveats(run, scope)])


def _show_errors(metric: str) -> None:
    run = session.run()
    best = recommend(run, metric).best
    figure = error_chart(error_curve(run, metric), session.policy().rule(metric).line, best.low, best.high)
    show_chart(figure, "False passes and false blocks at every threshold, with 95% intervals")
    if best.low is not None:
        st.caption("The thresholds in the grey band balance the two errors about equally well.")


def _show_judge(metric: str) -> None:
    run = session.run()
    if judge := judge_quality(run, metric, metric):
        st.write(plain(judge.sentence))
    if strict := strict_against_best(run, metric):
        st.write(plain(strict))


def _show_gate_errors() -> None:
    run, policy = session.run(), session.policy()
    moved = _last_moved()
    figure = error_chart(error_curve(run, moved, policy), policy.rule(moved).line, None, None)
    show_chart(figure, "The gate's false passes and false blocks at every threshold of one metric")
    st.caption(f"The whole gate, as the threshold of **{plain(moved)}** moves and the others stay.")


def _last_moved() -> str:
    """The metric whose rule changed last, which is the one that the user is thinking about."""
    names, policy = list(session.run().metrics), session.policy()
    before, last = st.session_state.get("last moved", (policy, ""))
    moved = [name for name in names if policy.rule(name) != before.rule(name)]
    chosen: str = next(name for name in [*moved, last, *policy.gating, *names] if name in names)
    st.session_state["last moved"] = (policy, chosen)
    return chosen


def _show_metrics() -> None:
    run, policy = session.run(), session.policy()
    parts = {part.metric: part for part in contributions(run, policy)}
    lines = []
    for name in [name for name in policy.gating if name in run.metrics] or run.metrics:
        judge = judge_quality(run, name, OVERALL)
        verdict = (
            f" {judge.verdict} (AUROC {judge.auroc.value:.2f})." if judge else ": too few labels to tell."
        )
        lines.append(f"- **{plain(name)}**{verdict} {parts[name].sentence if name in parts else ''}")
    st.markdown("Each metric against the overall labels:\n" + "\n".join(lines))
    st.caption(
        "AUROC is how often a good answer outscores a bad one: 0.5 is a coin toss, and 1 is always. Choose a"
        " metric above to tune it alone."
    )


def _show_true_pass_rate(scope: str) -> None:
    if rate := true_pass_rate(session.run(), scope):
        verdicts = session.verdicts()
        passing = (Counts.of(verdicts.by_metric[scope]) if scope else verdicts.counts).pass_rate
        beside = "" if passing is None else f"The judge passes {percent(passing)}."
        st.write(plain(true_pass_rate_sentence(rate)) + "\n\n" + plain(beside))
