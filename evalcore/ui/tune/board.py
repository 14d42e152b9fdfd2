"""The live board in the app. The browser counts during a drag, and tells Python on release."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from secrets import token_hex
from zlib import crc32

import numpy as np
import streamlit as st

from evalcore.board import board_layout, board_policy, board_scores, board_script, board_style
from evalcore.board.hosting import after_edit
from evalcore.policy.blends import blend_name
from evalcore.run import OVERALL
from evalcore.ui import session
from evalcore.ui.internals import static_text
from evalcore.ui.view import keep, value

_board = st.components.v2.component(
    "evalcore_board",
    html='<div class="board">\n<p class="loading">Loading scores…</p></div>',
    css=board_style() + static_text("board_host.css"),
    js=board_script() + static_text("mount_board.js"),
)
_advice = st.components.v2.component(
    "evalcore_board_advice",
    css=".st-key-board-advice { display: none; }",
    js=static_text("board_advice.js"),
    isolate_styles=False,
)


@dataclass(frozen=True)
class AdviceCard:
    """What the card beside the counts says."""

    finding: str
    detail: str = ""
    button: str = ""
    link: str = ""  # To the whole recommendation, further down.
    applied: bool = False


def has_labels() -> bool:
    run = session.run()
    return any(run.labels_for(scope) for scope in [OVERALL, *run.metrics])


def _key() -> str:
    """New labels leave the board in place."""
    return f"board-{session.run_id()}-{crc32(repr(list(session.run().metrics)).encode())}"


def show_board() -> None:
    run = session.run()
    pinned = session.verdicts(session.pinned())
    scores = board_scores(session.scored_run())
    key = _key()
    tags = list(run.tags.columns)
    first_tag = tags[0] if tags else None

    def take_edit() -> None:
        edit = st.session_state[key].edit
        st.session_state["board heard"] = edit["id"]  # First, so that the board gives up an edit that fails.
        policy, pin = after_edit(session.policy(), session.pinned(), run, edit)
        session.pin(pin)
        session.set_policy(policy)

    def take_view() -> None:
        view = st.session_state[key].view
        keep("more controls", bool(view["more"]), False)
        keep("chart tag", next((tag for tag in tags if tag == view.get("tag")), first_tag), first_tag)

    data = {
        "key": key,
        "visit": st.session_state.setdefault("board visit", token_hex(4)),
        "address": session.server().offer(scores, session.run_id()),
        "layout": board_layout(scores, run),
        "policy": board_policy(session.verdicts()),
        "pinned": board_policy(pinned, run) | {"passed": pinned.counts.passed},
        "heard": st.session_state.get("board heard", 0),
        "presenting": session.presenting(),
        "advised": has_labels() or not session.presenting(),
        "view": {"more": value("more controls", False), "tag": value("chart tag", first_tag, tags)},
    }
    _board(key=key, data=data, on_edit_change=take_edit, on_view_change=take_view)


def fill_advice_card(card: AdviceCard, on_press: Callable[[], None] = lambda: None) -> bool:
    """Once in a rerun, at any time after `show_board`. True if the card's button was pressed."""
    applied = board_policy(session.verdicts())["rules"] if card.applied else None
    data = asdict(card) | {"board": _key(), "applied": applied}
    return bool(_advice(key="board-advice", data=data, on_pressed_change=on_press).pressed)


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
