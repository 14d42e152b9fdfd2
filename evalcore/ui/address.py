"""Keeping the address bar and the tab's state the same."""

import streamlit as st

from evalcore.errors import InputError
from evalcore.ui import session
from evalcore.ui.link import decode_policy, encode_policy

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
        session.set_policy(decode_policy(given["policy"]))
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
