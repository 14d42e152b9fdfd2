"""A recommended policy, with the case for it in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evalcore.analysis.gate import decide
from evalcore.calibration.confusion import Confusion, confusion
from evalcore.calibration.labels import label_caveats, label_scope
from evalcore.calibration.search import Goal, SearchResult, no_labels, search
from evalcore.errors import InputError
from evalcore.policy.decision import Decision
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import Overrides, apply_policy
from evalcore.run import OVERALL, MetricInfo, Run
from evalcore.scale import Scale, show_number
from evalcore.stats.certificate import FalsePassBound
from evalcore.stats.intervals import confidence_in_groups
from evalcore.stats.lowest_loss import BestThreshold
from evalcore.stats.scores import check_cost, check_share
from evalcore.wording import counted, exact_percent, listed, percent


@dataclass(frozen=True, eq=False, repr=False)
class Recommendation:
    """A policy with the case for it, or the reason why the labels support none."""

    run: Run
    metrics: tuple[str, ...]
    scope: str  # What was tuned: a metric, or OVERALL for the gate.
    sentences: tuple[str, ...]  # The finding first; or the reason, then the way forward.
    start: Decision  # What the tuned rules were added to.
    tuned: Policy | None = None  # The result. None if there is no recommendation.
    reason: str = ""
    caveats: tuple[str, ...] = ()
    confusion: Confusion | None = None  # What the tuned metrics do on the labels.
    whole_gate: Confusion | None = None  # What the whole policy does, if other metrics gate too.
    best: BestThreshold = field(default_factory=BestThreshold)
    bound: FalsePassBound | None = None
    rows: tuple[int, ...] = ()  # The cases behind the reason: bad answers with full marks.
    current_note: str = ""  # For whoever is about to apply it; not a part of the evidence.

    @property
    def thresholds(self) -> Mapping[str, float | None]:
        """The policy's threshold for each tuned metric: None for score-only. Empty if there is no policy."""
        return (
            {name: self.tuned.rule(name).effective_threshold for name in self.metrics} if self.tuned else {}
        )

    @property
    def threshold(self) -> float | None:
        """The threshold, where one metric was tuned. For several, see `thresholds`."""
        return self.thresholds.get(self.metrics[0]) if len(self.metrics) == 1 else None

    @cached_property
    def policy(self) -> Decision | None:
        """For `check` and `compare`, or to `.save(path)`. None if there is no recommendation."""
        if self.tuned is None:
            return None
        start = self.start
        decision = decide(self.run, self.tuned, start.name, start.note, [*self.sentences, *self.caveats])
        # A threshold that is carried over keeps what it was tuned on, and so can still be stale.
        carried = {name: setup for name, setup in start.tuned_on.items() if name not in self.metrics}
        scales = {**decision.policy.scales, **{name: start.policy.scale(name) for name in carried}}
        policy = replace(decision.policy, scales={name: on for name, on in scales.items() if on != Scale()})
        return replace(decision, policy=policy, tuned_on={**decision.tuned_on, **carried})

    def __repr__(self) -> str:
        notes = (f"Note: {note}" for note in (self.current_note, *self.caveats) if note)
        return "\n".join([*self.sentences, *notes])


def recommend(
    run: Run,
    metric: str | Sequence[str] | None = None,
    *,
    max_false_pass: float | None = None,
    confidence: float = 0.95,
    cost: float | None = None,
    policy: Policy | Decision | None = None,
    overrides: Overrides | None = None,
    whole_gate: bool = False,
    keep_stricter: bool = False,
) -> Recommendation:
    """As `evalcore.recommend`. The tuned rules are added to `policy`; without one, they alone gate.

    `whole_gate` holds even a single metric against the overall labels. With `keep_stricter`, a certificate
    is given for the policy's own thresholds if they block all that the certified ones would.
    """
    check_cost(cost)
    check_share(confidence, "The confidence", 0.95)
    if cost is not None and max_false_pass is not None:
        raise InputError(
            "Give a limit on false passes or a cost, not both: each sets the threshold by itself."
        )
    current = apply_policy(run, policy, overrides)
    run = current.run
    names = _metric_names(run, metric, current.policy)
    own_labels = len(names) == 1 and not whole_gate and (metric or _better_labelled(run, names[0]))
    wanted = names[0] if own_labels else OVERALL
    scope = label_scope(run, wanted)
    labels = run.labels_for(wanted)
    growing = labels is not None and labels.growing
    bound = None if max_false_pass is None else FalsePassBound(max_false_pass, confidence, growing)
    goal = Goal(names, scope or OVERALL, cost, bound)
    # Nobody chose a file's own thresholds, so the result does not vouch for them.
    start = current.decision if policy else Decision(current.policy.without(run.metrics))
    found = no_labels(run, goal) if scope is None else search(run, goal)
    if found.policy is None:
        sentences = (found.reason, found.way_forward)
        refusal = Recommendation(run, names, wanted, sentences, start, reason=found.reason, rows=found.rows)
        return replace(refusal, bound=bound, caveats=labels.caveats if labels else ())

    in_place = Policy({name: current.policy.rule(name) for name in names})
    if keep_stricter and bound and _no_looser(in_place, found.policy):
        found = replace(found, policy=in_place)
    assert found.policy is not None
    tuned = replace(start.policy, rules={**start.policy.rules, **found.policy.rules})
    others = [name for name in tuned.gating if name not in names]
    cells = confusion(run, tuned.without(others), wanted or None)
    assert cells is not None
    whole = confusion(run, tuned) if others else None
    present = confusion(run, in_place, wanted or None)
    return Recommendation(
        run,
        names,
        wanted,
        (*_explain(run, goal, found, cells, bool(others)), *_other_metrics(others, whole)),
        start,
        tuned,
        caveats=(*(certificate_caveats(bound, found) if bound else ()), *label_caveats(run, wanted)),
        confusion=cells,
        whole_gate=whole,
        best=found.best,
        current_note=current_policy_note(present, cells),
        bound=bound,
    )


