"""Choosing and testing the judge."""

import streamlit as st

from evalcore.judge.client import run_sync
from evalcore.judge.endpoint import Endpoint
from evalcore.scoring.preflight import try_judge
from evalcore.ui.elements import explained, plain
from evalcore.ui.score.state import screen_state

INHERITED = "From the environment"
TYPED = "Another server"


def choose_judge() -> Endpoint | None:
    st.session_state.setdefault("judge from", TYPED if screen_state().base_url else INHERITED)
    source = st.segmented_control(
        "Judge from", (INHERITED, TYPED), key="judge from", required=True, label_visibility="collapsed"
    )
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
    state = screen_state()
    for key in ("base_url", "model"):
        st.session_state.setdefault(f"judge {key}", getattr(state, key))
    state.base_url = st.text_input("Base URL", key="judge base_url", placeholder="http://localhost:11434/v1")
    with st.container(horizontal=True):
        state.model = st.text_input("Model", key="judge model", placeholder="llama3.1")
        key = st.text_input(
            "Key, if it needs one",
            type="password",
            autocomplete="off",
            placeholder="Never saved",
            help="This server gets only the key typed here, and none from the environment.",
        )
    if not (state.base_url.strip() and state.model.strip()):
        return None
    return Endpoint(state.base_url, state.model.strip(), key.strip())
