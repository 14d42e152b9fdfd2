"""What surrounds every screen: navigation, the open run, and the count of judge calls."""

from functools import cache
from typing import Any

import streamlit as st

from evalcore.judge.budget import judge_calls_made
from evalcore.report.rendering import VERDICT_VARIABLES, asset
from evalcore.ui import browser, hosting, navigation, session
from evalcore.ui.address import restore_from_address, show_link_problem, write_address
from evalcore.ui.elements import announce, explained, plain, select_name, show_why_started_over, start_over
from evalcore.ui.internals import STATIC, outlive_callback_errors, script, static_text
from evalcore.ui.invitation import Role
from evalcore.ui.sample import ABOUT_THE_SAMPLE
from evalcore.ui.server_state import ServerState

HEADER_PIXELS = 40


@cache
def _style(presenting: bool) -> str:
    sheets = ["app.css", "presenting.css"] if presenting else ["app.css"]
    app_styles = "".join(static_text(sheet) for sheet in sheets)
    unseen = "div:has(> .st-key-unseen) { display: none; }"
    return f"<style>:root {{{VERDICT_VARIABLES}}} {unseen} {asset('templates/case.css')} {app_styles}</style>"


def show(server: ServerState) -> None:
    st.set_page_config("evalcore", STATIC / "icon.svg", layout="wide")
    st.logo(STATIC / "logo.svg")
    outlive_callback_errors(announce)
    arriving = session.begin(server)
    if (role := session.role()) is None:
        _show_ended()
        return
    was_open = session.entry()
    has_questions = False
    # A container of its own, so that a message coming or going does not shift what is below it.
    with st.container(), explained():
        session.refresh()
        if arriving:
            has_questions = _launched_files_wait()
            restore_from_address()
        show_link_problem()
    screen = st.navigation(navigation.pages(role), position="top")
    st.html(_style(session.presenting()))
    if has_questions:
        navigation.go_to("data")
    if was_open and all(entry.id != was_open.id for entry in session.runs()):
        start_over(f"{was_open.name} was deleted in another tab or by a command. Import it again to use it.")
    show_why_started_over()
    with st.container(key="unseen"):
        # An address without a run is a fresh start, and not a reload.
        reloaded = arriving and "run" in st.query_params and session.entry() is not None
        browser.keep_for_tab(session.tunings_to_store(), session.recall_tunings, ask=reloaded)
    name = screen.url_path or navigation.HOME
    # The run picker alone makes the browser fetch twenty files, so the server's first board goes ahead of it.
    board_first = arriving and name == navigation.HOME and not server.first_fetch.is_set()
    if board_first:
        st.container(height=HEADER_PIXELS, border=False)
    else:
        _header(name)
    if server.invitation and (role is Role.OWNER or name != "label"):  # Label watches for itself.
        with st.container(key="session-watch"):
            hosting.watch()
    with explained():
        screen.run()
    if board_first:
        st.rerun()
    write_address()
    browser.write_cookies()


def _show_ended() -> None:
    def page() -> None:
        st.header("This invitation has ended", anchor=False)
        st.write("Your labels and notes are saved. To go on, ask the host for a new link.")

    # Under any address, since Streamlit would say that a screen which is gone was not found.
    pages = [st.Page(page, url_path=name, default=name == navigation.HOME) for name in navigation.ICONS]
    st.navigation(pages, position="hidden").run()


def _launched_files_wait() -> bool:
    if not (session.is_owner() and session.server().pending_files):
        return False
    from evalcore.ui.data.pending import launched_files_wait  # Here, so that other starts do not wait for it.

    return launched_files_wait()


def _header(screen: str) -> None:
    titles: dict[Any, str] = {entry.id: entry.title for entry in reversed(session.runs()) if entry.metrics}
    with st.container(key="header", horizontal=True, vertical_alignment="center"):
        if (opened := session.entry()) and session.presenting():
            st.subheader(plain(opened.name), anchor=False, width="content")
        elif opened:
            st.session_state["run picker"] = opened.id
            select_name(
                "Run",
                titles,
                key="run picker",
                on_change=lambda: session.open_run(st.session_state["run picker"]),
                label_visibility="collapsed",
                icon=":material/dataset:",
            )
        is_sample = session.server().wants_sample and session.run_id() in session.server().run_ids
        if is_sample and screen == navigation.HOME and not session.presenting():
            st.caption(ABOUT_THE_SAMPLE, width="content")
        scripts = script("history.js", "downloads.js", "reconnect.js")
        st.html(f"<script>{{{scripts}}}</script>", unsafe_allow_javascript=True, width="content")
        st.button("Refresh", key="refresh")  # Hidden. The scripts press it for a rerun.
        st.space("stretch")
        invitation = session.server().invitation
        if not session.is_owner():
            words = "You are a guest" if invitation else "Shared for viewing"
            st.badge(words, icon=f":material/{'group' if invitation else 'visibility'}:", color="gray")
        counting = " and counting" if session.server().is_scoring else ""
        st.caption(f"Judge calls since opening: **{judge_calls_made():,}**{counting}", width="content")
        if invitation and session.is_owner() and not session.presenting():
            hosting.show_invitation(invitation)
        if opened:
            _present_button(screen)


def _present_button(screen: str) -> None:
    if session.presenting():
        st.button("Leave", icon=":material/close_fullscreen:", on_click=session.set_presenting, args=[False])
        return
    stays = screen in navigation.FOR_A_MEETING
    pressed = st.button(
        "Present",
        key="present",
        icon=":material/co_present:",
        help="Large type and no set-up controls",
        on_click=(lambda: session.set_presenting(True)) if stays else None,
    )
    if pressed and not stays:  # Not in the callback, since this rerun would not find its own screen.
        session.set_presenting(True)
        navigation.go_to(navigation.HOME)
