"""Setting the pass rate that a run needs, overall and for a tag."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from evalcore.analysis.gate import Gate, NeedResult
from evalcore.analysis.rates import tag_choices
from evalcore.policy.rules import TagNeed
from evalcore.ui import session
from evalcore.ui.elements import plain
from evalcore.wording import percent

MET = (":blue[✓ met]", ":orange[✕ not met]", ":gray[? unknown]")


def _set_overall(rate: float) -> None:
    session.set_policy(replace(session.policy(), min_pass_rate=rate))


def _set_for_tag(tag: str, value: str, rate: float | None) -> None:
    """No rate removes the need."""
    rates = {(need.tag, need.value): need.min_pass_rate for need in session.policy().tag_needs}
    kept = (rates | {(tag, value): rate}).items()
    needs = tuple(TagNeed(*scope, needed) for scope, needed in kept if needed is not None)
    session.set_policy(replace(session.policy(), tag_needs=needs))


def _show_need(
    need: NeedResult, change: Callable[[float], None], remove: Callable[[], None] | None = None
) -> None:
    key, counts = f"need {need.scope}", need.counts
    st.session_state[key] = round(need.needed * 100, 7)
    about, box, cross = st.columns([7, 3, 1], vertical_alignment="center")
    now = "no such case" if counts.pass_rate is None else f"{percent(counts.pass_rate, need.needed)} pass"
    about.markdown(f"**{plain(need.scope or 'All cases')}**: {now} &nbsp; {MET[need.status]}")
    box.number_input(
        plain(f"Percent of {need.scope or 'all'} cases that must pass"),
        min_value=0.0,
        max_value=100.0,
        step=1.0,
        format="%g",
        key=key,
        on_change=lambda: change(round(st.session_state[key] / 100, 9)),
        label_visibility="collapsed",
        icon=":material/percent:",
    )
    if remove:
        cross.button(":material/close:", key=f"remove {key}", type="tertiary", help="Remove", on_click=remove)


def show_needs(gate: Gate) -> None:
    st.subheader("The pass rate that a run needs", anchor=False)
    overall, *tagged = gate.needs
    _show_need(overall, _set_overall)
    for wanted, need in zip(session.policy().tag_needs, tagged, strict=True):
        change = partial(_set_for_tag, wanted.tag, wanted.value)
        _show_need(need, change, partial(change, None))
    if not (choices := tag_choices(session.run())):
        return

    def add() -> None:
        if choice := st.session_state["new need"]:
            _set_for_tag(*choices[choice], 1.0)
        st.session_state["new need"] = None

    label = "Add a need for a tag"
    st.selectbox(
        label, choices, None, key="new need", placeholder=label, on_change=add, label_visibility="collapsed"
    )
