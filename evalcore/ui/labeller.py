"""The name under which a browser labels. In a team's session, the server says who may use which."""

import os
from collections.abc import Sequence

import streamlit as st

from evalcore.store.labellers import (
    MAX_NAME_LENGTH,
    THE_FILE,
    Claim,
    claim_name,
    claims,
    name_key,
    spelled,
)
from evalcore.ui import browser, session
from evalcore.ui.elements import plain
from evalcore.ui.internals import rerun_every
from evalcore.ui.invitation import Role

CHECK_SECONDS = 2


def _claim() -> Claim | None:
    """This browser's latest, in a team's session."""
    own = [claim for claim in claims(session.workspace()) if claim.browser == session.browser_id()]
    return own[-1] if own else None


def name() -> str | None:
    """None for whoever may not label, or has yet to be given a name."""
    if session.role() not in (Role.OWNER, Role.GUEST):
        return None
    if session.server().invitation:
        claim = _claim()
        return _as_known(claim.name) if claim and claim.state == "granted" else None
    given = (browser.setting("labeller"), os.environ.get("USER"), os.environ.get("USERNAME"), "me")
    return _as_known(next(each for each in given if each and name_key(each) not in ("", THE_FILE)))


def _as_known(typed: str) -> str:
    return spelled(typed, session.labels().names.values())


def _known_names() -> list[str]:
    """A guest learns of nobody who labelled only other runs."""
    labels = session.labels()
    names = [*(labels.names.values() if session.is_owner() else labels.labellers)]
    return sorted((each for each in names if name_key(each) != THE_FILE), key=name_key)


def _take(key: str) -> None:
    session.require_labeller()
    if not (typed := _as_known(st.session_state[key] or "")):
        return
    if session.server().invitation:
        claim_name(session.workspace(), session.browser_id(), typed, trusted=session.is_owner())
    browser.remember("labeller", typed)


def _offer(names: Sequence[str]) -> None:
    if names:
        st.menu_button(
            "Known names", names, key="known name", format_func=plain, on_click=_take, args=["known name"]
        )


def show_name_box(current: str) -> None:
    st.session_state["labeller"] = current
    st.text_input(
        "Labelling as",
        key="labeller",
        max_chars=MAX_NAME_LENGTH,
        width=150,
        on_change=_take,
        args=["labeller"],
    )
    _offer([other for other in _known_names() if other != current])


def ask_for_name() -> None:
    claim = _claim()
    with st.container(width=520):
        st.header("Who is labelling?", anchor=False)
        st.write("Your labels and notes are saved under your name, which this browser will remember.")
        with st.form("name", border=False):
            st.text_input("Your name", browser.setting("labeller"), MAX_NAME_LENGTH, key="first name")
            st.form_submit_button("Start labelling", type="primary", on_click=_take, args=["first name"])
        _offer(_known_names())
        if claim and claim.state == "refused":
            st.error(f"The host did not let this browser label as {plain(claim.name)}. Give another name.")
        elif claim:
            _wait_for_the_host(claim)


@st.fragment
def _wait_for_the_host(claim: Claim) -> None:
    if _claim() != claim:
        st.rerun()
    rerun_every(CHECK_SECONDS, "name")
    st.info(
        f"**{plain(claim.name)}** is known here already. If that is you, wait until the host lets this"
        " browser in. If it is someone else, give another name.",
        icon=":material/hourglass_top:",
    )
