"""Keeping the address bar and the tab's state the same, so that a reload or a copied link brings it back."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import streamlit as st
from pydantic import TypeAdapter

from evalcore.errors import InputError
from evalcore.policy.rules import Policy, Rule, TagNeed
from evalcore.scale import Scale
from evalcore.store.decisions import Aim
from evalcore.store.runs import linked_run_ids
from evalcore.ui import browser, session, view
from evalcore.ui.elements import plain

VERSION = 2
FINGERPRINT_LENGTH = 12
_POLICY = TypeAdapter(Policy)  # Every field of a policy travels, whatever is added to it.
_AIMS = TypeAdapter(tuple[Aim, ...])
_PAIR = TypeAdapter(session.Pair)
_VIEW = TypeAdapter(dict[str, view.Choice])
CASE = "case"
# In the address's order. What is left of a case's id or a decision's number could name another, so each
# stands before a part whose absence shows the cut.
PARTS = (CASE, "run", "present", "follow", "decision", "policy", "pin", "aims", "pair", "view")
WITHOUT = {
    "run": "It does not name its run in full, so check that the right one is open.",
    "pin": "Its pin is lost, so the policy on show is pinned.",
    "aims": "What its recommendation aimed at is lost, so apply that again to keep any guarantee.",
    "pair": "Its choice of what to compare is lost, so Compare shows the usual pair.",
    "view": "Its filters and other choices of view are lost.",
    CASE: "The case's id may be incomplete too.",
}
_DAMAGE = (ValueError, TypeError, AttributeError, RecursionError)
_PROBLEM = "problem with the link"


def restore_from_address() -> None:
    """Each part is restored by itself, so that one which is damaged costs no other."""
    given = st.query_params.to_dict()
    lost: set[str] = set()
    session.set_presenting(given.get("present") == "1")
    with _restoring("view", lost):
        if "view" in given:
            view.choices().update(_VIEW.validate_json(_bytes(given["view"])))
    if not _restore_run(given, lost):
        problem = "The run in this link is not in this workspace. Import its file, then open the link."
        if "run" in lost:
            problem = "This link is cut off or damaged, and its run cannot be found. Ask for the whole link."
        if opened := session.entry():
            problem += f" {opened.name} is shown in its place."
    else:
        if session.entry():
            _restore_tuning(given, lost)
        problem = _what_is_lost(given, lost)
    if problem:
        st.session_state[_PROBLEM] = (problem, _address())


def show_link_problem() -> None:
    """Until the user changes what is on show, since the message would then be out of date."""
    problem, shown = st.session_state.get(_PROBLEM, ("", None))
    if problem and shown == _address():
        st.warning(plain(problem), icon=":material/link_off:")
    else:
        st.session_state.pop(_PROBLEM, None)


@contextmanager
def _restoring(part: str, lost: set[str]) -> Iterator[None]:
    try:
        yield
    except (InputError, *_DAMAGE):
        lost.add(part)


def _ends_in_a_name(given: Mapping[str, str]) -> bool:
    last = next(reversed(list(given)), None)
    return last is not None and not given[last] and any(part.startswith(last) for part in PARTS)


def _what_is_lost(given: Mapping[str, str], lost: set[str]) -> str:
    if not (lost or _ends_in_a_name(given)):
        return ""
    sentences = ["This link is cut off or damaged."]
    if "policy" in lost:
        sentences.append(f"Its policy is lost, so {_policy_on_show()} is shown.")
    elif "policy" in given and session.entry():
        sentences.append("Its policy was read whole.")
    sentences += [sentence for part, sentence in WITHOUT.items() if part in lost]
    return " ".join([*sentences, "Ask for the whole link to see all that its sender saw."])


def _policy_on_show() -> str:
    if decision := session.decision():
        return f"the decision {decision.name}" if decision.name else "the one that evalcore was started with"
    shared = session.tuned_with()
    return f"that of {shared[0].name}" if shared else "the run's own"


def _restore_run(given: Mapping[str, str], lost: set[str]) -> bool:
    """False if the link names a run that cannot be opened."""
    fingerprint = given.get("run", "")
    if len(fingerprint) < FINGERPRINT_LENGTH and given.keys() & {"run", CASE}:
        lost |= {"run"} if "run" in given else {"run", CASE}
    if fingerprint:
        return _open(fingerprint)
    if session.may_label():
        fingerprint, _, launched = browser.setting("run").partition(" ")
        if fingerprint and (session.server().wants_sample or launched == _launched()):
            _open(fingerprint)
    return True


def _open(fingerprint: str) -> bool:
    linked = linked_run_ids(session.workspace(), fingerprint)
    found = [entry for entry in session.runs() if entry.metrics and entry.id in linked]
    if not found or (len(found) > 1 and len(fingerprint) < FINGERPRINT_LENGTH):
        return False
    session.open_run(found[0].id)
    return True


def _launched() -> str:
    """A browser goes back to its last run only if the server was not started on other files."""
    return ",".join(map(str, session.server().run_ids))


def _restore_tuning(given: Mapping[str, str], lost: set[str]) -> None:
    scales = session.run().scales
    with _restoring("pair", lost):
        if "pair" in given:
            session.set_pair(_PAIR.validate_json(_bytes(given["pair"])))
    policy = None
    is_cut = "run" in lost or _ends_in_a_name(given)  # A link can also name a run and no more.
    with _restoring("policy", lost):
        if "policy" in given:
            policy = decode_policy(given["policy"], scales)
        elif given.keys() & {"follow", "decision", "pin", "aims"} or (is_cut and CASE not in given):
            lost.add("policy")
    own = [entry for entry in session.logged_decisions() if entry.run_id == session.run_id()]
    followed = "follow" in given and any(policy == session.policy_under(entry) for entry in [None, *own])
    if followed and policy != session.policy_under(session.decision_in_force()):
        return  # It showed what was in force then, so it shows what is in force now.
    if "policy" in given and "decision" in given:
        for entry, verdicts in session.past_decisions():
            if str(entry.id) == given["decision"] and policy in (None, verdicts.policy):
                session.adopt_logged(entry)
    with _restoring("policy", lost):
        if policy is not None:
            session.set_policy(policy)
    session.pin(session.policy())
    with _restoring("pin", lost):
        if "pin" in given:
            session.pin(decode_policy(given["pin"], scales))
    with _restoring("aims", lost):
        if "aims" in given and "policy" not in lost:  # They say how that policy was chosen.
            session.set_aims(_AIMS.validate_python(_decode(given["aims"])))


def _address() -> dict[str, str]:
    chosen = view.choices()
    parts = {CASE: st.query_params.get(CASE, ""), "view": _encode(chosen) if chosen else ""}
    if entry := session.entry():
        policy = session.policy()
        in_force = session.decision_in_force()
        parts |= {"run": entry.fingerprint[:FINGERPRINT_LENGTH], "policy": encode_policy(policy)}
        if session.pinned() != policy:
            parts["pin"] = encode_policy(session.pinned())
        if (on_show := session.decision_on_show()) and on_show != in_force:
            parts["decision"] = str(on_show.id)
        elif policy == session.policy_under(in_force):
            parts["follow"] = "1"
        if session.aims():
            parts["aims"] = _encode(_AIMS.dump_python(session.aims(), mode="json", exclude_defaults=True))
        if pair := session.pair():
            parts["pair"] = _encode(_PAIR.dump_python(pair, exclude_defaults=True))
        if session.presenting():
            parts["present"] = "1"
    else:  # The link will work once its run is imported.
        parts = st.query_params.to_dict() | parts
    return {part: parts[part] for part in PARTS if parts.get(part)}


def write_address() -> None:
    if session.role() is None:
        return
    wanted = _address()
    if st.query_params.to_dict() != wanted:
        st.query_params.from_dict(wanted)
    if session.entry() and session.may_label():
        browser.remember("run", f"{wanted['run']} {_launched()}")


def case_address(case_id: str) -> dict[str, str]:
    entry = session.entry()
    return {CASE: case_id, "run": entry.fingerprint[:FINGERPRINT_LENGTH] if entry else ""}


def _encode(fields: object) -> str:
    return urlsafe_b64encode(json.dumps(fields, separators=(",", ":")).encode()).decode().rstrip("=")


def _bytes(word: str) -> bytes:
    return urlsafe_b64decode(word + "==")


def _decode(word: str) -> Any:
    return json.loads(_bytes(word))


def encode_policy(policy: Policy) -> str:
    return _encode([VERSION, _POLICY.dump_python(policy, mode="json", exclude_defaults=True)])


def decode_policy(word: str, scales: Mapping[str, Scale] | None = None) -> Policy:
    """`scales` are the run's, for an address of version 1, which holds none."""
    try:
        match _decode(word):
            case [2, fields]:
                return _POLICY.validate_python(fields, extra="forbid")  # A misspelt key would drop a rule.
            case [1, rules, min_pass_rate, needs]:
                return Policy(
                    {
                        name: Rule(at, bool(strict), bool(flaky))
                        for name, (at, strict, flaky) in rules.items()
                    },
                    min_pass_rate,
                    tuple(TagNeed(str(tag), str(value), rate) for tag, value, rate in needs),
                    scales or {},
                )
        raise ValueError("an unknown version")
    except _DAMAGE as error:
        raise InputError("The policy in this link is cut off or damaged.") from error
