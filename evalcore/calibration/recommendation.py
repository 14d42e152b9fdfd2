"""A recommended policy, with the case for it in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from evalcore.calibration.confusion import Confusion, confusion
from evalcore.calibration.labels import label_caveats, label_scope
from evalcore.calibration.search import Goal, SearchResult, no_labels, search
from evalcore.errors import InputError
from evalcore.policy.rules import Policy
from evalcore.run import OVERALL, MetricInfo, Run
from evalcore.scale import Scale, show_number
from evalcore.stats.certificate import FalsePassBound
from evalcore.stats.intervals import confidence_in_groups
from evalcore.stats.lowest_loss import BestThreshold
from evalcore.stats.scores import check_cost, check_share
from evalcore.wording import counted, exact_percent, listed, percent


@dataclass(frozen=True, eq=False, repr=False)
class Recommendation:
    """Thresholds from 0 to 1 with the case for them, or the reason why the labels support none."""

    run: Run
    metrics: tuple[str, ...]
    scope: str  # What was tuned: a metric, or OVERALL for the gate.
    sentences: tuple[str, ...]  # The finding first; or the reason, then the way forward.
    thresholds: Mapping[str, float] = field(default_factory=dict)  # Empty if there is no recommendation.
    policy: Policy | None = None  # The given policy, with these thresholds.
    reason: str = ""
    caveats: tuple[str, ...] = ()
    confusion: Confusion | None = None  # What the thresholds do on the labels.
    best: BestThreshold = field(default_factory=BestThreshold)
    bound: FalsePassBound | None = None
    rows: tuple[int, ...] = ()  # The cases behind the reason: bad answers with full marks.
    aside: str = ""  # For whoever is about to apply it; not a part of the evidence.

    @property
    def threshold(self) -> float | None:
        """The threshold, where one metric was tuned. For several, see `thresholds`."""
        return self.thresholds.get(self.metrics[0]) if len(self.metrics) == 1 else None

    def __repr__(self) -> str:
        return "\n".join(
            [*self.sentences, *(f"Note: {note}" for note in (self.aside, *self.caveats) if note)]
        )


def recommend(
    run: Run,
    metric: str | Sequence[str] | None = None,
    *,
    max_false_pass: float | None = None,
    confidence: float = 0.95,
    cost: float | None = None,
    policy: Policy | None = None,
) -> Recommendation:
    """Recommend a threshold for a metric, or for several as one gate; by default, for all that gate.

    With `max_false_pass`, it is the loosest that can be certified to pass at most that share of bad
    answers. With `cost`, the cheapest if a false pass costs as much as that many false blocks. Otherwise
    it has the best balanced accuracy. `policy` defaults to the settings in the run's file.
    """
    check_cost(cost)
    check_share(confidence, "The confidence", 0.95)
    if cost is not None and max_false_pass is not None:
        raise InputError(
            "Give a limit on false passes or a cost, not both: each sets the threshold by itself."
        )
    policy = policy or Policy.of(run)
    names = _metric_names(run, metric, policy)
    wanted = names[0] if len(names) == 1 and (metric or label_scope(run, OVERALL) is None) else OVERALL
    scope = label_scope(run, wanted)
    growing = scope is not None and run.labels[scope].growing
    bound = None if max_false_pass is None else FalsePassBound(max_false_pass, confidence, growing)
    goal = Goal(names, scope or OVERALL, cost, bound)
    found = no_labels(run, goal) if scope is None else search(run, goal)
    if not found.thresholds:
        sentences = (found.reason, found.way_forward)
        return Recommendation(
            run, names, wanted, sentences, reason=found.reason, bound=bound, rows=found.rows
        )

    present = confusion(run, Policy({name: policy.rule(name) for name in names}), wanted or None)
    for name, threshold in found.thresholds.items():
        locked = run.metric(name).info.recorded_strict
        policy = policy.with_rule(name, threshold=threshold, strict=locked and policy.rule(name).strict)
        if len(names) > 1:  # The gate is only as certified if every one of its metrics gates.
            policy = policy.with_rule(name, flaky=False)
        if threshold == 0 and any(found.thresholds.values()):
            policy = policy.with_rule(name, threshold=None, strict=False)
    cells = confusion(run, Policy({name: policy.rule(name) for name in names}), wanted or None)
    assert cells is not None
    caveats = certificate_caveats(bound, found) if bound else []
    return Recommendation(
        run,
        names,
        wanted,
        tuple(explain(run, goal, found, cells)),
        dict(found.thresholds),
        policy,
        caveats=(*caveats, *label_caveats(run, wanted)),
        confusion=cells,
        best=found.best,
        aside=current_policy_note(present, cells),
        bound=bound,
    )


def _metric_names(run: Run, metric: str | Sequence[str] | None, policy: Policy) -> tuple[str, ...]:
    if not run.metrics:
        raise InputError(f"{run.name} has no scores to tune; score it first.")
    asked = [metric] if isinstance(metric, str) else list(metric or ())
    asked = [run.metric(name).info.name for name in asked]
    chosen = asked or [name for name in policy.gating if name in run.metrics] or run.metrics
    return tuple(name for name in run.metrics if name in chosen)


def threshold_text(info: MetricInfo, threshold: float) -> str:
    if info.scale == Scale():
        return show_number(threshold)
    side = "at most" if info.scale.lower_is_better else "at least"
    return f"{show_number(threshold)} ({side} {info.scale.to_own(threshold):.9g} on its own scale)"


def explain(run: Run, goal: Goal, found: SearchResult, cells: Confusion) -> list[str]:
    """The finding first."""
    active = {name: threshold for name, threshold in found.thresholds.items() if threshold > 0}
    shown = active or found.thresholds
    setting = listed([f"{name} at {threshold_text(run.metric(name).info, shown[name])}" for name in shown])
    if goal.bound:
        sentences = _certified(run, goal.bound, found, cells, setting)
    else:
        sentences = _best(goal.cost, found.best, cells, setting)
    if not active:
        sentences.append("This gate cannot fail: blocking would cost more than it saves.")
    elif idle := [name for name in found.thresholds if name not in active]:
        why = "" if goal.bound else ", for adding nothing here"
        sentences.append(f"Made score-only{why}: {listed(idle)}.")
    return sentences


def _best(cost: float | None, best: BestThreshold, cells: Confusion, setting: str) -> list[str]:
    headline = f"The best balance of the two errors is {setting}."
    if cost is not None:
        blocks = f"{cost:g} false block{'' if cost == 1 else 's'}"
        headline = f"If a false pass costs as much as {blocks}, the cheapest gate is {setting}."
    # No intervals here: on the labels that chose the threshold, they would be too rosy.
    sentences = [
        headline,
        f"On the labels it passes {cells.false_pass.counts('bad answer')} and blocks"
        f" {cells.false_block.counts('good one')}.",
    ]
    if best.false_pass is not None and best.false_block is not None:
        sentences.append(
            f"On new answers, expect it to pass about {percent(best.false_pass)} of bad ones and block"
            f" {percent(best.false_block)} of good ones (cross-validated)."
        )
    if best.low is not None and best.high is not None and best.low < best.high:
        sentences.append(
            f"Anything from {show_number(best.low)} to {show_number(best.high)} does about as well."
        )
    return sentences


def _certified(
    run: Run, bound: FalsePassBound, found: SearchResult, cells: Confusion, setting: str
) -> list[str]:
    sentences = [
        f"With {setting}, at most {exact_percent(bound.max_false_pass)} of bad answers pass,"
        f" with {exact_percent(bound.confidence)} confidence.",
        f"The price: it blocks {cells.false_block.text('good answer')}.",
        f"On the labels it passes {cells.false_pass.counts('bad answer')}.",
    ]
    if run.group_codes is not None:
        bad = np.array(found.certifying)
        passed = np.isin(bad, cells.bad_passed).astype(float)
        left = confidence_in_groups(bound.confidence, passed, run.group_codes[bad])
        if bound.confidence - left >= 0.005:
            sentences.append(
                "Some of these answers share a group, so for new questions the confidence is nearer"
                f" {percent(left)}."
            )
    return sentences


def current_policy_note(present: Confusion | None, advised: Confusion) -> str:
    """A search can miss what a user found by eye; taking its advice should not come as a surprise."""
    if present is None or len(present.unscored) > len(advised.unscored):
        return ""
    now, then = ((len(cells.bad_passed), len(cells.good_blocked)) for cells in (present, advised))
    if now == then or now[0] > then[0] or now[1] > then[1]:
        return ""
    return (
        f"On these labels the present setting does better: it passes {counted(now[0], 'bad answer')} and"
        f" blocks {counted(now[1], 'good one')}. If it was set by looking at them, that flatters it."
    )


def certificate_caveats(bound: FalsePassBound, found: SearchResult) -> list[str]:
    return [
        f"The guarantee takes {counted(len(found.certifying), 'labelled bad answer')} as a random sample of"
        " what the gate will see. Another judge, rubric or kind of traffic needs new labels.",
        "It holds even if you watch it while labelling and stop when you like."
        if bound.anytime
        else "It is for a finished set of labels: adding labels until the result looks good voids it.",
        "It is for one try. If you try several metrics or limits and keep the best-looking, their risks"
        " add up: for five tries, ask for 99% to be 95% sure.",
    ]
