"""The judge's own noise, where cases were scored more than once."""

import streamlit as st

from evalcore.analysis.calibration.noise import failure_curve, judge_noise, repeated_metrics
from evalcore.charts.calibration import noise_chart
from evalcore.ui import session
from evalcore.ui.case_table import show_cases
from evalcore.ui.chart import show_chart
from evalcore.ui.text import plain


def show_noise() -> None:
    run, policy = session.run(), session.policy()
    if (noise := judge_noise(run, policy)) is None:
        return
    st.subheader("How steady is the judge?", anchor=False)
    st.markdown(f"**{plain(' '.join(noise.sentences))}**")
    with st.expander("That chance at every threshold, and the cases", key="noise", on_change="rerun") as box:
        if box.open:
            metric = st.selectbox("Metric", repeated_metrics(run), key="noisy metric", width=280)
            figure = noise_chart(failure_curve(run, policy, metric), policy.rule(metric).line)
            show_chart(figure, "The chance that an unchanged application fails the gate, at every threshold")
            st.caption(
                "From the repeats so far, for one more judging of each case. A few repeats understate noise."
            )
            show_cases(noise.unstable, "unstable", empty="No verdict changes between repeats.")
