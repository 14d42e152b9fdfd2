"""The decision log: restore an entry, or set two side by side."""

import streamlit as st

from evalcore.analysis.cases import flipped
from evalcore.policy.decision import policy_text
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import Counts
from evalcore.store.decisions import LogEntry
from evalcore.ui import session
from evalcore.ui.cases import current_page, show_cases, show_pages
from evalcore.ui.elements import bullets, plain
from evalcore.ui.internals import download_button
from evalcore.wording import counted, exact_percent

ENTRIES_A_PAGE = 5
CURRENT = "The current policy"


def show_log() -> None:
    entries = session.logged_decisions()
    st.subheader("The log", anchor=False)
    if not entries:
        st.caption(
            "No decision is saved yet. Each one stays here with its counts and evidence, ready to restore."
        )
        return
    for entry in entries[current_page(len(entries), "log", ENTRIES_A_PAGE)]:
        _show_entry(entry)
    show_pages(len(entries), "log", ENTRIES_A_PAGE)
    _show_side_by_side({f"{entry.id}. {entry.decision.name}": entry.decision.policy for entry in entries})


def _show_entry(entry: LogEntry) -> None:
    decision = entry.decision
    record = entry.decision.evidence
    in_force = decision == session.decision()
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"**{entry.id}\\. {plain(decision.name)}** &nbsp; :gray[{plain(entry.created[:16])} UTC]",
                width="stretch",
            )
            st.button(
                "In force" if in_force else "Restore",
                key=f"restore {entry.id}",
                on_click=session.adopt,
                args=[decision],
                disabled=in_force,
            )
            download_button("Download", policy_text(decision), "policy.toml", key=f"get {entry.id}")
        needed = f"{decision.policy.summary}; {exact_percent(decision.policy.min_pass_rate)} must pass."
        if record:
            needed += f" On {record.run}: {Counts(record.passed, record.failed, record.unscored)}."
        st.markdown(plain(needed))
        if decision.note:
            st.text(decision.note)
        if record:
            st.expander("Evidence").markdown(bullets(record.findings))


def _show_side_by_side(saved: dict[str, Policy]) -> None:
    st.subheader("Two policies side by side", anchor=False)
    policies = {CURRENT: session.policy()} | saved
    names = list(policies)
    start = (2, 1) if len(saved) > 1 else (1, 0)
    columns = st.columns(2, gap="medium")
    first, second = (
        policies[column.selectbox(label, names, index)]
        for column, label, index in zip(columns, ("From", "To"), start, strict=True)
    )
    for column, policy, other in zip(columns, (first, second), (second, first), strict=True):
        with column.container(border=True):
            st.markdown(f"**{plain(session.verdicts(policy).counts)}** on {plain(session.run().name)}")
            st.markdown(_settings(policy, other))
    differing = flipped(session.verdicts(first), session.verdicts(second))
    st.markdown(f"**The verdict differs on {counted(len(differing), 'case')}**")
    if len(differing):
        show_cases(differing, "policy cases", under=second, before=first)


def _need(min_pass_rate: float, min_cases: int, scope: str) -> str:
    return f"{exact_percent(min_pass_rate)} of {scope} must pass" + (
        f", of at least {min_cases:,}" if min_cases else ""
    )


def _lines(policy: Policy, names: list[str]) -> list[str]:
    return [
        *(f"{name}: {policy.rule(name)}" for name in names),
        _need(policy.min_pass_rate, policy.min_cases, "all cases"),
        *(_need(need.min_pass_rate, need.min_cases, need.scope) for need in policy.tag_needs),
    ]


def _settings(policy: Policy, other: Policy) -> str:
    """What differs is in bold."""
    names = sorted({*policy.rules, *other.rules})
    theirs = _lines(other, names)
    return "\n".join(
        f"- {plain(line)}" if line in theirs else f"- **{plain(line)}**" for line in _lines(policy, names)
    )