def _better_labelled(run: Run, metric: str) -> bool:
    """Whether the metric has more labels of its own than there are overall ones."""
    own, overall = (
        run.labels[scope].known.sum() if scope in run.labels else 0 for scope in (metric, OVERALL)
    )
    return bool(own > overall or not overall)


def _no_looser(policy: Policy, certified: Policy) -> bool:
    """Whether it differs only by higher thresholds."""
    return all(
        (own := policy.rule(name)) == rule
        or (
            own.threshold is not None
            and rule.threshold is not None
            and own.threshold > rule.threshold
            and replace(own, threshold=rule.threshold) == rule
        )
        for name, rule in certified.rules.items()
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


def _explain(run: Run, goal: Goal, found: SearchResult, cells: Confusion, others_gate: bool) -> list[str]:
    """The finding first."""
    assert found.policy is not None
    thresholds = {name: rule.effective_threshold for name, rule in found.policy.rules.items()}
    active = {name: threshold for name, threshold in thresholds.items() if threshold}
    shown = active or dict.fromkeys(thresholds, 0.0)
    setting = listed([f"{name} at {threshold_text(run.metric(name).info, shown[name])}" for name in shown])
    if goal.bound:
        # Other metrics can pass a case that these do not judge.
        answers = "the bad answers that it judges" if others_gate and len(cells.unscored) else "bad answers"
        sentences = _certified(run, goal.bound, found, cells, setting, answers)
    else:
        sentences = _best(goal.cost, found.best, cells, setting)
    if not active:
        return [*sentences, "This gate cannot fail: blocking would cost more than it saves."]
    if idle := [name for name, threshold in thresholds.items() if threshold is None]:
        sentences.append(
            f"Made score-only{'' if goal.bound else ', for adding nothing here'}: {listed(idle)}."
        )
    if kept := [name for name, threshold in thresholds.items() if threshold == 0]:
        sentences.append(
            f"Kept in the gate at 0, which fails no score: {listed(kept)}. Score-only would change the"
            " verdict on cases with a gap, and these figures with it. To drop it, tune only the others."
        )
    if len(cells.unscored):
        sentences.append(f"Left out for lack of a score: {counted(len(cells.unscored), 'labelled case')}.")
    return sentences


def _other_metrics(others: list[str], whole_gate: Confusion | None) -> list[str]:
    if not others:
        return []
    if whole_gate is None:
        return [f"The policy also gates on {listed(others)}, which these figures leave out."]
    return [
        f"The policy also gates on {listed(others)}. On the labels, as a whole, it passes"
        f" {whole_gate.false_pass.counts('bad answer')} and blocks"
        f" {whole_gate.false_block.counts('good one')}."
    ]


def _best(cost: float | None, best: BestThreshold, cells: Confusion, setting: str) -> list[str]:
    headline = f"The best balance of the two errors is {setting}."
    if cost is not None:
        blocks = f"{cost:g} false block{'' if cost == 1 else 's'}"
        headline = f"If a false pass costs as much as {blocks}, the cheapest gate is {setting}."
    sentences = [headline]
    if best.false_pass is not None and best.false_block is not None:
        sentences.append(
            f"On new answers, expect it to pass about {percent(best.false_pass)} of bad ones and block"
            f" {percent(best.false_block)} of good ones (cross-validated)."
        )
    # No intervals here: on the labels that chose the threshold, they would be too rosy.
    sentences.append(
        f"On the labels it passes {cells.false_pass.counts('bad answer')} and blocks"
        f" {cells.false_block.counts('good one')}."
    )
    if best.low is not None and best.high is not None and best.low < best.high:
        sentences.append(
            f"Anything from {show_number(best.low)} to {show_number(best.high)} does about as well."
        )
    return sentences


def _certified(
    run: Run, bound: FalsePassBound, found: SearchResult, cells: Confusion, setting: str, answers: str
) -> list[str]:
    sentences = [
        f"With {setting}, at most {exact_percent(bound.max_false_pass)} of {answers} pass,"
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


def is_guarantee(finding: str) -> bool:
    """Whether a decision's finding is the sentence with which `_certified` begins."""
    return finding.endswith("% confidence.")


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
