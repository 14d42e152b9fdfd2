"""`assert_test`: one case as a test, over the cache."""

import warnings
from dataclasses import asdict, replace

import numpy as np

from evalcore.analysis.cases import describe_cases
from evalcore.judge.threads import run_sync
from evalcore.metrics.base import MetricConfig
from evalcore.policy.rules import Policy, show_score
from evalcore.policy.verdicts import Verdict, Verdicts, apply_policy
from evalcore.run import MetricInfo, MetricScores, Run, spelling_in
from evalcore.scoring.evaluation import Metrics, job_of
from evalcore.scoring.observer import observer_makers
from evalcore.scoring.results import MetricData, results_of
from evalcore.store.workspace import Workspace
from evalcore.test_case import Case


def assert_test(test_case: Case, metrics: Metrics, *, run_async: bool = True) -> None:
    """Raise AssertionError unless the case passes. Answers are cached.

    If the case passes although a gating metric does not apply to it, a warning names that metric. Under
    pytest, the calls are gathered into one saved run, and `--evalcore-policy` can decide them.

    Args:
        test_case: The case or conversation to score. If it is flaky, a warning takes the place of the error.
        metrics: Instances from `evalcore.metrics`, or functions of a case. At least one must have a threshold
            and not be flaky, unless a policy decides.
        run_async: Whether several judge calls may be made at a time.
    """
    __tracebackhide__ = True
    observer = observer_makers[-1]()
    policy = observer.policy.policy if observer.policy else None
    workspace = Workspace(observer.workspace) if observer.workspace else Workspace()
    job = job_of([test_case], metrics, "assert_test", False, workspace, must_gate=policy is None)
    job = replace(
        job,
        metrics=[_under(policy, metric) for metric in job.metrics] if policy else job.metrics,
        concurrency=job.concurrency if run_async else 1,
        run_async=run_async,
    )
    run = run_sync(job.run())
    (result,) = results_of(job, run)
    verdicts = apply_policy(_with_metrics_of(policy, run) if policy else run, observer.policy)
    observer.scored(job, run, verdicts)
    if verdicts.passed[0]:
        applied = {data.name for data in result.metrics_data}
        for metric in job.metrics:
            if metric.rule.gates and metric.name not in applied:
                warnings.warn(
                    f"{metric.name} does not apply to the case, so it judged nothing.", stacklevel=2
                )
        return
    problems = [
        _failure_text(data) for data in result.metrics_data if data.success is False and not data.flaky
    ]
    message = " ".join([*_blend_failures(verdicts), *problems]) or (
        f"No metric with a threshold {'in the policy ' if policy else ''}applies to the case."
    )
    if test_case.flaky:
        warnings.warn(f"A flaky case did not pass. {message}", stacklevel=2)
    else:
        observer.failed(AssertionError(message))


def _under(policy: Policy, metric: MetricConfig) -> MetricConfig:
    """With the policy's rule, and asking the question that this rule needs."""
    name = spelling_in(policy.rules, metric.name) or ""
    rule = policy.rule(name)
    blended = name.casefold() in map(str.casefold, policy.parts(policy.blends))
    graded = metric.ask_graded or blended or not rule.strict
    return replace(metric, **asdict(rule), ask_graded=graded, ask_strict=rule.strict)


def _with_metrics_of(policy: Policy, run: Run) -> Run:
    """A metric that only other tests use does not apply to this case, just as in the gathered run."""
    known = {name.casefold() for name in run.metrics}
    others = {
        name: MetricScores(MetricInfo(name), np.full(len(run), np.nan), np.ones(len(run), dtype=bool))
        for name in policy.parts(policy.rules)
        if name.casefold() not in known
    }
    return replace(run, metrics={**run.metrics, **others})


def _failure_text(data: MetricData) -> str:
    if data.score is None:
        return f"{data.name} is unscored: {data.error}"
    score = show_score(data.score, data.threshold)
    side = "over" if data.lower_is_better else "under"
    return f"{data.name} failed with {score}, {side} its threshold of {data.threshold:g}: {data.reason}"


def _blend_failures(verdicts: Verdicts) -> list[str]:
    (case,) = describe_cases(verdicts, np.arange(1))
    return [
        f"{found.metric} is unscored: {found.reason}"
        if found.verdict is Verdict.UNSCORED
        else f"{found.metric} failed with {found.score}, under its threshold of"
        f" {found.rule.effective_threshold:g}: {found.reason}"
        for found in case.causes
        if found.metric in verdicts.run.blends
    ]
