"""Writing a version, and the two things that cost judge calls: a draft and a try."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from evalcore.errors import InputError
from evalcore.judge.budget import CallBudget
from evalcore.judge.endpoint import Endpoint
from evalcore.judge.threads import run_sync
from evalcore.metrics.g_eval import GradedEval
from evalcore.scoring.job import DEFAULT_CONCURRENCY, Job
from evalcore.scoring.rubrics import (
    RubricEditor,
    VisibleCase,
    draft_question,
    draft_steps,
    estimate_draft,
    rubric_settings,
)
from evalcore.scoring.runners import BackgroundTry
from evalcore.store.draft import ScoringOptions
from evalcore.store.rubrics import Settings
from evalcore.ui import session
from evalcore.ui.elements import plain
from evalcore.ui.rubric.draft import (
    inputs_start,
    read_draft,
    remove_example,
    save_draft,
    start_from,
    without_unset,
)
from evalcore.ui.score.metric_editor import ask_g_eval
from evalcore.ui.score.offers import offer_job, warn_of_another_judge
from evalcore.ui.score.progress import show_progress
from evalcore.wording import counted, shortened


def edit_version(editor: RubricEditor) -> Settings:
    key, start = inputs_start(editor)
    saved = read_draft(editor)
    typed = ask_g_eval(start, editor.run, key)
    settings = without_unset(saved | typed)
    # Only an edit is saved, so that a second tab that merely reruns overwrites nothing.
    last_key, last_typed = st.session_state.get("rubric typed", (key, typed))
    if key == last_key and typed != last_typed:
        save_draft(editor, settings)
    st.session_state["rubric typed"] = (key, typed)
    if examples := settings.get("examples"):
        _show_examples(editor, examples)
    if settings != editor.base:
        st.button(
            "Go back to the run's rubric",
            icon=":material/undo:",
            type="tertiary",
            on_click=start_from,
            args=[editor, editor.base],
        )
    return settings


def _show_examples(editor: RubricEditor, examples: Sequence[dict[str, Any]]) -> None:
    with st.container(border=True, gap="xsmall"):
        for position, example in enumerate(examples):
            text, button = st.columns([5, 1], vertical_alignment="center")
            texts = (example.get(name) for name in ("input", "actual_output"))
            words = " → ".join(shortened(each, 70) for each in texts if each)
            text.markdown(f"**Example, {example['label']}:** {plain(words)}")
            button.button(
                "Remove",
                key=f"remove example {position}",
                icon=":material/close:",
                type="tertiary",
                on_click=remove_example,
                args=[editor, example],
            )


def _scorer(settings: Settings) -> GradedEval:
    if "evaluation_params" not in settings:
        raise InputError("Choose at least one field for the judge to see.")
    if not settings.keys() & {"evaluation_steps", "criteria"}:
        raise InputError("Write at least one step, or the criteria.")
    return GradedEval(**settings)


def _job(editor: RubricEditor, scorer: GradedEval, endpoint: Endpoint, options: ScoringOptions) -> Job:
    budget = CallBudget(options.max_calls, options.max_cost)
    return editor.job(scorer, endpoint, options.concurrency or DEFAULT_CONCURRENCY, budget)


def offer_draft(
    editor: RubricEditor,
    settings: Settings,
    cases: Sequence[VisibleCase],
    endpoint: Endpoint | None,
    options: ScoringOptions,
) -> None:
    """Whatever stands in its way is explained beside the try."""
    if endpoint is None or endpoint.lacks_key or session.server().is_scoring:
        return
    try:
        scorer = _scorer(settings)
        question = draft_question(scorer, cases)
        job = _job(editor, scorer, endpoint, options)
        cost = run_sync(estimate_draft(job, question))
    except InputError:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        clicked = st.button(
            "Have the judge draft steps",
            icon=":material/auto_fix_high:",
            help="It reads these steps, and some of the disagreements with their notes. Its draft replaces "
            "the steps above, for you to read and edit.",
        )
        calls = f"**{counted(cost.needed, 'judge call')} needed.**"
        st.markdown(" ".join([calls, *map(plain, cost.sentences)]), width="stretch")
    if clicked:
        session.require_owner()
        with st.spinner("Asking the judge"):
            steps = run_sync(draft_steps(job, question))
        start_from(editor, without_unset(settings | {"evaluation_steps": steps, "criteria": None}))
        st.rerun()


def offer_try(
    editor: RubricEditor, settings: Settings, endpoint: Endpoint | None, options: ScoringOptions
) -> None:
    server = session.server()
    if (scoring := server.scoring) and scoring.running:
        with st.container(border=True):
            show_progress(scoring)
        return
    if isinstance(scoring, BackgroundTry) and scoring.problem:
        stopped = f"The last try did not finish, and is not counted. {scoring.problem}"
        st.warning(plain(stopped), icon=":material/warning:")
    scorer = _scorer(settings)
    if editor.halves.shortage:
        st.info(editor.halves.shortage, icon=":material/info:")
    elif endpoint is None or endpoint.lacks_key:
        st.info("To try a version, choose a judge under **Judge and limits**.", icon=":material/info:")
    elif rubric_settings(scorer) == editor.base and editor.scores.info.judge in ("", endpoint.name):
        st.caption(
            "This is the rubric that scored the run. Edit the steps or add an example, and then try it."
        )
    elif earlier := editor.tried(scorer, endpoint.name):
        st.caption(f"This version is try {earlier.number} below.")
    else:
        warn_of_another_judge([editor.scores.info.judge], endpoint)
        job = _job(editor, scorer, endpoint, options)
        start = partial(BackgroundTry, job, partial(editor.keep, scorer))
        offer_job(job, "Try this version", lambda: server.start_scoring(start), main=True)
