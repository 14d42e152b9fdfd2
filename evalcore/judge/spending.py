"""What one run has spent, and whether it may spend more. Other threads read it and stop it."""

import threading
from dataclasses import dataclass

from evalcore.judge.faults import RunStopped

_lock = threading.Lock()
_calls_in_process = 0


def calls_in_process() -> int:
    return _calls_in_process


@dataclass
class Spending:
    max_calls: int | None = None
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    paused_until: float = 0.0  # On the monotonic clock, while the server asks for patience.
    stopped: str = ""  # Why no more calls are made.

    def stop(self, why: str) -> RunStopped:
        self.stopped = self.stopped or why
        return RunStopped(self.stopped)

    def check(self) -> None:
        if self.stopped:
            raise RunStopped(self.stopped)

    def charge(self) -> None:
        """Count a call that is about to be made, retries included, or refuse it."""
        global _calls_in_process
        self.check()
        if self.max_calls is not None and self.calls >= self.max_calls:
            raise self.stop(f"The limit of {self.max_calls:,} judge calls was reached.")
        self.calls += 1
        with _lock:
            _calls_in_process += 1
