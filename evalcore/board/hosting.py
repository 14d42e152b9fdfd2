"""What the board's hosts share: scores that travel as text, and the edits that come back."""

import gzip
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import replace
from importlib.resources import files
from typing import Any

from evalcore.board import board_scores, board_script, with_board_rules
from evalcore.policy.rules import Policy
from evalcore.run import Run


def packed_scores(run: Run) -> str:
    """For a host with no server to fetch them from. `unpackScores` in unpack.js reads them."""
    return b64encode(gzip.compress(board_scores(run).content, compresslevel=4, mtime=0)).decode()


def script_for_packed_scores() -> str:
    return f"{board_script()}\n{files('evalcore.board').joinpath('unpack.js').read_text(encoding='utf-8')}"


def after_edit(policy: Policy, pinned: Policy, run: Run, edit: Mapping[str, Any]) -> tuple[Policy, Policy]:
    """The policy and the pinned one after an edit on this run's board: its `rules`, and any request."""
    if edit.get("pin"):
        pinned = with_board_rules(policy, run, edit["pin"])
    policy = with_board_rules(policy, run, edit["rules"])
    if edit.get("restore"):  # The pin has other blends, and so other rows than the board could send.
        policy = replace(policy, rules=pinned.rules, blends=pinned.blends)
    return (policy.without([edit["remove"]]) if "remove" in edit else policy), pinned
