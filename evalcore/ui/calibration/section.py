"""The section of Tune that holds the thresholds against the labels."""

import streamlit as st

from evalcore.analysis.calibration import confusion, labels_for
from evalcore.analysis.calibration.curves import error_curve
from evalcore.analysis.calibration.labelled import doubt_about_draw, label_caveats, label_scope
from evalcore.analysis.calibration.quality import judge_quality, true_pass_rate, true_pass_rate_sentence
from evalcore.analysis.calibration.recommendation import recommend
from evalcore.analysis.calibration.review import contributions, strict_against_best
from evalcore.analysis.calibration.summary import label_count
from evalcore.charts.calibration import error_chart
from evalcore.policy.verdicts import Counts
from evalcore.run import OVERALL
from evalcore.ui import session
from evalcore.ui.calibration.advice import show_advice, show_label_link
from evalcore.ui.calibration.matrix import show_cell_cases, show_errors_by_tag, show_matrix
from evalcore.ui.calibration.noise import show_noise
from evalcore.ui.chart import show_chart, show_title
from evalcore.ui.text import bullets, plain
from evalcore.wording import percent


def show_calibration() -> None:
    run = session.run()
    scopes = [scope for scope in [OVERALL, *run.metrics] if labels_for(run, scope)]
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
    run, policy = session.run(), session.policy()
    cells, doubt = confusion(run, policy, scope or None), doubt_about_draw(run, scope)
    subject = f"{scope} ({policy.rule(scope)})" if scope else "The gate"
    idle = f"{scope} is score-only, so it makes no errors yet." if scope else "No metric gates yet."
    with st.container():
        st.markdown(f"**{plain(cells.sentence(subject) if cells else idle)}**")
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
        show_advice(scope)
    with st.container():
        if cells:
            show_cell_cases(cells)
    with st.container():
        if scope:
            _show_judge(scope)
        else:
            _show_metrics()
    if not session.presenting():
        if cells:
            show_errors_by_tag(cells)
        used = label_scope(run, scope) or OVERALL
        notes = [label_count(run, used).sentence(used), *label_caveats(run, scope)]
        st.caption(plain(" ".join(note for note in notes if note != doubt)))


def _show_errors(scope: str) -> None:
    run, policy = session.run(), session.policy()
    if scope:
        best = recommend(run, scope).best
        figure = error_chart(error_curve(run, scope), policy.rule(scope).line, best.low, best.high)
        about = "Shaded: the likely range."
        about += "" if best.low is None else " Grey: the best balance."
    else:
        moved = _last_moved()
        figure = error_chart(error_curve(run, moved, policy), policy.rule(moved).line, None, None)
        about = f"The whole gate, as {moved} moves and the others stay."
    show_title("Both errors against the threshold", about)
    show_chart(figure, "False passes and false blocks at every threshold, with 95% intervals")


def _show_judge(metric: str) -> None:
    run = session.run()
    if judge := judge_quality(run, metric, metric):
        sentences = filter(None, [judge.sentence, strict_against_best(run, metric)])
        st.markdown(f"**How good is the judge?**\n{bullets(sentences)}")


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
        if (judge := judge_quality(run, name, OVERALL)) and not judge.too_early:
            part = parts[name].sentence if name in parts else ""
            lines.append(f"- **{plain(name)}** {judge.verdict} (AUROC {judge.auroc.value:.2f}). {part}")
    if lines:
        show_title(
            "How good is each metric?",
            "AUROC is how often a good answer outscores a bad one: 0.5 is a coin toss, and 1 is always.",
        )
        st.markdown("\n".join(lines))


def _show_true_pass_rate(scope: str) -> None:
    if rate := true_pass_rate(session.run(), scope):
        verdicts = session.verdicts()
        passing = (Counts.of(verdicts.by_metric[scope]) if scope else verdicts.counts).pass_rate
        beside = (
            "" if passing is None else f" For comparison, {scope or 'the gate'} passes {percent(passing)}."
        )
        st.markdown(f"**The true pass rate**  \n{plain(true_pass_rate_sentence(rate) + beside)}")
