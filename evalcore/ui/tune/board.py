"""The live board in the app. The browser counts during a drag, and tells Python on release."""

from dataclasses import replace
from zlib import crc32

import numpy as np
import streamlit as st

from evalcore.board import (
    board_layout,
    board_policy,
    board_scores,
    board_script,
    board_style,
    with_board_rules,
)
from evalcore.policy.blends import blend_name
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
    scores = board_scores(session.scored_run())
    names = list(run.metrics)
    key = f"board-{session.run_id()}-{crc32(repr(names).encode())}"  # New labels leave the board in place.

    def take_edit() -> None:
        edit = st.session_state[key].edit
        st.session_state["board heard"] = edit["id"]  # First, so that the board gives up an edit that fails.
        if edit["pin"]:
            session.pin(with_board_rules(session.policy(), run, edit["pin"]))
        policy = with_board_rules(session.policy(), run, edit["rules"])
        if edit.get("restore"):  # The pin has other blends, and so other rows than the board could send.
            policy = replace(policy, rules=session.pinned().rules, blends=session.pinned().blends)
        session.set_policy(policy.without([edit["remove"]]) if "remove" in edit else policy)

    data = {
        "address": session.server().offer(scores, session.run_id()),
        "layout": board_layout(scores, run),
        "policy": board_policy(session.verdicts()),
        "pinned": board_policy(pinned, run) | {"passed": pinned.counts.passed},
        "heard": st.session_state.get("board heard", 0),
        "presenting": session.presenting(),
    }
    _board(key=key, data=data, on_edit_change=take_edit)


def offer_blend() -> None:
    if len(session.run().metrics) > 1 and not session.policy().blends and not session.presenting():
        st.button(
            "Add a blend",
            type="tertiary",
            icon=":material/add:",
            help="One threshold on a weighted mean of metrics. It starts score-only, so no verdict changes.",
            on_click=_add_blend,
        )


def _add_blend() -> None:
    """Of the gating metrics or, unless there are several, of all."""
    from evalcore.stats.blend import standard_weights

    run = session.scored_run()
    scored = [name for name, metric in run.metrics.items() if not np.isnan(metric.scores).all()]
    gating = [name for name in scored if session.policy().rule(name).gates]
    parts = gating if len(gating) > 1 else scored or list(run.metrics)
    weights = standard_weights(np.column_stack([run.metrics[name].scores for name in parts]))
    blend = dict(zip(parts, weights.tolist(), strict=True))
    session.set_policy(session.policy().with_blend(blend_name(run), blend))
