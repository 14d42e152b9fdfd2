"""What this server was started with. It is the same for every browser tab."""

from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evalcore.importers import ImportOptions
    from evalcore.policy.decision import Decision


@dataclass
class Launch:
    run_ids: list[int] = field(default_factory=list)  # The first one opens.
    # Files that need an answer before they can be saved, with those that the command's flags gave.
    pending: "dict[Path, ImportOptions]" = field(default_factory=dict)
    decision: "Decision | None" = None
    shared: bool = False
    wants_sample: bool = True


LAUNCH = Launch()
_sample_lock = Lock()


def bundled(name: str) -> Path:
    """A top-level folder of the checkout, which a wheel carries inside the package."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).exists() else package.parent / name


def save_sample() -> list[int]:
    from evalcore.importers import ImportOptions, read_run
    from evalcore.store.runs import save_runs
    from evalcore.store.workspace import Workspace

    files = sorted(bundled("sample_cases").glob("technest_v*.jsonl"))
    return save_runs(Workspace(), [read_run(path, ImportOptions(encoding="utf-8")) for path in files])


def launched_run_ids() -> list[int]:
    with _sample_lock:
        if LAUNCH.wants_sample:
            LAUNCH.run_ids, LAUNCH.wants_sample = save_sample(), False
    return LAUNCH.run_ids
