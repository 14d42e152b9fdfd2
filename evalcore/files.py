"""Writing a file that the user asked for."""

import os
from pathlib import Path

from evalcore.errors import InputError


def write_file(path: str | Path, content: str | bytes) -> None:
    """Whole or not at all: a failed write leaves an earlier file as it was."""
    path = Path(path)
    content = content.encode(errors="replace") if isinstance(content, str) else content
    draft = path.parent / f".{path.name}.{os.getpid()}.tmp"
    try:
        if path.exists() and not path.is_file():  # Such as /dev/stdout, which must not be replaced.
            path.write_bytes(content)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.replace(path.resolve())
    except OSError as error:
        if draft.exists():
            draft.unlink()
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another path.") from error
