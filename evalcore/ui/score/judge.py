"""Choosing and testing the judge."""

import re

import streamlit as st

from evalcore.judge.client import run_sync
from evalcore.judge.endpoint import Endpoint
from evalcore.scoring.preflight import try_judge
from evalcore.ui import browser
from evalcore.ui.elements import explained, plain

INHERITED = "From the environment"
TYPED = "Another server"
# Only a host and a path of short words. A password, a query or a long part of a path could be a secret.
PLAIN_URL = re.compile(r"https?://[\w.:\[\]-]+(/[\w.-]{0,15})*")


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
    clicked = st.button("Test the judge (1 call)", icon=":material/network_check:", disabled=not usable)
    if clicked and endpoint:
        with explained(), st.spinner("Asking the judge"):
            st.success(plain(run_sync(try_judge(endpoint))), icon=":material/check_circle:")
    return endpoint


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
            type="password",
            autocomplete="off",
            placeholder="Never saved",
            help="This server gets only the key typed here, and none from the environment.",
        )
    browser.remember("judge_url", base_url if PLAIN_URL.fullmatch(base_url) else "")
    browser.remember("judge_model", model)
    return Endpoint(base_url, model, key.strip()) if base_url and model else None
