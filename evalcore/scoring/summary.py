"""What a job found and what it spent, in sentences."""

import time
from collections import Counter

import numpy as np

from evalcore.analysis.warnings import run_warnings
from evalcore.judge.budget import CallBudget
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import apply_policy
from evalcore.run import Run
from evalcore.scoring.job import Job
from evalcore.wording import counted, dollars, printable

CAUSES_SHOWN = 3


def usage_text(budget: CallBudget) -> str:
    usage = budget.usage
    parts = [counted(budget.calls, "judge call")]
    if usage.input_tokens:
        parts.append(f"{usage.input_tokens:,} input and {usage.output_tokens:,} output tokens")
    if usage.cost:
        parts.append(dollars(usage.cost))
    if usage.unpriced_calls:
        parts.append(
            f"{usage.unpriced_calls:,} of the calls at an unknown price" if usage.cost else "price unknown"
        )
    if (pause := budget.paused_until - time.monotonic()) >= 1 and not budget.stopped:
        parts.append(f"waiting {pause:.0f} s for the server")
    return ", ".join(parts)


def spent_sentence(budget: CallBudget, reused: int) -> str:
    return f"Spent {usage_text(budget)}" + (f"; {counted(reused, 'answer')} reused." if reused else ".")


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
    verdicts = apply_policy(run)
    if not verdicts.gating_metrics:
        return f"{counted(len(run), 'case')} scored; no metric has a threshold that gates."
    return f"{verdicts.counts}."


def summary(run: Run, job: Job) -> str:
    lines = [headline(run)]
    policy = Policy.of(run)
    width = max(map(len, run.metrics))
    for name, metric in run.metrics.items():
        scores = metric.scores[~np.isnan(metric.scores)]
        mean = f"mean {scores.mean():.2f} over {len(scores):,}" if len(scores) else "no scores"
        source = ", ".join(filter(None, (metric.info.judge, metric.info.method)))
        lines.append(
            f"  {name:<{width}}  {policy.rule(name)!s:<13}  {mean}" + (f"  ({source})" if source else "")
        )
    warnings = [f"Warning: {warning}" for warning in run_warnings(run, run.metrics)]
    lines += [*gaps(run), *warnings, *run.notes, spent_sentence(job.budget, job.answers_reused)]
    return "\n".join(map(printable, lines))
