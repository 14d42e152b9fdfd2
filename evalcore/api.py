"""The functions on runs that `evalcore` itself offers."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from evalcore.analysis.gate import Check
from evalcore.errors import EvalcoreError, InputError
from evalcore.importers import load
from evalcore.policy.arguments import PolicyOrPath, given_decision, given_thresholds
from evalcore.policy.verdicts import Overrides, apply_policy
from evalcore.run import Run
from evalcore.wording import counted

if TYPE_CHECKING:
    from evalcore.analysis.comparison import Comparison
    from evalcore.calibration.recommendation import Recommendation
    from evalcore.notebook.tuner import Tuner

__all__ = ["check", "compare", "load", "open_run", "recommend", "tuner"]


def _require_runs(*runs: Run) -> None:
    if not all(isinstance(run, Run) for run in runs):
        raise InputError(
            "This takes a run; read a file or a DataFrame with evalcore.load first, or open a saved run with"
            " evalcore.open_run."
        )


def _overrides(thresholds: Mapping[str, float | None] | None) -> Overrides:
    return Overrides({} if thresholds is None else given_thresholds(thresholds))


def open_run(name: str | int) -> Run:
    """Open a run that is saved in the workspace, with the labels that were made in the app.

    The workspace is the folder `.evalcore` in the current folder, or the one that `EVALCORE_HOME` names.

    Args:
        name: The run's name or its number, as `evalcore runs list` shows them.

    Returns:
        The run with its labels as they are now. Open it again to see later ones.

    Raises:
        InputError: There is no such run, or later runs were saved under its name too.
    """
    from evalcore.store import lookup

    if isinstance(name, Run):
        raise InputError(f"open_run takes the name of a saved run, such as {name.name!r}, not a run.")
    try:
        entry = lookup.named_entry(str(name))
    except InputError as error:
        if os.path.isfile(str(name)):  # noqa: PTH113 Path.is_file raises on a name that is too long.
            error.args = (f"{error} To read the file of that name, use evalcore.load.",)
        raise
    if doubt := lookup.doubt_about_name(str(name), entry, lookup.saved_entries()):
        raise InputError(doubt)
    return lookup.with_saved_labels(lookup.open_entry(entry))


def tuner(run: Run, policy: PolicyOrPath = None) -> "Tuner":
    """Show the app's live sliders in a notebook: JupyterLab, VS Code, Colab or marimo.

    Args:
        run: From `evalcore.load`, `evalcore.open_run` or `evalcore.evaluate`.
        policy: Where the sliders start: a policy file's path, or a `.policy`. The default is the run's own
            settings.

    Returns:
        A widget whose `.policy` and `.thresholds` follow the sliders. Setting either one moves them.
    """
    from evalcore.notebook.tuner import Tuner

    _require_runs(run)
    return Tuner(run, policy)


def check(
    run: Run,
    policy: PolicyOrPath = None,
    *,
    thresholds: Mapping[str, float | None] | None = None,
    strict: str | Sequence[str] = (),
    min_pass_rate: float | None = None,
    allow_incomplete: bool = False,
    baseline: Run | None = None,
    max_drop: float | None = None,
) -> Check:
    """Apply a policy to a run, as `evalcore check` does.

    Args:
        run: From `evalcore.load`, `evalcore.open_run` or `evalcore.evaluate`.
        policy: A policy file's path, or the `.policy` of a recommendation or a tuner. The default is the
            run's own settings.
        thresholds: By metric, a minimum from 0 to 1, or None for score-only. These overrule the policy.
        strict: The metrics to make strict, so that only a perfect score passes. This overrules a threshold.
        min_pass_rate: The share of cases that must pass, in place of the policy's.
        allow_incomplete: Decide on a run that crashed or was cancelled, or that lacks cases of its baseline,
            with a warning.
        baseline: An earlier run. The gate fails if the pass rate has fallen since, by more than noise. No
            pass rate is then needed unless `min_pass_rate` or the policy sets one.
        max_drop: The fall that is allowed, as in 0.02 for two points. The default is the policy's, or 0.

    Returns:
        The gate's answer, which is true if it holds, with its `.sentence` and `.warnings`. `.to_frame()`
        has a row per case with its `verdict`.
    """
    _require_runs(run, run if baseline is None else baseline)
    if max_drop and baseline is None:
        raise InputError("max_drop is a fall from a baseline; give one as baseline=.")
    names = [strict] if isinstance(strict, str) or not isinstance(strict, Iterable) else list(strict)
    if not all(isinstance(name, str) for name in names):
        raise InputError(f'strict takes the names of metrics, as in strict=["Tone"], not {strict!r}.')
    overrides = replace(_overrides(thresholds), strict=names, min_pass_rate=min_pass_rate, max_drop=max_drop)
    verdicts = apply_policy(run, given_decision(policy), overrides)
    return Check(verdicts, allow_incomplete=allow_incomplete, baseline_run=baseline)


def compare(
    base: Run,
    new: Run,
    policy: PolicyOrPath = None,
    *,
    thresholds: Mapping[str, float | None] | None = None,
    metrics: Mapping[str, str] | None = None,
    same_answers: bool | None = None,
) -> "Comparison":
    """Pair the cases of two runs and apply one policy to both, as `evalcore compare` does.

    Args:
        base: The earlier run.
        new: The later run.
        policy: A policy file's path, or the `.policy` of a recommendation or a tuner. The default is the
            base's own settings.
        thresholds: By metric, a minimum from 0 to 1, or None for score-only. These overrule the policy.
        metrics: For a metric of the base, the one in the new run that takes its place.
        same_answers: For runs without the answers' texts, whether only the judge changed.

    Returns:
        What was fixed and broken in `.counts`, and in `.finding` whether that could be noise. If
        `.same_answers`, the finding goes by the labels, and `.carried_policy` suits the new judge.
    """
    from evalcore.analysis.pairing import Side
    from evalcore.analysis.sides import compare_sides
    from evalcore.calibration.judge_comparison import of_judges

    _require_runs(base, new)
    overrides = _overrides(thresholds)
    sides = Side.whole(base), Side.whole(new)
    return of_judges(
        compare_sides(*sides, given_decision(policy), overrides, metrics=metrics, same_answers=same_answers)
    )


def recommend(
    run: Run,
    metric: str | Sequence[str] | None = None,
    *,
    max_false_pass: float | None = None,
    confidence: float = 0.95,
    cost: float | None = None,
    own_labels: bool = False,
    max_bad_share: float | None = None,
    blend: bool = False,
    best_form: bool = False,
) -> "Recommendation":
    """Recommend thresholds from the run's labels, as `evalcore tune` does.

    With no limit and no cost, the goal is the best balanced accuracy.

    Args:
        run: A run with labels. For those that were made in the app, open it with `evalcore.open_run`.
        metric: What to tune: one name, or several as one gate. The default is every metric that gates.
        max_false_pass: Certify that at most this share of bad answers pass.
        confidence: That certificate's confidence.
        cost: Find the lowest cost, where a false pass costs as much as this many false blocks.
        own_labels: A metric that has labels of its own borrows no overall ones.
        max_bad_share: Certify that at most this share of the answers that pass is bad.
        blend: Fit one threshold on a weighted mean of the metrics. The result has its `.weights`.
        best_form: Take the best of one metric alone, a blend and all as one gate. A certificate holds
            through that choice.

    Returns:
        The `.policy` with the case for it in `.sentences`. If the labels support none, `.policy` is None
        and `.reason` says why.
    """
    from evalcore.calibration import recommendation

    _require_runs(run)
    if own_labels:
        run = replace(run, own_labels_only=True)
    advice = recommendation.recommend(
        run,
        metric,
        max_false_pass=max_false_pass,
        max_bad_share=max_bad_share,
        confidence=confidence,
        cost=cost,
        form=recommendation.asked_form(blend, best_form),
        compared=best_form,
    )
    return advice if advice.tuned else _pointing_to_saved_labels(advice, run)


def _pointing_to_saved_labels(advice: "Recommendation", run: Run) -> "Recommendation":
    """A refusal that says how to get the workspace's labels, if there are some that the run lacks."""
    from evalcore.store import lookup

    run = replace(run, metrics=run.scored_metrics)
    try:
        unseen = np.zeros(len(run), dtype=bool)
        for scope, labels in lookup.with_saved_labels(run).labels.items():
            unseen |= labels.known & (~run.labels[scope].known if scope in run.labels else True)
        if not unseen.any():
            return advice
        entry = lookup.entry_with_results_of(run)
    except EvalcoreError:  # The refusal stands without a workspace.
        return advice
    way = (
        f"open the run with evalcore.open_run({entry.name!r})"
        if entry
        else "save the run with `evalcore import FILE`, and open it with evalcore.open_run"
    )
    pointer = (
        f"That leaves out the workspace's labels on {counted(int(unseen.sum()), 'case')}. To use them, {way}."
    )
    return replace(advice, reason=f"{advice.reason} {pointer}", sentences=(*advice.sentences[:-1], pointer))
