"""Who may come into a team's session, and as what.

The two links' secrets live only in memory. A browser trades one for a token of its own, whose digest the
workspace keeps. So a restart makes new links, and those who had joined stay in.
"""

import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from hashlib import sha256
from threading import Lock

import streamlit as st

from evalcore.store.labellers import Admission, admissions, save_admissions, was_admitted
from evalcore.store.workspace import Workspace

SECRET_PARAMETER = "secret"
ADMITTED_SECONDS = 7 * 24 * 60 * 60
NO_TLS = (
    "There is no TLS: whoever can listen on the network can read the cases and the secrets. Outside a network"
    " that you trust, put a proxy with TLS in front, as docs/team.md shows."
)


class Role(Enum):
    OWNER = auto()  # Whoever runs the app for themselves, or the host of a session.
    GUEST = auto()  # Came by invitation, and labels.
    VISITOR = auto()  # Anyone at all under --share.


def network_address() -> str:
    """By the name under which others reach this machine."""
    return f"http://{st.get_option('browser.serverAddress')}:{st.get_option('server.port')}"


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()


def _matches(given: str, secret: str | None) -> bool:
    return secret is not None and secrets.compare_digest(_digest(given), _digest(secret))


class Invitation:
    def __init__(self, workspace: Workspace, run_ids: Sequence[int]) -> None:
        self.host_secret = secrets.token_urlsafe(24)
        self.guest_secret: str | None = secrets.token_urlsafe(24)  # None once the host has ended it.
        # Cookies take no account of the port, so two sessions on one machine need two names.
        self.cookie = f"evalcore_token_{_digest(str(workspace.path))[:8]}"
        self._workspace = workspace
        self._runs = " ".join(map(str, sorted(set(run_ids))))  # Being let in to some runs opens no others.
        self._admitted = {each.browser: each for each in admissions(workspace, self._runs)}
        self._lock = Lock()

    def browser(self, cookies: Mapping[str, str]) -> str:
        return _digest(cookies.get(self.cookie, ""))

    def role(self, cookies: Mapping[str, str]) -> Role | None:
        admission = self._admitted.get(self.browser(cookies))
        if admission is None or admission.until < time.time():
            return None
        return Role.OWNER if admission.host else Role.GUEST

    def admit(self, secret: str, cookies: Mapping[str, str]) -> str | None:
        """The token for this browser's cookie, or None if neither the secret nor the browser is known."""
        with self._lock:
            role = self.role(cookies)
            host = _matches(secret, self.host_secret)
            if not host and not _matches(secret, self.guest_secret):
                return cookies[self.cookie] if role else None
            # Whoever comes back keeps their token, and so their name. No guest's becomes a host's.
            kept = was_admitted(self._workspace, self.browser(cookies), as_host=host)
            token = cookies[self.cookie] if kept else secrets.token_urlsafe(32)
            self._save(
                [Admission(_digest(token), host or role is Role.OWNER, time.time() + ADMITTED_SECONDS)]
            )
            return token

    def end(self) -> None:
        """The link stops working, and every guest is let out."""
        with self._lock:
            self.guest_secret = None
            self._save([replace(each, until=0) for each in self._admitted.values() if not each.host])

    def renew(self) -> None:
        self.guest_secret = self.guest_secret or secrets.token_urlsafe(24)

    def host_link(self, address: str) -> str:
        return f"{address}/?{SECRET_PARAMETER}={self.host_secret}"

    def guest_link(self, address: str) -> str:
        return f"{address}/label?{SECRET_PARAMETER}={self.guest_secret}"

    def _save(self, changed: Sequence[Admission]) -> None:
        save_admissions(self._workspace, self._runs, changed)
        self._admitted = self._admitted | {each.browser: each for each in changed}
