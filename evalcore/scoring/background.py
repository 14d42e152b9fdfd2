"""A job on a thread of its own, so that it outlives the page that started it."""

import asyncio
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from evalcore.errors import EvalcoreError
from evalcore.run import Run
from evalcore.scoring.console import gaps, headline
from evalcore.scoring.job import Job
from evalcore.store.runs import save_run


@dataclass
class BackgroundJob:
    job: Job
    finish: Callable[[Run], Run]  # What is saved, given what was scored.
    running: bool = field(default=True, init=False)
    run_id: int | None = field(default=None, init=False)
    headline: str = field(default="", init=False)
    gaps: list[str] = field(default_factory=list, init=False)
    problem: str = field(default="", init=False)

    def __post_init__(self) -> None:
        threading.Thread(target=self._work, daemon=True).start()

    def stop(self) -> None:
        """Calls in flight are paid for, so they are waited for and kept."""
        self.job.spending.stop("Stop was pressed in the app.")

    def _work(self) -> None:
        try:
            scored = asyncio.run(self.job.run())
            self.problem = self.job.spending.stopped
            if self.job.has_results:
                run = self.finish(scored)
                self.run_id = save_run(self.job.workspace, run)
                self.headline, self.gaps = headline(run), gaps(run)
        except EvalcoreError as error:
            self.problem = str(error)
        except Exception:
            self.problem = "Scoring failed unexpectedly; the terminal that runs evalcore has the details."
            raise
        finally:
            self.running = False
