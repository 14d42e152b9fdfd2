"""The section of Tune that holds the thresholds against the labels."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from evalcore.calibration.confusion import (
    ERROR_NAMES,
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
from evalcore.ui.elements import (
    bullets,
    plain,
    select_name,
    show_chart,
    show_table,
    show_title,
    show_warnings,
)
from evalcore.ui.rubric_link import show_rubric_link
from evalcore.ui.tune.advice import show_advice, show_forms, show_label_link
from evalcore.ui.tune.metric_table import show_metric_table
from evalcore.ui.view import keep, kept, value
from evalcore.wording import percent

MOST_TAG_VALUES = 30


def show_calibration() -> None:
    run = session.run()
    scopes = [scope for scope in [OVERALL, *run.metrics] if run.labels_for(scope)]
    if session.presenting() and OVERALL in scopes:
        scopes = [OVERALL]  # A metric's own labels would put a second count of bad answers under the board's.
    elif len(run.metrics) == 1:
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
        names = {scope: scope or "The whole gate" for scope in scopes}
        control = kept("calibration scope", scopes[0], scopes)
        return str(select_name("Labels against", names, label_visibility="collapsed", **control))


def _show_scope(scope: str) -> None:
    run = session.run()
    policy = session.policy()
    cells = confusion(run, policy, scope or None)
    used = label_scope(run, scope) or OVERALL
    doubt = sampling_warning(run, scope)
    with st.container():
        _show_finding(scope, cells)
        show_warnings([doubt] * bool(doubt) + _weak_metrics(scope))
    left, right = st.columns(2, gap="large")
    with left:
        if cells:
            show_title("Verdicts against labels", "Click a number to read its cases.")
            show_matrix(cells)
        if not session.presenting():
            _show_true_pass_rate(scope)
        notes = [label_count(run, used).sentence(used), *label_caveats(run, scope)]
        st.caption(plain(" ".join(note for note in notes if note != doubt)))
    with right:
        _show_errors(scope)
    with st.container():
        if cells:
            show_cell_cases(cells, used)
    with st.container():
        if session.presenting():
            show_advice(scope)
        else:
            _show_details(scope, cells)


def _show_finding(scope: str, cells: Confusion | None) -> None:
    """The board has the whole gate's figures."""
    policy = session.policy()
    if cells is None:
        idle = f"{scope} blocks nothing, so it makes no mistakes yet." if scope else "No metric gates yet."
        st.markdown(f"**{plain(idle)}**")
    elif scope:
        st.markdown(f"**{plain(cells.sentence(f'{scope} ({policy.rule(scope)})'))}**")
        if not session.presenting() and (share := bad_share(session.run(), policy, scope)):
            st.markdown(plain(share.sentence))


def _weak_metrics(scope: str) -> list[str]:
    """The rest of a judge's rating is folded away, but a gate that rests on such a metric may be wrong."""
    run = session.run()
    names = [scope] if scope else session.verdicts().gating_metrics
    judges = filter(None, (judge_quality(run, name, name) for name in names))
    weak = [judge for judge in judges if not judge.too_early and not judge.auroc.beats_chance]
    return [f"By the labels, {judge.metric} {judge.verdict}." for judge in weak]


def _show_details(scope: str, cells: Confusion | None) -> None:
    # Drawn when it is closed too, since it also fills in the recommendation beside the counts.
    with st.expander("Why this recommendation, and other goals", **kept("advice", False)):
        show_forms(*show_advice(scope))
    title = "How good is the judge?" if scope else "How good is each metric?"
    with st.expander(title, **kept("judge quality", False)) as box:
        if box.open:
            if cells and cells.kappa is not None:
                st.write(f"Verdicts and labels agree {agreement_words(cells.kappa)}.")
            _show_judge(scope) if scope else show_metric_table()
    with st.container():
        if cells:
            show_errors_by_tag(cells)
        with st.container(horizontal=True):
            for name in [scope] if scope else session.run().scored_metrics:
                show_rubric_link(name)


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
        about = f"The whole gate, as {metric} moves and the others stay. Shaded: the likely range."
    show_title("Both mistakes at every threshold", about)
    show_chart(
        figure, "Bad answers passed and good answers blocked at every threshold, with their likely ranges"
    )


