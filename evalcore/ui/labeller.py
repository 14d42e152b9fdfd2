"""The name under which a browser labels. In a team's session, the server says who may use which."""

import os
from collections.abc import Sequence

import streamlit as st

from evalcore.store.labellers import (
    MAX_NAME_LENGTH,
    THE_FILE,
    NameClaim,
    claim_name,
    claims,
    drop_request,
    granted_names,
    name_key,
    spelled,
)
from evalcore.ui import browser, session
from evalcore.ui.elements import plain
from evalcore.ui.internals import rerun_every
from evalcore.ui.invitation import Role

CHECK_SECONDS = 2


def _request() -> NameClaim | None:
    """This browser's request for a known name, unless the host has granted it."""
    own = (claim for claim in claims(session.workspace()) if claim.browser == session.browser_id())
    return next((claim for claim in own if claim.state != "granted"), None)


def name() -> str | None:
    """None for whoever may not label, or has yet to be given a name."""
    if session.role() not in (Role.OWNER, Role.GUEST):
        return None
    if session.server().invitation:
        granted = granted_names(session.workspace()).get(session.browser_id())
        return _as_known(granted) if granted else None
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
    with st.container(width=520):
        st.header("Who is labelling?", anchor=False)
        st.write("Your labels and notes are saved under your name, which this browser will remember.")
        with st.form("name", border=False):
            st.text_input("Your name", browser.setting("labeller"), MAX_NAME_LENGTH, key="first name")
            st.form_submit_button("Start labelling", type="primary", on_click=_take, args=["first name"])
        _offer(_known_names())
        show_request()


def show_request() -> None:
    if (claim := _request()) is None:
        return
    if claim.state == "asked":
        _wait_for_the_host(claim)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.error(f"The host did not let this browser label as {plain(claim.name)}.")
        st.button("OK", on_click=drop_request, args=[session.workspace(), claim.browser])


@st.fragment
def _wait_for_the_host(claim: NameClaim) -> None:
    if _request() != claim:
        st.rerun()
    rerun_every(CHECK_SECONDS, "name")
    st.info(
        f"**{plain(claim.name)}** is known here already. If that is you, wait until the host lets this"
        " browser in. If it is someone else, give another name.",
        icon=":material/hourglass_top:",
    )
