"""The job in progress, or how the last one ended."""

import streamlit as st

from evalcore.scoring.background import BackgroundJob
from evalcore.scoring.console import spent
from evalcore.ui import navigation, session
from evalcore.ui.elements import bullets, plain
from evalcore.ui.score.bench import bench

REFRESH_SECONDS = 0.5


def show_work() -> None:
    if (work := bench().work) is None:
        return
    running = work.running
    session.refresh()  # The job may have saved its run since this rerun began.
    if running or work.run_id in [None, *(entry.id for entry in session.runs())]:
        with st.container(border=True):
            (_show_progress if running else _show_end)(work)


@st.fragment(run_every=REFRESH_SECONDS)
def _show_progress(work: BackgroundJob) -> None:
    if not work.running:
        st.rerun()
    job = work.job
    stopping = bool(job.spending.stopped)
    with st.container(horizontal=True, vertical_alignment="center"):
        doing = "Stopping once the calls in flight are in" if stopping else f"Scoring {plain(job.cases.name)}"
        st.progress(job.done / job.total, f"**{doing}**: {job.done:,} of {job.total:,} scores")
        st.button("Stop", icon=":material/stop:", on_click=work.stop, disabled=stopping)
    st.caption(
        f"{spent(job.spending)}. You can leave or reload this page; every answer is saved as it arrives."
    )


def _show_end(work: BackgroundJob) -> None:
    if work.run_id is None:
        st.error(plain(work.problem), icon=":material/error:")
        return
    st.subheader(plain(work.headline), anchor=False)
    if work.problem:
        st.warning(
            f"Scoring stopped early. {plain(work.problem)} Score again to fetch only what is missing.",
            icon=":material/pause_circle:",
        )
    if work.gaps:
        st.caption(bullets(work.gaps))
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Tune thresholds", type="primary", icon=":material/tune:"):
            session.open_run(work.run_id)
            bench().work = None
            navigation.go_to("tune")
        st.caption(f"Spent {spent(work.job.spending)}. The run is saved in the workspace.")
