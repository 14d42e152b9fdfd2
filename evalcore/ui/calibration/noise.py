"""The judge's own noise, where cases were scored more than once."""

from dataclasses import replace

import streamlit as st

from evalcore.analysis.calibration.noise import failure_curve, judge_noise, repeated_metrics
from evalcore.charts.calibration import noise_chart
from evalcore.ui import session
from evalcore.ui.case_table import show_cases
from evalcore.ui.chart import show_chart
from evalcore.ui.text import bullets, plain


def show_noise() -> None:
    run, policy = session.run(), session.policy()
    if (noise := judge_noise(run, policy)) is None:
        return
    st.subheader("How steady is the judge?", anchor=False)
    finding, *detail = noise.sentences
    st.markdown(f"**{plain(finding)}**\n{bullets(detail)}")
    title = "The chance of failing at every threshold, and the cases that change"
    with st.expander(title, key="noise", on_change="rerun") as box:
        if box.open:
            # A gate that fails whatever the judge says would give a flat line.
            _show_curve(noise.safe_pass_rate if noise.gate_fails == 1 else policy.min_pass_rate)
            show_cases(noise.unstable, "unstable", empty="No verdict changes between repeats.")


def _show_curve(pass_rate: float) -> None:
    run, policy = session.run(), session.policy()
    with st.container(horizontal=True):
        metric = st.selectbox("Metric", repeated_metrics(run), key="noisy metric", width=280)
        needed = st.number_input("If the gate needs (%)", 0.0, 100.0, pass_rate * 100.0, 1.0, "%g", width=200)
    curve = failure_curve(run, replace(policy, min_pass_rate=needed / 100), metric)
    figure = noise_chart(curve, policy.rule(metric).line)
    show_chart(figure, "The chance that an unchanged application fails the gate, at every threshold")
    st.caption("From the repeats so far, for one more judging of each case. A few repeats understate noise.")
