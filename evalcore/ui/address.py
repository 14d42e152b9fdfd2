"""Keeping the address bar and the tab's state the same, so that a reload or a copied link brings it back."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import astuple, replace

import streamlit as st

from evalcore.errors import InputError
from evalcore.policy.rules import Policy, Rule, TagNeed
from evalcore.ui import session

FINGERPRINT_LENGTH = 12


def restore_from_address() -> None:
    given = st.query_params
    session.set_presenting(given.get("present") == "1")
    if fingerprint := given.get("run"):
        found = [
            entry for entry in session.runs() if entry.metrics and entry.fingerprint.startswith(fingerprint)
        ]
        if not found:
            raise InputError(
                "The run in this link is not in this workspace. Import its file, then open the link."
            )
        session.open_run(found[0].id)
    if "policy" in given:
        session.set_policy(replace(decode_policy(given["policy"]), scales=session.policy().scales))
        session.pin(decode_policy(given["pin"]) if "pin" in given else session.policy())
        session.recall_decision()


def write_address() -> None:
    if (entry := session.entry()) is None:
        return
    wanted = {"run": entry.fingerprint[:FINGERPRINT_LENGTH], "policy": encode_policy(session.policy())}
    if session.pinned() != session.policy():
        wanted["pin"] = encode_policy(session.pinned())
    if session.presenting():
        wanted["present"] = "1"
    if st.query_params.to_dict() != wanted:
        st.query_params.from_dict(wanted)


VERSION = 1


def encode_policy(policy: Policy) -> str:
    rules = {name: [rule.threshold, int(rule.strict), int(rule.flaky)] for name, rule in policy.rules.items()}
    fields = [VERSION, rules, policy.min_pass_rate, [astuple(need) for need in policy.tag_needs]]
    return urlsafe_b64encode(json.dumps(fields, separators=(",", ":")).encode()).decode().rstrip("=")


def decode_policy(word: str) -> Policy:
    try:
        version, rules, min_pass_rate, needs = json.loads(urlsafe_b64decode(word + "=="))
        if version != VERSION:
            raise ValueError(version)
        return Policy(
            {
                name: Rule(threshold, bool(strict), bool(flaky))
                for name, (threshold, strict, flaky) in rules.items()
            },
            min_pass_rate,
            tuple(TagNeed(str(tag), str(value), rate) for tag, value, rate in needs),
        )
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            "The policy in this link is cut off or damaged, so the run's own is shown."
        ) from error
