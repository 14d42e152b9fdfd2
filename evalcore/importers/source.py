"""A file's bytes, and its text."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path, PurePath

from charset_normalizer import from_bytes

from evalcore import limits
from evalcore.errors import InputError
from evalcore.importers.preview import Preview

# What spreadsheets and shells write. Among all known encodings, a short file is often taken for a rare one.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]
ENCODINGS += ["cp932", "gb18030", "cp949", "cp950"]
_FENCE = re.compile(r"\s*```[\w-]*\r?\n")


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes
    path: Path | None = None

    @classmethod
    def of(cls, source: "str | PathLike[str]") -> "Upload":
        path = Path(source).expanduser()
        try:
            limits.check_file_size(path.stat().st_size)
            with path.open("rb") as file:
                # A pipe has no size until it has been read.
                data = file.read() if path.is_file() else file.read(limits.MAX_FILE_BYTES + 1)
        except FileNotFoundError:
            raise InputError("there is no such file.") from None
        except IsADirectoryError:
            raise InputError("it is a folder. Name a file inside it.") from None
        except OSError as error:
            raise InputError(f"it cannot be read ({error.strerror}).") from error
        return cls(path.name, data, path)


def run_name(preview: Preview) -> str:
    return PurePath(preview.file).stem.lstrip(".") or "run"


def text_of(data: bytes, preview: Preview) -> str:
    chosen = preview.options.encoding
    allowed = [chosen] if chosen else ENCODINGS
    match = from_bytes(data, cp_isolation=allowed, threshold=10, preemptive_behaviour=False).best()
    if match is None:
        raise InputError(
            f"it is not {chosen} text." if chosen else "it is not text, a workbook or any known results file."
        )
    if not chosen and not match.encoding.startswith("utf"):
        preview.notes.append(
            f"The file is not Unicode, and was read as {match.encoding}. "
            "If letters look wrong, name its encoding (--encoding)."
        )
    text = str(match).removeprefix("\ufeff")
    fence = _FENCE.match(text)
    return text[fence.end() :].rstrip().removesuffix("```") if fence else text
