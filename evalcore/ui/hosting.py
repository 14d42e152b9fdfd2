"""A team's session on every screen: the host's controls, and keeping each tab up with the others."""

from urllib.parse import urlsplit

import streamlit as st

from evalcore.store.labellers import answer_claim, claims, granted_names
from evalcore.ui import session
from evalcore.ui.elements import plain
from evalcore.ui.internals import rerun_every
from evalcore.ui.invitation import NO_TLS, Invitation, network_address

WATCH_SECONDS = 4


def show_invitation(invitation: Invitation) -> None:
    is_open = invitation.guest_secret is not None
    with st.popover("Invitation" if is_open else "Invitation ended", icon=":material/group_add:"):
        if is_open:
            st.write("Whoever has this link can read the runs that you started with, and label them.")
            st.code(invitation.guest_link(_address()), None, wrap_lines=True)
            st.caption(NO_TLS if _address().startswith("http:") else "")
            st.button("End the invitation", on_click=_change, args=[invitation, False])
            st.caption("That lets every guest out at once. Their labels stay.")
        else:
            st.write("The link no longer works, and the guests are out. Their labels stay.")
            st.button("Invite with a new link", on_click=_change, args=[invitation, True])


def _address() -> str:
    """The one that the host came by, such as a proxy's, unless only this machine can use it."""
    own = urlsplit(st.context.url or "")
    local = own.hostname in (None, "localhost", "127.0.0.1", "::1")
    return network_address() if local else f"{own.scheme}://{own.netloc}"


def _change(invitation: Invitation, to_open: bool) -> None:
    session.require_owner()
    if to_open:
        invitation.renew()
    else:
        invitation.end()


@st.fragment
def watch() -> None:
    """An ended invitation or a new decision reaches a tab that nobody touches."""
    if session.role() is None or session.missed_a_decision():
        st.rerun()
    rerun_every(WATCH_SECONDS, "session")
    if not session.is_owner():
        return
    for claim in claims(session.workspace()):
        if claim.state != "asked":
            continue
        known_as = granted_names(session.workspace()).get(claim.browser)
        who = f"{plain(known_as)}'s browser" if known_as else "A new browser"
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.markdown(
                f":material/person_alert: {who} asks to label as **{plain(claim.name)}**. It could"
                " then change that person's labels.",
                width="stretch",
            )
            for words, granted in (("Allow", True), ("Refuse", False)):
                if st.button(words, key=f"{words} {claim.browser} {claim.name}"):
                    answer_claim(session.workspace(), claim, granted=granted)
                    st.rerun()
