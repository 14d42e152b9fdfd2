"""The offer to fetch just the strict answers that the open run lacks."""

from functools import partial

import streamlit as st

from evalcore.judge.endpoint import Endpoint
from evalcore.run import CASE_FIELDS, TEXT_FIELDS
from evalcore.scoring.cases import fields_in
from evalcore.scoring.job import Job
from evalcore.scoring.rescoring import lacking_strict, strict_questions, with_strict_answers
from evalcore.ui import cache, session
from evalcore.ui.elements import explained, plain
from evalcore.ui.score.bench import bench
from evalcore.ui.score.cases import field_label
from evalcore.ui.score.cost import offer_job
from evalcore.wording import listed


def offer_strict_answers(endpoint: Endpoint | None, concurrency: int) -> None:
    if (entry := session.entry()) is None:
        return
    run = cache.saved_run(session.workspace(), entry)
    if run.texts.empty or not (rows := lacking_strict(run)):
        return
    if (work := bench().work) and work.job.cases is run and not work.problem:
        return  # They are being fetched, or the copy that has them is offered above.
    lacking = [run.metrics[name].info for name in rows]
    with st.container(border=True), explained():
        names = listed(list(rows))
        st.markdown(
            f"**{plain(run.name)} lacks strict answers for {plain(names)}.** Fetching them makes strict mode "
            "exact, in a copy of the run whose graded scores stay as they are."
        )
        fields = [name for name in TEXT_FIELDS if name in fields_in(run)]
        if any("evaluation_params" not in info.definition for info in lacking):
            question = "The file does not say which fields its judge saw. Show these"
            fields = st.multiselect(question, CASE_FIELDS, fields, format_func=field_label)
        others = sorted(
            {info.judge for info in lacking if info.judge and endpoint and info.judge != endpoint.model}
        )
        if others and endpoint and not endpoint.lacks_key:
            st.warning(
                plain(f"The grades are by {listed(others)}, and the judge chosen below is {endpoint.model}.")
            )
        job = Job(
            run, strict_questions(lacking, fields), session.workspace(), endpoint, concurrency, only=rows
        )
        offer_job(job, "Fetch the strict answers", partial(with_strict_answers, run), main=False)