def _show_judge(metric: str) -> None:
    run = session.run()
    if judge := judge_quality(run, metric, metric):
        sentences = filter(None, [judge.sentence, strict_against_best(run, metric)])
        st.markdown(bullets(sentences))
    else:
        st.write("Rating a judge takes both good and bad answers with a label and a score.")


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
    "good_blocked": ("good, blocked", ":material/warning:", "Good answers that are blocked"),
    "bad_passed": ("bad, passed", ":material/warning:", "Bad answers that pass"),
    "bad_blocked": ("bad, blocked", ":material/check:", "Bad answers that are blocked"),
    "unscored": ("labelled, but unscored", ":material/help:", "Labelled cases that have no verdict"),
}


def _open_cell() -> str:
    return value(OPEN_CELL, "", CELLS)


def _toggle(cell: str) -> None:
    keep(OPEN_CELL, None if _open_cell() == cell else cell)


def _cell_button(cells: Confusion, cell: str) -> None:
    words, icon, _ = CELLS[cell]
    st.button(
        f"**{len(getattr(cells, cell)):,}** {words}",
        key=f"cell-{cell}",
        icon=icon,
        type="primary" if _open_cell() == cell else "secondary",
        width="stretch",
        wrap=True,
        on_click=_toggle,
        args=[cell],
    )


def show_matrix(cells: Confusion) -> None:
    with st.container(key="matrix"):
        for cell in ("good_passed", "good_blocked", "bad_passed", "bad_blocked"):
            _cell_button(cells, cell)
    if len(cells.unscored):
        _cell_button(cells, "unscored")


def show_cell_cases(cells: Confusion, scope: str) -> None:
    if cell := _open_cell():
        st.markdown(f"**{CELLS[cell][2]}**")
        show_cases(getattr(cells, cell), f"cell {cell}", scope=scope)


def show_errors_by_tag(cells: Confusion) -> None:
    run = session.run()
    if run.tags.empty:
        return
    with st.expander(
        "Errors by tag: does one threshold suit them all?", **kept("errors by tag", False)
    ) as box:
        if box.open:
            tags = list(run.tags.columns)
            tag = select_name("Tag", tags, **kept("error tag", tags[0], tags))
            rows = [
                (name, part.false_pass.text(), part.false_block.text())
                for name, part in confusion_by_tag(run, cells, tag, MOST_TAG_VALUES + 1).items()
            ]
            show_table(pd.DataFrame(rows[:MOST_TAG_VALUES], columns=[tag, *ERROR_NAMES]))
            if len(rows) > MOST_TAG_VALUES:
                st.caption(f"Only the {MOST_TAG_VALUES} values with the most labels are shown.")


def show_noise() -> None:
    run = session.run()
    policy = session.policy()
    if (noise := judge_noise(run, policy)) is None:
        return
    st.subheader("How steady is the judge?", anchor=False)
    finding, *detail = noise.sentences
    st.markdown(f"**{plain(finding)}**\n{bullets(detail)}")
    if session.presenting():
        return
    title = "The chance of failing at every threshold, and the cases that change"
    with st.expander(title, **kept("noise", False)) as box:
        if box.open:
            # A gate that fails whatever the judge says would give a flat line.
            _show_noise_curve(noise.safe_pass_rate if noise.gate_fails > 0.999 else policy.min_pass_rate)
            show_cases(noise.unstable, "unstable", empty="The repeats agree on every verdict.")


def _show_noise_curve(pass_rate: float) -> None:
    run = session.run()
    policy = session.policy()
    with st.container(horizontal=True):
        names = repeated_metrics(run)
        metric = select_name("Metric", names, **kept("noisy metric", names[0], names))
        control = kept("noise need", pass_rate * 100.0, between=(0, 100))
        needed = st.number_input(
            "If the gate needs (%)", 0.0, 100.0, step=1.0, format="%g", width=200, **control
        )
    curve = failure_curve(run, replace(policy, min_pass_rate=needed / 100), metric)
    figure = noise_chart(curve, policy.rule(metric).graded_threshold)
    show_chart(figure, "The chance that an unchanged application fails the gate, at every threshold")
    st.caption("From the repeats so far, for a run with as many repeats. A few repeats understate noise.")
