"""How fast a job may call its judge, and how much it may spend."""

from dataclasses import replace
from typing import Any

import streamlit as st

from evalcore.limits import MAX_REPEATS
from evalcore.scoring.job import DEFAULT_CONCURRENCY, MAX_CONCURRENCY
from evalcore.store.draft import ScoringOptions
from evalcore.ui.score.state import ScoreScreenState


def choose_options(options: ScoringOptions, *, whole_run: bool = True) -> None:
    """The workspace holds them, so that no limit is lifted by leaving the screen."""
    shown = replace(options, concurrency=options.concurrency or DEFAULT_CONCURRENCY)

    def kept(name: str) -> dict[str, Any]:
        key = f"scoring option {name}"
        st.session_state[key] = getattr(shown, name)
        return {
            "key": key,
            "on_change": lambda: ScoreScreenState.read().save_option(name, st.session_state[key]),
        }

    with st.container(horizontal=True):
        st.number_input("Calls at a time", 1, MAX_CONCURRENCY, **kept("concurrency"))
        if whole_run:
            st.number_input(
                "Repeats", 1, MAX_REPEATS, help="Ask again to see how steady the judge is.", **kept("repeats")
            )
    with st.container(horizontal=True):
        st.number_input("Call limit", 1, value=None, placeholder="No limit", **kept("max_calls"))
        st.number_input(
            "Cost limit in dollars",
            0.0,
            value=None,
            step=1.0,
            format="%g",
            placeholder="No limit",
            **kept("max_cost"),
        )
    if whole_run:
        st.toggle(
            "Send in batches, at half the price",
            help="OpenAI's or Groq's batch service answers within 24 hours, and its rate limit does not "
            "apply.",
            **kept("batch"),
        )
