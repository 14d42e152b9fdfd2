"""The decision log: restore, rename or withdraw an entry, or set two side by side."""

import streamlit as st

from evalcore.analysis.cases import flipped
from evalcore.analysis.record import recorded_counts, recorded_status
from evalcore.calibration import recorded
from evalcore.policy.blends import blend_sentences
from evalcore.policy.decision import policy_text
from evalcore.policy.evidence import Evidence
from evalcore.policy.rules import Policy
from evalcore.store.decisions import LogEntry, rename_decision, restore_decision, withdraw_decision
from evalcore.ui import session
from evalcore.ui.cases import current_page, show_cases, show_pages
from evalcore.ui.elements import STATUS_SIGNS, bullets, plain
from evalcore.ui.internals import download_button
from evalcore.wording import counted, exact_percent

ENTRIES_A_PAGE = 5
MAX_NAME_LENGTH = 120
CURRENT = "The current policy"


def show_log() -> None:
    entries = session.logged_decisions()
    own = [entry for entry in entries if entry.run_id == session.run_id()]
    st.subheader("The log", anchor=False)
    if not own:
        st.caption(
            "No decision is saved for this run yet. Each one stays here with its counts and evidence, and the"
            " latest is in force in every browser."
        )
    _show_entries(own, "log")
    if others := [entry for entry in entries if entry not in own]:
        st.markdown("**Decisions on other runs**")
        _show_entries(others, "other log")
    if standing := [entry for entry in entries if not entry.withdrawn]:
        _show_side_by_side(
            {f"{entry.id}. {entry.decision.name}": entry.decision.policy for entry in standing}
        )


def _show_entries(entries: list[LogEntry], key: str) -> None:
    if entries:
        for entry in entries[current_page(len(entries), key, ENTRIES_A_PAGE)]:
            _show_entry(entry)
        show_pages(len(entries), key, ENTRIES_A_PAGE)


def _show_entry(entry: LogEntry) -> None:
    decision = entry.decision
    policy = decision.policy
    with st.container(border=True, gap="xsmall", key=f"decision-{entry.id}"):
        with st.container(horizontal=True, vertical_alignment="center"):
            badge = ":gray-badge[Withdrawn]" if entry.withdrawn else ""
            badge = ":blue-badge[In force]" if entry == session.decision_in_force() else badge
            st.markdown(
                f"**{entry.id}\\. {plain(decision.name)}** &nbsp; {badge} &nbsp;"
                f" :gray[{plain(entry.created[:16])} UTC]",
                width="stretch",
            )
            _show_actions(entry)
        if decision.evidence:
            _show_outcome(entry, decision.evidence)
        st.markdown(
            plain(" ".join([f"{policy.summary}; {'; '.join(_needs(policy))}.", *blend_sentences(policy)]))
        )
        for guarantee in recorded.guarantees(decision):
            st.markdown(f":material/verified: {plain(guarantee)}")
        if entry.grounds.labelled_by:
            st.caption(plain(f"Labelled by {entry.grounds.labelled_by}."))
        if decision.note:
            st.text(decision.note)
        if sentences := recorded.details(decision):
            st.expander("Evidence").markdown(bullets(sentences))


def _show_outcome(entry: LogEntry, record: Evidence) -> None:
    names = {run.id: run.name for run in session.runs()}
    run = names.get(entry.run_id or 0, f"{record.run} (no longer in the workspace under that name)")
    if said := recorded_status(entry.decision):
        status, reason = said
        counts = recorded_counts(record)
        told = f"{counts.passed:,} of {counted(counts.total, 'case')} pass" in reason
        where = f"That was on {run}." if told else f"On {run}: {counts}."
        st.markdown(f"{STATUS_SIGNS[status]} **{status.words}.** {plain(reason)} {plain(where)}")
    else:
        st.markdown(plain(f"On {run}: {recorded_counts(record)}."))


def _show_actions(entry: LogEntry) -> None:
    in_force = entry == session.decision_in_force()
    if session.is_owner() and entry.run_id == session.run_id() and not in_force:
        st.button("Restore", key=f"restore {entry.id}", on_click=_restore, args=[entry])
    elif entry != session.decision_on_show():
        words = "Go back to it" if in_force else "Try it here"
        st.button(words, key=f"try {entry.id}", on_click=session.adopt_logged, args=[entry])
    if session.may_download():
        download_button("Download", policy_text(entry.decision), "policy.toml", key=f"get {entry.id}")
    if not session.is_owner():
        return
    # The name is in the key, so that a rename closes the popover.
    with (
        st.popover("Rename", key=f"rename decision {entry.id} {entry.decision.name}"),
        st.form(f"decision name {entry.id}", border=False),
    ):
        st.text_input("New name", entry.decision.name, MAX_NAME_LENGTH, key=f"new decision name {entry.id}")
        st.form_submit_button("Save the name", on_click=_rename, args=[entry])
    if not entry.withdrawn:
        st.button(
            "Withdraw",
            key=f"withdraw {entry.id}",
            help="It stays in the log. If it was in force, the one before it takes over.",
            on_click=_withdraw,
            args=[entry],
        )


def _restore(entry: LogEntry) -> None:
    session.require_owner()
    restore_decision(session.workspace(), entry)
    session.return_to_decision()


def _rename(entry: LogEntry) -> None:
    session.require_owner()
    rename_decision(session.workspace(), entry, st.session_state[f"new decision name {entry.id}"])


def _withdraw(entry: LogEntry) -> None:
    session.require_owner()
    withdraw_decision(session.workspace(), entry)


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
    return [*(f"{name}: {policy.rule(name)}" for name in names), *blend_sentences(policy), *_needs(policy)]


def _needs(policy: Policy) -> list[str]:
    return [
        _need(policy.min_pass_rate, policy.min_cases, "all cases"),
        *(_need(need.min_pass_rate, need.min_cases, need.scope) for need in policy.tag_needs),
        *(
            [f"The pass rate may fall {policy.max_drop * 100:g} points from a baseline"]
            if policy.max_drop
            else []
        ),
    ]


def _settings(policy: Policy, other: Policy) -> str:
    """What differs is in bold."""
    names = sorted({*policy.rules, *other.rules})
    theirs = _lines(other, names)
    return "\n".join(
        f"- {plain(line)}" if line in theirs else f"- **{plain(line)}**" for line in _lines(policy, names)
    )
