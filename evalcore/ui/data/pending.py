"""Files that wait on the Data screen, each with the answers given so far."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import streamlit as st

from evalcore.errors import InputError
from evalcore.importers import ImportOptions, Preview, Upload, read
from evalcore.ui import session


@dataclass(eq=False)
class PendingFile:
    source: Path | Upload
    options: ImportOptions = field(default_factory=ImportOptions)
    preview: Preview | None = None
    error: str = ""
    key: str = field(default_factory=lambda: uuid4().hex)

    def answer(self, **changes: Any) -> None:
        """Read the file again with these options. If that fails, the last good reading stays."""
        options = replace(self.options, **changes)
        try:
            self.preview = read(self.source, options)
            self.options = options
            self.error = ""
        except InputError as error:
            self.error = str(error)

    def rearrange(self, **changes: Any) -> None:
        """For an answer that can change which metrics there are. What was said of those that stay is kept."""
        before = self.options
        self.answer(**changes, scales={}, lower_is_better={}, ignored=frozenset())
        if self.preview and not self.error and (before.scales or before.lower_is_better or before.ignored):
            names = {name for run in self.preview.runs for name in run.metrics}
            self.answer(
                scales={name: scale for name, scale in before.scales.items() if name in names},
                lower_is_better={name: low for name, low in before.lower_is_better.items() if name in names},
                ignored=before.ignored & names,
            )

    def widget(self, name: str, value: Any) -> str:
        """The key of a widget that shows this value, whatever was last entered in it."""
        key = f"{self.key} {name}"
        st.session_state[key] = value
        return key


def waiting() -> list[PendingFile]:
    queue: list[PendingFile] = st.session_state.setdefault("pending files", [])
    files_given = session.server().pending_files
    queue[:] = [one for one in queue if isinstance(one.source, Upload) or one.source in files_given]
    queue += [
        PendingFile(path, files_given[path])
        for path in files_given
        if all(one.source != path for one in queue)
    ]
    return queue


def dismiss(pending: PendingFile) -> None:
    st.session_state["pending files"] = [one for one in waiting() if one is not pending]
    if isinstance(pending.source, Path):
        session.server().pending_files.pop(pending.source, None)


def show_uploader() -> None:
    # A new key empties the box, so the same file can be dropped again.
    key = f"upload {st.session_state.get('uploads', 0)}"

    def take() -> None:
        session.require_owner()
        queue = waiting()
        dropped = [PendingFile(Upload(file.name, file.getvalue())) for file in st.session_state[key]]
        queue[:] = dropped + [one for one in queue if one.preview or not one.error]
        st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1

    st.file_uploader(
        "Results files", accept_multiple_files=True, key=key, on_change=take, label_visibility="collapsed"
    )
