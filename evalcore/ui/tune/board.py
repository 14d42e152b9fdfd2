"""The live board in the app. The browser counts during a drag, and tells Python on release."""

from dataclasses import replace
from typing import Any
from zlib import crc32

import streamlit as st

from evalcore.board import board_policy, board_scores, board_script, board_style
from evalcore.policy.rules import Policy, Rule
from evalcore.ui import session
from evalcore.ui.internals import static_text

_board = st.components.v2.component(
    "evalcore_board",
    html='<div class="board">\n<p class="loading">Loading scores…</p></div>',
    css=board_style() + static_text("board_host.css"),
    js=board_script() + static_text("mount_board.js"),
)


def show_board() -> None:
    run = session.run()
    pinned = session.verdicts(session.pinned())
    scores = board_scores(run)
    names = list(run.metrics)
    key = f"board-{session.run_id()}-{crc32(repr(names).encode())}"  # New labels leave the board in place.

    def with_rules(edited: list[dict[str, Any]]) -> Policy:
        policy = session.policy()
        rules = dict(policy.rules)
        for name, fields in zip(names, edited, strict=True):
            # A metric that the policy does not name stays unnamed until the user changes it.
            if (rule := Rule(**fields)) != policy.rule(name):
                rules[name] = rule
        return replace(policy, rules=rules)

    def take_edit() -> None:
        edit = st.session_state[key].edit
        st.session_state["board heard"] = edit["id"]  # First, so that the board gives up an edit that fails.
        if edit["pin"]:
            session.pin(with_rules(edit["pin"]))
        session.set_policy(with_rules(edit["rules"]))

    data = {
        "address": session.server().offer(scores, session.run_id()),
        "layout": scores.layout,
        "policy": board_policy(session.verdicts()),
        "pinned": board_policy(pinned) | {"passed": pinned.counts.passed},
        "heard": st.session_state.get("board heard", 0),
        "presenting": session.presenting(),
    }
    _board(key=key, data=data, on_edit_change=take_edit)
