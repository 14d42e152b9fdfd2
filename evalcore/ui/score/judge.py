"""Choosing and testing the judge."""

import re
from dataclasses import replace

import streamlit as st

from evalcore.judge.endpoint import REASONING_EFFORTS, Endpoint
from evalcore.judge.threads import run_sync
from evalcore.scoring.trials import try_judge
from evalcore.ui import browser, session
from evalcore.ui.elements import explained, plain

INHERITED = "From the environment"
TYPED = "Another server"
# Only a host, a path of short words and Azure's version. Anything else in an address could be a secret.
PLAIN_URL = re.compile(r"https?://[\w.:\[\]-]+(/[\w.-]{0,15})*(\?api-version=[\d-]{10}(-preview)?)?")


def choose_judge() -> Endpoint | None:
    st.session_state.setdefault("judge from", TYPED if browser.setting("judge") == TYPED else INHERITED)
    source = st.segmented_control(
        "Judge from", (INHERITED, TYPED), key="judge from", required=True, label_visibility="collapsed"
    )
    browser.remember("judge", TYPED if source == TYPED else "")
    endpoint = None
    with explained():
        endpoint = _typed() if source == TYPED else _inherited()
    usable = endpoint is not None and not endpoint.lacks_key
    with st.container(horizontal=True, vertical_alignment="bottom"):
        effort = _effort(endpoint.reasoning_effort if endpoint else "")
        endpoint = endpoint and replace(endpoint, reasoning_effort=effort)
        clicked = st.button("Test the judge (1 call)", icon=":material/network_check:", disabled=not usable)
    if clicked and endpoint:
        with explained(), st.spinner("Asking the judge"):
            session.require_owner()
            st.success(plain(run_sync(try_judge(endpoint))), icon=":material/check_circle:")
    return endpoint


def _effort(from_environment: str) -> str:
    choices = ("", *REASONING_EFFORTS)
    remembered = browser.setting("judge_effort")
    effort = st.selectbox(
        "Reasoning effort",
        choices,
        choices.index(remembered) if remembered in choices else 0,
        format_func=lambda choice: (
            choice or (f"{from_environment} (as set)" if from_environment else "automatic")
        ),
        key="judge effort",
        help="Automatic turns reasoning off where a model needs that for temperature 0 and weighted grades. "
        "With reasoning, grades vary more and cost more than the estimate.",
        persist_state="session",
    )
    browser.remember("judge_effort", effort)
    return effort or from_environment


def _inherited() -> Endpoint:
    endpoint = Endpoint.from_environment()
    if endpoint.lacks_key:
        st.info(
            "No judge is set up. Choose **Another server**, or start evalcore with `OPENAI_API_KEY` or "
            "`GROQ_API_KEY` set. Metrics marked *no key* run without one."
        )
    else:
        st.write(f"**{plain(endpoint.model)}** at {plain(endpoint.host)}")
    return endpoint


def _typed() -> Endpoint | None:
    base_url = st.text_input(
        "Base URL",
        browser.setting("judge_url"),
        key="judge url",
        placeholder="http://localhost:11434/v1",
        help="This browser remembers the address, unless it could hold a password or a key.",
        autocomplete="off",
        persist_state="session",
    ).strip()
    with st.container(horizontal=True):
        model = st.text_input(
            "Model",
            browser.setting("judge_model"),
            key="judge model",
            placeholder="llama3.1",
            persist_state="session",
        ).strip()
        key = st.text_input(
            "Key, if it needs one",
            key="judge key",
            type="password",
            autocomplete="off",
            placeholder="Never saved",
            help="This server gets only the key typed here. Reloading or closing the tab forgets it.",
            persist_state="session",
        )
    browser.remember("judge_url", base_url if PLAIN_URL.fullmatch(base_url) else "")
    browser.remember("judge_model", model)
    return Endpoint(base_url, model, key.strip()) if base_url and model else None
