"""A command's argument that names a saved run in place of a file."""

import os
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from evalcore.errors import InputError
from evalcore.store.lookup import advice_on_name, doubt_about_name, find_entry, saved_entries

if TYPE_CHECKING:
    from evalcore.store.runs import RunEntry


def entry_for(argument: str | PathLike[str]) -> "RunEntry | None":
    """None where the argument is a file's path, since a file comes before a run of the same name."""
    path = Path(argument).expanduser()
    if os.path.lexists(path) and not path.is_dir():
        return None
    entries = saved_entries()
    if (entry := find_entry(str(argument), entries)) or path.is_dir():
        return entry
    advice = advice_on_name(str(argument), entries)
    raise InputError(f"{argument}: there is no such file or saved run. {advice}")


def require_newest_of_their_names(arguments: Sequence[Path]) -> None:
    given = {str(argument): entry for argument in arguments if (entry := entry_for(argument))}
    for argument, entry in given.items():
        others = [other for other in saved_entries() if other not in given.values()]
        if doubt := doubt_about_name(argument, entry, others):
            raise InputError(doubt)
