"""Labellers' names, and the browsers that were let into a team's session and may use each name."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal
from unicodedata import normalize

from evalcore.errors import InputError
from evalcore.store.workspace import Workspace
from evalcore.wording import printable

THE_FILE = "the file"
MAX_NAME_LENGTH = 60

ClaimState = Literal["granted", "asked", "refused"]


def name_key(name: str) -> str:
    """Equal for one person's name in any letter case or spacing."""
    return " ".join(normalize("NFKC", name).casefold().split())


def spelled(typed: str, known: Iterable[str]) -> str:
    """The name as it is known already, or else tidied. Empty if nothing was typed."""
    name = " ".join(printable(typed).split())
    if name_key(name) == THE_FILE:
        raise InputError(f"{THE_FILE!r} stands for the labels that came with the run. Give another name.")
    same = (other for other in known if name_key(other) == name_key(name))
    return next(same, name[:MAX_NAME_LENGTH].strip())


@dataclass(frozen=True)
class Admission:
    browser: str  # A digest of its token.
    host: bool
    until: float  # In seconds since 1970.


def admissions(workspace: Workspace, runs: str) -> list[Admission]:
    """To the session on these runs, ended ones too."""
    with workspace.connect() as db:
        rows = db.execute("SELECT browser, host, until FROM admissions WHERE runs = ?", (runs,))
        return [Admission(browser, bool(host), until) for browser, host, until in rows]


def was_admitted(workspace: Workspace, browser: str, *, as_host: bool) -> bool:
    """To any session."""
    with workspace.connect() as db:
        query = "SELECT 1 FROM admissions WHERE browser = ? AND host >= ?"
        return bool(db.execute(query, (browser, as_host)).fetchone())


def save_admissions(workspace: Workspace, runs: str, changed: Iterable[Admission]) -> None:
    with workspace.transaction() as db:
        db.executemany(
            "REPLACE INTO admissions VALUES (?, ?, ?, ?)",
            [(each.browser, runs, each.host, each.until) for each in changed],
        )


@dataclass(frozen=True)
class NameClaim:
    browser: str
    name: str
    state: ClaimState


def claims(workspace: Workspace) -> list[NameClaim]:
    """Oldest first."""
    with workspace.connect() as db:
        return [
            NameClaim(*row) for row in db.execute("SELECT browser, name, state FROM names ORDER BY rowid")
        ]


def granted_names(workspace: Workspace) -> dict[str, str]:
    """By browser, the latest. One that asks for another name keeps this meanwhile."""
    return {claim.browser: claim.name for claim in claims(workspace) if claim.state == "granted"}


def drop_request(workspace: Workspace, browser: str) -> None:
    with workspace.transaction() as db:
        db.execute("DELETE FROM names WHERE browser = ? AND state != 'granted'", (browser,))


def claim_name(workspace: Workspace, browser: str, typed: str, *, trusted: bool) -> NameClaim:
    """A name that has labels, or that another browser uses, is granted only by the host."""
    with workspace.transaction() as db:
        granted = db.execute("SELECT name, browser FROM names WHERE state = 'granted'").fetchall()
        labellers = db.execute("SELECT labeller FROM labels GROUP BY labeller ORDER BY min(id)").fetchall()
        known = [name for name, *_ in (*labellers, *granted)]
        name = spelled(typed, known)
        own = any(name_key(held) == name_key(name) and holder == browser for held, holder in granted)
        claim = NameClaim(browser, name, "granted" if trusted or own or name not in known else "asked")
        db.execute("DELETE FROM names WHERE browser = ? AND state != 'granted'", (browser,))
        db.execute("REPLACE INTO names VALUES (?, ?, ?)", (browser, name, claim.state))
    return claim


def answer_claim(workspace: Workspace, claim: NameClaim, *, granted: bool) -> None:
    with workspace.transaction() as db:
        db.execute(
            "UPDATE names SET state = ? WHERE browser = ? AND name = ? AND state = 'asked'",
            ("granted" if granted else "refused", claim.browser, claim.name),
        )
