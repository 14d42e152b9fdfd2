"""Finding a saved run, and its labels, in the user's workspace. Looking does not create a workspace.

The commands import this as they start, so pandas is imported only once it is needed.
"""

import re
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

from evalcore.errors import InputError
from evalcore.files import workspace_path

if TYPE_CHECKING:
    from evalcore.run import Run
    from evalcore.store.runs import RunEntry


def saved_entries() -> list["RunEntry"]:
    from evalcore.store.runs import list_runs
    from evalcore.store.workspace import Workspace

    return list_runs(Workspace()) if workspace_path().exists() else []


def find_entry(wanted: str, entries: list["RunEntry"]) -> "RunEntry | None":
    """By its name or number, or else by its name in any letter case if that leaves no doubt."""
    matches = [entry for entry in entries if wanted in (entry.name, str(entry.id), f"#{entry.id}")]
    if len(matches) > 1:
        numbered, named = sorted(matches, key=lambda entry: entry.name == wanted)
        raise InputError(
            f"{wanted} is the name of run {named.id} and the number of {numbered.name!r}. Use one of those,"
            f" or '#{named.id}' or '#{numbered.id}'."
        )
    # An argument has been through Path, which drops a doubled or a last slash.
    matches = matches or [
        entry for entry in entries if Path(entry.name.casefold()) == Path(wanted.casefold())
    ]
    return matches[0] if len(matches) == 1 else None


def advice_on_name(wanted: str, entries: list["RunEntry"]) -> str:
    close = get_close_matches(wanted, [entry.name for entry in entries], n=1, cutoff=0.8)
    return f"Did you mean {close[0]!r}?" if close else "`evalcore runs list` shows the workspace's runs."


def named_entry(wanted: str) -> "RunEntry":
    entries = saved_entries()
    if entry := find_entry(wanted, entries):
        return entry
    advice = advice_on_name(wanted, entries)
    if not entries:
        advice += (
            f" There are none in {workspace_path().parent}. If you started the app in another folder, set"
            " EVALCORE_HOME to the .evalcore folder there."
        )
    raise InputError(f"There is no run {wanted!r}. {advice}")


def doubt_about_name(wanted: str, entry: "RunEntry", others: list["RunEntry"]) -> str:
    """A script that scores and checks under one name would go on checking its first night."""
    numbered = re.compile(rf"{re.escape(entry.name)} \(\d+\)")
    later = [other for other in others if other.id > entry.id and numbered.fullmatch(other.name)]
    if not later or wanted.removeprefix("#") == str(entry.id):
        return ""
    return (
        f"Later runs were saved under the name {entry.name!r} too, such as {later[-1].name!r}. Name"
        f" the one that you mean, or give the number {entry.id} for the first."
    )


def open_entry(entry: "RunEntry") -> "Run":
    from evalcore.store.runs import load_run
    from evalcore.store.workspace import Workspace

    return replace(load_run(Workspace(), entry.id), origin=entry.dated)


def entry_with_results_of(run: "Run") -> "RunEntry | None":
    """The newest saved run that has this run's cases and scores."""
    from evalcore.store.matching import matching_rows, score_total

    total = score_total(run)
    alike = (
        each for each in reversed(saved_entries()) if each.cases == len(run) and each.total in (None, total)
    )
    return next((entry for entry in alike if matching_rows(open_entry(entry), run) is not None), None)


def with_saved_labels(run: "Run") -> "Run":
    from evalcore.store.run_labels import with_workspace_labels
    from evalcore.store.workspace import Workspace

    return with_workspace_labels(Workspace(), run) if workspace_path().exists() else run
