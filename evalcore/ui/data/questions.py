"""What a file leaves open, each with the control that settles it."""

import re
from collections import defaultdict

import streamlit as st

from evalcore.importers import ImportQuestion, Preview
from evalcore.scale import Scale
from evalcore.ui.data.columns import confirmed_scores
from evalcore.ui.data.pending import PendingFile
from evalcore.ui.elements import plain
from evalcore.wording import listed

UNSCORED = "unscored"
_ICON = ":material/help:"


def show_questions(pending: PendingFile, preview: Preview) -> None:
    by_topic: dict[str, list[ImportQuestion]] = defaultdict(list)
    for question in preview.questions:
        by_topic[question.topic].append(question)
    if by_topic["twins"]:
        _ask_twins(pending, preview, by_topic["twins"][0])
        return
    if by_topic["mapping"]:
        _ask(by_topic["mapping"][0], "Confirm that, or change their roles below.")
        st.button(
            "These are the scores",
            type="primary",
            on_click=lambda: pending.rearrange(
                columns={**pending.options.columns, **confirmed_scores(preview)}
            ),
        )
        return  # Scales and words can wait until it is known which columns count.
    for question in by_topic["sheet"][:1] + by_topic["columns"][:1]:
        _ask(question, "Choose below.")
    for question in by_topic["summary"]:
        _ask(question, "Which is it?")
        with st.container(horizontal=True):
            for label, summary in (("Count it as a case", False), ("Leave it out as a summary", True)):
                st.button(label, on_click=pending.answer, kwargs={"summary_rows": summary})
    for question in by_topic["repeats"]:
        other_way = " If a column tells runs apart, give it the role “run” below." if preview.columns else ""
        _ask(question, f"Remove the copy from the file, or average the two.{other_way}")
        st.button("Average them as repeats", on_click=lambda: pending.answer(merge_repeats=True))
    if by_topic["direction"]:
        _ask_version(pending, [question.metric for question in by_topic["direction"]])
    if by_topic["scale"]:
        _ask_scales(pending, by_topic["scale"])
    for question in by_topic["words"][:1]:
        _ask(question, "Say what each word is worth.")
    _show_words(pending, preview)


def _ask(question: ImportQuestion, then: str) -> None:
    st.warning(f"{plain(question.problem[0].upper() + question.problem[1:])} {then}", icon=_ICON)


def _ask_twins(pending: PendingFile, preview: Preview, question: ImportQuestion) -> None:
    _ask(question, "Choose the one to keep, or keep each with the role that it has below.")
    twins = question.columns
    answers = {
        f"Keep only “{plain(kept)}”": {other: "ignore" for other in twins if other != kept} for kept in twins
    }
    answers["Keep each"] = {header: preview.columns[header] for header in twins[1:]}
    earlier = {header: role for header, role in pending.options.columns.items() if header not in twins[1:]}
    with st.container(horizontal=True):
        for label, roles in answers.items():
            st.button(label, on_click=pending.rearrange, kwargs={"columns": earlier | roles})


def _ask_version(pending: PendingFile, metrics: list[str]) -> None:
    st.warning(
        f"Which DeepEval wrote this file? {plain(listed(metrics))} counted faults up to 4.1 and clean "
        "answers since, and these rows fit both.",
        icon=_ICON,
    )
    with st.container(horizontal=True):
        for label, low in (
            ("4.2 or later: higher is better", False),
            ("4.1 or earlier: lower is better", True),
        ):
            directions = {**pending.options.lower_is_better, **dict.fromkeys(metrics, low)}
            st.button(label, on_click=pending.answer, kwargs={"lower_is_better": directions})


def _ask_scales(pending: PendingFile, questions: list[ImportQuestion]) -> None:
    others = [question.metric for question in questions[1:]]
    also = f"The same goes for {plain(listed(others))}. " if others else ""
    _ask(questions[0], f"{also}Confirm the scale, or choose one below.")
    by_scale: dict[Scale, list[str]] = defaultdict(list)
    for question in questions:
        if question.likely_scale:
            by_scale[question.likely_scale].append(question.metric)
    with st.container(horizontal=True):
        for scale, metrics in by_scale.items():
            which = plain(metrics[0]) if len(metrics) == 1 else f"these {len(metrics)} metrics"
            scales = {**pending.options.scales, **dict.fromkeys(metrics, scale)}
            st.button(
                f"Use {scale} for {which}", type="primary", on_click=pending.answer, kwargs={"scales": scales}
            )
        st.button("Leave such scores unscored", on_click=lambda: pending.answer(unscore_outside=True))


def _show_words(pending: PendingFile, preview: Preview) -> None:
    words = dict.fromkeys(word for met in preview.words.values() for word in met)
    if not words:
        return
    with st.container(horizontal=True):
        for word in words:
            worth = pending.options.words.get(word)
            shown = None if word not in pending.options.words else UNSCORED if worth is None else f"{worth:g}"
            key = pending.widget(f"word {word}", shown)
            st.selectbox(
                f"“{plain(word)}” is worth",
                dict.fromkeys(["1", "0.5", "0", UNSCORED, shown or "1"]),
                key=key,
                placeholder="Choose or type",
                accept_new_options=True,
                on_change=_set_word,
                args=(pending, word, key),
                width=190,
            )


def _set_word(pending: PendingFile, word: str, key: str) -> None:
    entered = (st.session_state[key] or "").strip().replace(",", ".")
    if entered == UNSCORED or re.fullmatch(r"-?\d*\.?\d+", entered):
        pending.answer(words={**pending.options.words, word: None if entered == UNSCORED else float(entered)})
    else:
        pending.error = f"A word is worth a number, or is unscored; {entered!r} is neither."
