"""Which threshold, and how sure are we?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from evalcore.analysis.calibration import refusals
from evalcore.analysis.calibration.explanation import beaten_by_the_present, certificate_caveats, explain
from evalcore.analysis.calibration.labelled import label_caveats, label_scope
from evalcore.analysis.calibration.mistakes import Confusion, confusion
from evalcore.analysis.calibration.question import Question
from evalcore.analysis.calibration.search import search
from evalcore.errors import InputError
from evalcore.policy.rules import Policy
from evalcore.run import OVERALL, Run
from evalcore.stats.best import BestThreshold
from evalcore.stats.certificate import Promise
from evalcore.stats.sample import check_cost, check_share


@dataclass(frozen=True, eq=False, repr=False)
class Recommendation:
    """Thresholds from 0 to 1 with the case for them, or the reason why the labels support none."""

    metrics: tuple[str, ...]
    scope: str  # What was tuned: a metric, or OVERALL for the gate.
    sentences: tuple[str, ...]  # The finding first; or the reason, then the way forward.
    thresholds: Mapping[str, float] = field(default_factory=dict)  # Empty if there is no recommendation.
    policy: Policy | None = None  # The given policy, with these thresholds.
    reason: str = ""
    caveats: tuple[str, ...] = ()
    confusion: Confusion | None = None  # What the thresholds do on the labels.
    best: BestThreshold = field(default_factory=BestThreshold)
    promise: Promise | None = None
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
    promise = None if max_false_pass is None else Promise(max_false_pass, confidence, growing)
    question = Question(names, scope or OVERALL, cost, promise)
    answer = refusals.no_labels(run, question) if scope is None else search(run, question)
    if not answer.thresholds:
        sentences = (answer.reason, answer.way_forward)
        return Recommendation(
            names, wanted, sentences, reason=answer.reason, promise=promise, rows=answer.rows
        )

    present = confusion(run, Policy({name: policy.rule(name) for name in names}), wanted or None)
    for name, line in answer.thresholds.items():
        locked = run.metric(name).info.recorded_strict
        policy = policy.with_rule(name, threshold=line, strict=locked and policy.rule(name).strict)
        if len(names) > 1:  # The gate is only as certified if every one of its metrics gates.
            policy = policy.with_rule(name, flaky=False)
        if line == 0 and any(answer.thresholds.values()):
            policy = policy.with_rule(name, threshold=None, strict=False)
    cells = confusion(run, Policy({name: policy.rule(name) for name in names}), wanted or None)
    assert cells is not None
    caveats = certificate_caveats(promise, answer) if promise else []
    return Recommendation(
        names,
        wanted,
        tuple(explain(run, question, answer, cells)),
        dict(answer.thresholds),
        policy,
        caveats=(*caveats, *label_caveats(run, wanted)),
        confusion=cells,
        best=answer.best,
        aside=beaten_by_the_present(present, cells),
        promise=promise,
    )


def _metric_names(run: Run, metric: str | Sequence[str] | None, policy: Policy) -> tuple[str, ...]:
    if not run.metrics:
        raise InputError(f"{run.name} has no scores to tune; score it first.")
    asked = [metric] if isinstance(metric, str) else list(metric or ())
    asked = [run.metric(name).info.name for name in asked]
    chosen = asked or [name for name in policy.gating if name in run.metrics] or run.metrics
    return tuple(name for name in run.metrics if name in chosen)
