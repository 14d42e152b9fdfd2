"""What one browser tab holds, and the part of it that the browser hands back after a reload.

The address has the open run. The tunings of the other runs are in the tab's session storage, so that they
reach neither a link nor another tab.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from pydantic import TypeAdapter

from evalcore.policy.decision import Decision, parse_policy, policy_text
from evalcore.policy.rules import Policy
from evalcore.store.decisions import Aim, LogEntry
from evalcore.store.labels import LabelSettings
from evalcore.store.run_labels import RunLabels
from evalcore.store.runs import RunEntry
from evalcore.ui.server_state import ServerState


@dataclass
class Tuning:
    policy: Policy
    pinned: Policy
    decision: Decision | None = None  # The last one saved, restored or loaded.
    logged: int | None = None  # Its number in the log.
    set_on: set[int] = field(default_factory=set)  # The runs that were open when the policy was changed.


@dataclass(frozen=True)
class Pair:
    """What Compare shows: two runs by their fingerprints, two values of a tag, or two metrics."""

    mode: str
    base: str
    new: str
    tag: str = ""


@dataclass
class Tab:
    server: ServerState
    entries: list[RunEntry] = field(default_factory=list)
    entry: RunEntry | None = None
    labels: RunLabels | None = None
    settings: LabelSettings = field(default_factory=LabelSettings)
    log: list[LogEntry] = field(default_factory=list)
    followed: dict[int, LogEntry | None] = field(default_factory=dict)  # By run, what was last seen in force.
    aims: dict[int, tuple[Aim, ...]] = field(default_factory=dict)  # By run, the recommendations applied.
    tunings: dict[Policy, Tuning] = field(default_factory=dict)  # By the policy that the runs came with.
    apart: dict[int, Tuning] = field(default_factory=dict)  # For runs that are not tuned with their like.
    file_policies: dict[int, Policy] = field(default_factory=dict)  # Of the files that were brought again.
    pairs: dict[int, Pair] = field(default_factory=dict)  # By the run that was open when each was chosen.
    presenting: bool = False


@dataclass
class _StoredTuning:
    of: int | Policy  # A key of `Tab.apart` or of `Tab.tunings`.
    policy: Policy
    pinned: Policy
    decision: str  # As a policy file.
    logged: int | None
    set_on: list[int]


@dataclass
class _Stored:
    version: Literal[1]
    fingerprints: dict[int, str]  # The next server on this port can have other runs under these ids.
    tunings: list[_StoredTuning]
    followed: dict[int, int | None]
    aims: dict[int, tuple[Aim, ...]]
    pairs: dict[int, Pair]


@cache
def _format() -> TypeAdapter[_Stored]:
    return TypeAdapter(_Stored)


def stored_tunings(tab: Tab) -> str:
    """Empty while there is nothing to lose."""
    changed: list[tuple[int | Policy, Tuning]] = [
        *((own, tuning) for own, tuning in tab.tunings.items() if tuning.set_on),
        *tab.apart.items(),
    ]
    aims = {run_id: aims for run_id, aims in tab.aims.items() if aims}
    if not (changed or aims or tab.pairs):
        return ""
    opened = set(tab.followed).union(tab.apart, *(tuning.set_on for _, tuning in changed))
    stored = _Stored(
        1,
        {entry.id: entry.fingerprint for entry in tab.entries if entry.id in opened},
        [
            _StoredTuning(
                of,
                tuning.policy,
                tuning.pinned,
                policy_text(tuning.decision) if tuning.decision else "",
                tuning.logged,
                sorted(tuning.set_on),
            )
            for of, tuning in changed
        ],
        {run_id: entry.id if entry else None for run_id, entry in tab.followed.items()},
        aims,
        tab.pairs,
    )
    return json.dumps(_format().dump_python(stored, mode="json"))


def recalled(text: str, tab: Tab, decisions: Sequence[LogEntry]) -> Tab:
    """The tunings in the text, for the runs and `decisions` that this tab may see.

    Raises:
        ValueError, InputError: The text is damaged, or a later release wrote it.
    """
    stored = _format().validate_json(text)
    known = {entry.id for entry in tab.entries if stored.fingerprints.get(entry.id) == entry.fingerprint}
    earlier = Tab(
        tab.server,
        aims={run_id: aims for run_id, aims in stored.aims.items() if run_id in known},
        pairs={run_id: pair for run_id, pair in stored.pairs.items() if run_id in known},
    )
    log = {(entry.run_id, entry.id): entry for entry in tab.log}
    for run_id in known & stored.followed.keys():
        number = stored.followed[run_id]
        if number is None or (run_id, number) in log:
            earlier.followed[run_id] = None if number is None else log[run_id, number]
    for each in stored.tunings:
        decision = parse_policy(each.decision.encode(), "The tab's policy") if each.decision else None
        tuning = Tuning(each.policy, each.pinned, decision, set_on=known.intersection(each.set_on))
        for entry in decisions:
            if decision and (entry.id, entry.decision.policy) == (each.logged, decision.policy):
                tuning.decision = entry.decision
                tuning.logged = entry.id
        if isinstance(each.of, int):
            earlier.apart |= {each.of: tuning} if each.of in known else {}
        elif tuning.set_on:
            earlier.tunings[each.of] = tuning
        else:  # The runs that it was set on are gone, so the rest go back to their own decisions.
            earlier.followed.clear()
    return earlier
