"""Setting what a run needs: a pass rate and a number of cases, overall and for a tag."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evalcore.analysis.gate import Check
from evalcore.analysis.needs import NeedResult
from evalcore.analysis.proposed_rate import propose_pass_rate
from evalcore.analysis.rates import tag_choices
from evalcore.policy.rules import TagNeed
from evalcore.ui import session
from evalcore.ui.elements import plain
from evalcore.wording import exact_percent, listed, percent

MET = (":blue[✓ met]", ":orange[✕ not met]", ":gray[? unknown]")
WIDTHS = (6, 3.4, 3.4, 0.8)
BASELINE_HELP = (
    "`evalcore check --baseline` fails if the pass rate has fallen by more than this, and noise does not"
    " explain the fall. Set the pass rate of all cases to 0 to go by the baseline alone."
)


def show_needs(check: Check) -> None:
    st.subheader("What a run needs", anchor=False)
    with st.container(gap="small", key="needs"):
        for column, heading in zip(_row()[1:], ("Pass rate (%)", "Fewest cases"), strict=False):
            column.caption(heading)
        for position, need in enumerate(check.needs):
            _show_need(position, need, told=need.sentence in check.reason)
        _show_max_drop()
    _offer_tags()
    _propose_pass_rate(check)
    _propose_min_cases(check)


def _row() -> Sequence[DeltaGenerator]:
    """Stacked on a phone, the boxes would part from their headings."""
    return st.columns(WIDTHS, vertical_alignment="center", wrap=False)


def _change(position: int, **changes: Any) -> None:
    """`position` is that in `Check.needs`, where the need on all cases comes first."""
    policy = session.policy()
    if position == 0:
        session.set_policy(replace(policy, **changes))
    else:
        needs = list(policy.tag_needs)
        needs[position - 1] = replace(needs[position - 1], **changes)
        session.set_policy(replace(policy, tag_needs=tuple(needs)))


def _remove(scope: str) -> None:
    kept = tuple(need for need in session.policy().tag_needs if need.scope != scope)
    session.set_policy(replace(session.policy(), tag_needs=kept))


def _show_need(position: int, need: NeedResult, *, told: bool) -> None:
    """`told`: the gate's reason, at the top of the screen, has this need's counts."""
    rate_key = f"pass rate {position} {need.scope}"
    cases_key = f"fewest cases {position} {need.scope}"
    st.session_state[rate_key] = round(need.min_pass_rate * 100, 7)
    st.session_state[cases_key] = need.min_cases or None
    about, rate, cases, cross = _row()
    counts = need.counts
    now = "no such case"
    if counts.pass_rate is not None:
        now = f"{percent(counts.pass_rate, need.min_pass_rate)} of {counts.total:,} pass"
    state = MET[need.status] if told else f"{now} &nbsp; {MET[need.status]}"
    about.markdown(f"**{plain(need.scope or 'All cases')}**  \n{state}")
    rate.number_input(
        plain(f"Percent of {need.scope or 'all'} cases that must pass"),
        min_value=0.0,
        max_value=100.0,
        step=1.0,
        format="%g",
        key=rate_key,
        on_change=lambda: _change(position, min_pass_rate=round(st.session_state[rate_key] / 100, 9)),
        label_visibility="collapsed",
    )
    cases.number_input(
        plain(f"Fewest cases {f'with {need.scope}' if need.scope else 'in all'}"),
        min_value=0,
        value=None,
        placeholder="Any",
        key=cases_key,
        on_change=lambda: _change(position, min_cases=st.session_state[cases_key] or 0),
        label_visibility="collapsed",
    )
    if need.scope:
        cross.button(
            ":material/close:",
            key=f"remove {position} {need.scope}",
            type="tertiary",
            help="Remove",
            on_click=_remove,
            args=[need.scope],
        )


def _show_max_drop() -> None:
    key = "max drop"
    st.session_state[key] = round(session.policy().max_drop * 100, 7)
    about, fall, *_ = _row()
    about.markdown("**Against a baseline**  \nPoints it may fall by", help=BASELINE_HELP)
    fall.number_input(
        "Points by which the pass rate may fall from a baseline",
        min_value=0.0,
        max_value=100.0,
        step=1.0,
        format="%g",
        key=key,
        on_change=lambda: _change(0, max_drop=round(st.session_state[key] / 100, 9)),
        label_visibility="collapsed",
    )


def _propose_pass_rate(check: Check) -> None:
    proposal = propose_pass_rate(check.verdicts)
    if proposal is None or check.run.incomplete:
        return
    text, button = st.columns([3, 1], vertical_alignment="center")
    finding, _, why = proposal.reason.partition(": ")
    text.caption(plain(f"{finding}." if why else finding), help=plain(why) or None)
    if proposal.rate not in (0, check.policy.min_pass_rate):
        button.button(
            f"Require {exact_percent(proposal.rate)}",
            on_click=lambda: _change(0, min_pass_rate=proposal.rate),
            width="stretch",
        )


def _offer_tags() -> None:
    policy = session.policy()
    taken = {(need.tag, need.value) for need in policy.tag_needs}
    if not (
        choices := {name: pair for name, pair in tag_choices(session.run()).items() if pair not in taken}
    ):
        return

    def add() -> None:
        if choice := st.session_state["new need"]:
            needs = (*session.policy().tag_needs, TagNeed(*choices[choice]))
            session.set_policy(replace(session.policy(), tag_needs=needs))
        st.session_state["new need"] = None

    label = "Add a need for a tag"
    st.selectbox(
        label, choices, None, key="new need", placeholder=label, on_change=add, label_visibility="collapsed"
    )


def _propose_min_cases(check: Check) -> None:
    unset = {at: need for at, need in enumerate(check.needs) if need.counts.total and not need.min_cases}
    if not unset or check.run.incomplete:
        return

    def accept() -> None:
        for position, need in unset.items():
            _change(position, min_cases=need.proposed_min_cases)

    proposal = listed([need.cases(need.proposed_min_cases) for need in unset.values()])
    text, button = st.columns([3, 1], vertical_alignment="center")
    text.caption(plain(f"So that a run cannot pass by losing cases, require at least {proposal}."))
    button.button("Require them", on_click=accept, width="stretch")
