"""A job as a terminal or a notebook shows it: a progress bar while it runs, and a summary after."""

import time
from collections import Counter
from collections.abc import Iterable

import numpy as np
from rich.console import Console, RenderableType
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from evalcore.judge.loop import wait_for
from evalcore.judge.spending import Spending
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import apply_policy
from evalcore.run import Run
from evalcore.scoring.job import Job
from evalcore.wording import counted, printable

CAUSES_SHOWN = 3


class _JobProgress(Progress):
    """It reads the job at each redraw, so scoring itself does no drawing."""

    def __init__(self, job: Job, console: Console) -> None:
        self._job = job
        columns = [BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("{task.description}")]
        super().__init__("Scoring", *columns, console=console, transient=True, refresh_per_second=4)
        self.add_task("", total=job.total)

    def get_renderables(self) -> Iterable[RenderableType]:
        for task in self.task_ids:
            self.update(task, completed=self._job.done, description=spent(self._job.spending))
        return super().get_renderables()


def run_with_progress(job: Job) -> Run:
    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        return wait_for(job.run())
    with _JobProgress(job, console):
        return wait_for(job.run())


def spent(spending: Spending) -> str:
    tokens = spending.input_tokens + spending.output_tokens
    pause = spending.paused_until - time.monotonic()
    parts = [counted(spending.calls, "judge call"), *([counted(tokens, "token")] if tokens else [])]
    return ", ".join(parts + ([f"waiting {pause:.0f} s for the server"] if pause >= 1 else []))


def gaps(run: Run) -> list[str]:
    """A sentence for each of the commonest causes of a missing answer, metric by metric."""
    lines = []
    for name, metric in run.metrics.items():
        applies = True if metric.not_applicable is None else ~metric.not_applicable
        unscored = np.isnan(metric.scores)
        extras = [each for each in (metric.strict_answers, metric.repeats) if each is not None]
        partly = np.isnan(np.column_stack([metric.scores, *extras])).any(axis=1) & ~unscored
        for state, rows in (("unscored", unscored & applies), ("partly scored", partly)):
            causes = Counter(
                record.get(f"error.{name}", "") for record in run.texts.page(np.flatnonzero(rows))
            )
            shown = causes.most_common(CAUSES_SHOWN)
            if others := causes.total() - sum(count for _, count in shown):
                shown.append(("Other causes, each given with its case.", others))
            lines += [f"{name}: {counted(count, 'case')} {state}. {cause}" for cause, count in shown]
    return lines


def headline(run: Run) -> str:
    policy = Policy.of(run)
    if not policy.gating:
        return f"{counted(len(run), 'case')} scored; no metric has a threshold that gates."
    counts = apply_policy(run, policy).counts
    return (
        f"{counts.passed:,} of {counts.total:,} pass, {counts.failed:,} fail, {counts.unscored:,} unscored."
    )


def summary(run: Run, job: Job) -> str:
    lines = [headline(run)]
    policy, width = Policy.of(run), max(map(len, run.metrics))
    for name, metric in run.metrics.items():
        scores = metric.scores[~np.isnan(metric.scores)]
        mean = f"mean {scores.mean():.2f} over {len(scores):,}" if len(scores) else "no scores"
        source = ", ".join(filter(None, (metric.info.judge, metric.info.method)))
        lines.append(
            f"  {name:<{width}}  {policy.rule(name)!s:<13}  {mean}" + (f"  ({source})" if source else "")
        )
    reused = f"; {counted(job.answers_reused, 'answer')} reused" if job.answers_reused else ""
    return "\n".join(
        map(printable, [*lines, *gaps(run), *run.notes, f"Spent {spent(job.spending)}{reused}."])
    )
