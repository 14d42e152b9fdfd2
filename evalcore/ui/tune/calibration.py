"""The section of Tune that holds the thresholds against the labels."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from evalcore.calibration.confusion import (
    Confusion,
    agreement_words,
    bad_share,
    confusion,
    confusion_by_tag,
    error_curve,
)
from evalcore.calibration.evidence import label_count, strict_against_best
from evalcore.calibration.judge_quality import judge_quality, true_pass_rate, true_pass_rate_sentence
from evalcore.calibration.labels import label_caveats, label_scope, sampling_warning
from evalcore.calibration.noise import failure_curve, judge_noise, repeated_metrics
from evalcore.calibration.recommendation import recommend
from evalcore.charts.calibration import error_chart, noise_chart
from evalcore.policy.verdicts import Counts
from evalcore.run import OVERALL
from evalcore.ui import session
from evalcore.ui.cases import show_cases
from evalcore.ui.elements import bullets, plain, show_chart, show_title
from evalcore.ui.rubric_link import show_rubric_link
from evalcore.ui.tune.advice import show_advice, show_forms, show_label_link
from evalcore.ui.tune.metric_table import show_metric_table
from evalcore.wording import percent


def show_calibration() -> None:
    run = session.run()
    scopes = [scope for scope in [OVERALL, *run.metrics] if run.labels_for(scope)]
    if len(run.metrics) == 1:
        scopes = scopes[-1:]  # One metric is the whole gate.
    with st.container():
        if scopes:
            _show_scope(_choose_scope(scopes))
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
    show_label_link("Label some answers")


def _choose_scope(scopes: list[str]) -> str:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("What the labels say", anchor=False)
        if len(scopes) == 1:
            return scopes[0]
        return st.selectbox(
            "Labels against",
            scopes,
            format_func=lambda name: name or "The whole gate",
            key="calibration scope",
            label_visibility="collapsed",
            width=280,
            persist_state="session",
        )


def _show_scope(scope: str) -> None:
    run = session.run()
    policy = session.policy()
    cells = confusion(run, policy, scope or None)
    doubt = sampling_warning(run, scope)
    subject = f"{scope} ({policy.rule(scope)})" if scope else "The gate"
    idle = f"{scope} is score-only, so it makes no errors yet." if scope else "No metric gates yet."
    with st.container():
        st.markdown(f"**{plain(cells.sentence(subject) if cells else idle)}**")
        if scope and (share := bad_share(run, policy, scope)):  # The board has the whole gate's.
            st.markdown(plain(share.sentence))
        if doubt:
            st.warning(plain(doubt), icon=":material/warning:")

    left, middle, right = st.columns([5, 4, 5], gap="medium")
    with left:
        _show_errors(scope)
    with middle:
        if cells:
            show_title("Verdicts against labels", "Click a cell to read its cases.")
            show_matrix(cells)
        _show_true_pass_rate(scope)
    with right:
        show_title("Recommended threshold" if scope else "Recommended gate", "Choose what matters most.")
        aim, advice = show_advice(scope)
    with st.container():
        if cells:
            show_cell_cases(cells, label_scope(run, scope) or OVERALL)
    with st.container():
        show_forms(aim, advice)
    with st.container():
        if scope:
            _show_judge(scope)
        else:
            show_metric_table()
        with st.container(horizontal=True):
            for name in [scope] if scope else run.scored_metrics:
                show_rubric_link(name)
    if not session.presenting():
        if cells:
            show_errors_by_tag(cells)
        used = label_scope(run, scope) or OVERALL
        notes = [label_count(run, used).sentence(used), *label_caveats(run, scope)]
        st.caption(plain(" ".join(note for note in notes if note != doubt)))


def _show_errors(scope: str) -> None:
    run = session.run()
    policy = session.policy()
    metric = scope or _last_moved()
    rule = policy.rule(metric)
    strict = confusion(run, policy, scope or None) if rule.strict else None
    if scope:
        best = recommend(run, scope).best
        curve = error_curve(run, scope)
        figure = error_chart(curve, rule.graded_threshold, strict=strict, low=best.low, high=best.high)
        about = "Shaded: the likely range."
        about += "" if best.low is None else " Grey: the best balance."
    else:
        figure = error_chart(error_curve(run, metric, policy), rule.graded_threshold, strict=strict)
        about = f"The whole gate, as {metric} moves and the others stay."
    show_title("Both errors against the threshold", about)
    show_chart(figure, "False passes and false blocks at every threshold, with 95% intervals")


def _show_judge(metric: str) -> None:
    run = session.run()
    if judge := judge_quality(run, metric, metric):
        sentences = filter(None, [judge.sentence, strict_against_best(run, metric)])
        st.markdown(f"**How good is the judge?**\n{bullets(sentences)}")


def _last_moved() -> str:
    """The metric that the user is thinking about: the last to change, of those that have a threshold."""
    names = list(session.run().metrics)
    policy = session.policy()
    before, last = st.session_state.get("last moved", (policy, ""))
    moved = [name for name in names if policy.rule(name) != before.rule(name)]
    moved.sort(key=lambda name: not policy.rule(name).gates)
    candidates = [name for name in [*moved, last, *policy.gating, *names] if name in names]
    chosen: str = min(candidates, key=lambda name: policy.rule(name).effective_threshold is None)
    st.session_state["last moved"] = (policy, chosen)
    return chosen


def _show_true_pass_rate(scope: str) -> None:
    if rate := true_pass_rate(session.run(), scope):
        verdicts = session.verdicts()
        passing = (Counts.of(verdicts.by_metric[scope]) if scope else verdicts.counts).pass_rate
        beside = (
            "" if passing is None else f" For comparison, {scope or 'the gate'} passes {percent(passing)}."
        )
        st.markdown(f"**The true pass rate**  \n{plain(true_pass_rate_sentence(rate) + beside)}")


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
        wrap=True,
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


def show_cell_cases(cells: Confusion, scope: str) -> None:
    if cell := st.session_state.get(OPEN_CELL):
        st.markdown(f"**{CELLS[cell][2]}**")
        show_cases(getattr(cells, cell), f"cell {cell}", scope=scope)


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


def show_noise() -> None:
    run = session.run()
    policy = session.policy()
    if (noise := judge_noise(run, policy)) is None:
        return
    st.subheader("How steady is the judge?", anchor=False)
    finding, *detail = noise.sentences
    st.markdown(f"**{plain(finding)}**\n{bullets(detail)}")
    title = "The chance of failing at every threshold, and the cases that change"
    with st.expander(title, key="noise", on_change="rerun") as box:
        if box.open:
            # A gate that fails whatever the judge says would give a flat line.
            _show_noise_curve(noise.safe_pass_rate if noise.gate_fails > 0.999 else policy.min_pass_rate)
            show_cases(noise.unstable, "unstable", empty="The repeats agree on every verdict.")


def _show_noise_curve(pass_rate: float) -> None:
    run = session.run()
    policy = session.policy()
    with st.container(horizontal=True):
        metric = st.selectbox("Metric", repeated_metrics(run), key="noisy metric", width=280)
        needed = st.number_input("If the gate needs (%)", 0.0, 100.0, pass_rate * 100.0, 1.0, "%g", width=200)
    curve = failure_curve(run, replace(policy, min_pass_rate=needed / 100), metric)
    figure = noise_chart(curve, policy.rule(metric).graded_threshold)
    show_chart(figure, "The chance that an unchanged application fails the gate, at every threshold")
    st.caption("From the repeats so far, for a run with as many repeats. A few repeats understate noise.")
