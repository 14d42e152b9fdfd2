"""The job that is running, or how the last one ended."""

import streamlit as st

from evalcore.scoring.runners import BackgroundJob, BackgroundRun
from evalcore.scoring.summary import usage_text
from evalcore.ui import navigation, session
from evalcore.ui.elements import bullets, plain, show_warnings

REFRESH_SECONDS = 0.25


def show_job() -> None:
    if (scoring := session.server().scoring) is None:
        return
    running = scoring.running
    session.refresh()  # The job may have saved its run since this rerun began.
    if running:
        with st.container(border=True):
            show_progress(scoring)
    elif isinstance(scoring, BackgroundRun) and scoring.run_id in [
        None,
        *(each.id for each in session.runs()),
    ]:
        with st.container(border=True):
            _show_end(scoring)


@st.fragment(run_every=REFRESH_SECONDS)
def show_progress(scoring: BackgroundJob) -> None:
    if not scoring.running:
        st.rerun()
    job = scoring.job
    budget = job.budget
    with st.container(horizontal=True, vertical_alignment="center"):
        doing = "Stopping" if budget.stopped else f"Scoring {plain(job.cases.name)}"
        st.progress(job.done / job.total, f"**{doing}**: {job.done:,} of {job.total:,} scores")
        st.button("Stop", icon=":material/stop:", on_click=scoring.stop)
    if budget.batch_status:
        later = "That can take up to 24 hours. If you stop or quit, it goes on, and Resume picks it up."
        st.info(f"{plain(budget.batch_status)} {later}", icon=":material/schedule:")
    elif notice := job.notice:
        st.warning(plain(notice), icon=":material/hourglass_top:")
    st.caption(
        f"{plain(usage_text(budget))}. You can leave or reload this page; each answer is saved on arrival."
    )


def _show_end(scoring: BackgroundRun) -> None:
    if scoring.run_id is None:
        st.error(plain(scoring.problem), icon=":material/error:")
        return
    st.subheader(plain(scoring.headline), anchor=False)
    show_warnings(scoring.warnings)
    if scoring.notes:
        st.caption(bullets(scoring.notes))
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(
            "Tune thresholds", type="secondary" if scoring.problem else "primary", icon=":material/tune:"
        ):
            session.open_run(scoring.run_id)
            session.server().scoring = None
            navigation.go_to("tune")
        saved = "saved in the workspace" + (", marked as incomplete" if scoring.problem else "")
        st.caption(f"Spent {plain(usage_text(scoring.job.budget))}. The run is {saved}.")
