"""A recommended policy, with the case for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from evalcore.analysis.gate import revise
from evalcore.analysis.label_rates import BadShare
from evalcore.analysis.proposed_rate import ProposedRate, propose_pass_rate
from evalcore.calibration import findings, refusals
from evalcore.calibration.confusion import Confusion, bad_share, confusion
from evalcore.calibration.forms import Forms, compare_forms
from evalcore.calibration.goals import Goal, SearchResult
from evalcore.calibration.labels import label_caveats, label_scope
from evalcore.calibration.recorded import tuning_of, with_grounds
from evalcore.calibration.search import search
from evalcore.errors import InputError
from evalcore.policy.blends import blend_name
from evalcore.policy.decision import Decision
from evalcore.policy.evidence import ExpectedErrors, Tuning
from evalcore.policy.rules import Policy, Weights
from evalcore.policy.verdicts import Overrides, Verdicts, apply_policy
from evalcore.run import OVERALL, Run
from evalcore.stats.bad_share import BadShareBound
from evalcore.stats.certificate import Bound, FalsePassBound
from evalcore.stats.lowest_loss import BestThreshold
from evalcore.stats.scores import check_cost, check_share
from evalcore.store.decisions import Form

DEAR = 0.5  # A certificate that blocks this share of good answers is as good as out of reach.


@dataclass(frozen=True, eq=False, repr=False)
class Recommendation:
    """A policy with the case for it, or the reason why the labels support none."""

    run: Run  # With the result's blend, if it has one.
    goal: Goal
    scope: str  # What was tuned: a metric, or OVERALL for the gate.
    sentences: tuple[str, ...]  # The finding first; or the reason, then the way forward.
    start: Decision  # What the tuned rules were added to.
    tuned: Policy | None = None  # The result. None if there is no recommendation.
    reason: str = ""
    caveats: tuple[str, ...] = ()
    confusion: Confusion | None = None  # What the tuned metrics do on the labels.
    whole_gate: Confusion | None = None  # What the whole policy does, if other metrics gate too.
    bad_share: BadShare | None = None  # On the labels, of the tuned metrics.
    best: BestThreshold = field(default_factory=BestThreshold)
    expected: ExpectedErrors | None = None  # Of the whole gate: None if other metrics gate too.
    rows: tuple[int, ...] = ()  # The cases behind the reason: bad answers with full marks.
    current_note: str = ""  # For whoever is about to apply it; not a part of the evidence.
    tuning: Tuning | None = None  # The aim and the figures, as a policy file keeps them.
    required_rate: float | None = None  # The proposed pass rate, once it is taken.

    @property
    def bound(self) -> Bound | None:
        return self.goal.bound

    @property
    def metrics(self) -> tuple[str, ...]:
        """Those that it has a rule for, a fitted blend among them."""
        fitted = self.tuned and self.goal.form == "blend"
        return (self.goal.blend_name, *self.goal.metrics) if fitted else self.goal.metrics

    @property
    def weights(self) -> Weights:
        """Of the fitted blend, by metric. Empty if there is none."""
        return self.tuned.blends[self.goal.blend_name] if self.tuned and self.goal.form == "blend" else {}

    @property
    def thresholds(self) -> Mapping[str, float | None]:
        """The policy's threshold for each tuned metric: None for score-only. Empty if there is no policy."""
        return (
            {name: self.tuned.rule(name).effective_threshold for name in self.metrics} if self.tuned else {}
        )

    @property
    def threshold(self) -> float | None:
        """The threshold, where one metric or a blend was tuned. For several, see `thresholds`."""
        return self.thresholds.get(self.metrics[0]) if len(self.metrics) == 1 or self.weights else None

    @cached_property
    def forms(self) -> Forms | None:
        """The best single metric, a blend and all as one gate, side by side. None for one metric."""
        several = len(self.goal.metrics) > 1 and label_scope(self.run, self.goal.scope) is not None
        if not several or set(self.goal.metrics) & set(self.run.blends):
            return None
        forms = compare_forms(self.run, self.goal)
        return forms if forms.has_figures else None

    @cached_property
    def offer(self) -> tuple[float, str] | None:
        """A limit on the bad share with a sentence on it, where the limit on false passes is out of reach."""
        if not isinstance(self.bound, FalsePassBound) or label_scope(self.run, self.goal.scope) is None:
            return None
        if _other_gating(self.start, self.goal):
            return None
        blocked = self.best.false_block or 0.0
        return findings.offer_bad_share(self.run, self.goal) if not self.tuned or blocked > DEAR else None

    @cached_property
    def policy(self) -> Decision | None:
        """For `check` and `compare`, or to `.save(path)`. None if there is no recommendation."""
        if self.tuned is None:
            return None
        decision = revise(self.start, self.run, self.tuned, self.metrics, expected=self.expected)
        return with_grounds(decision, self.run, [self.tuning] if self.tuning else [], self.required_rate)

    @cached_property
    def proposed_rate(self) -> ProposedRate | None:
        """A pass rate to require under the tuned policy."""
        return propose_pass_rate(apply_policy(self.run, self.tuned)) if self.tuned else None

    def requiring(self, proposal: ProposedRate) -> "Recommendation":
        assert self.tuned is not None
        tuned = replace(self.tuned, min_pass_rate=proposal.rate)
        sentences = (*self.sentences, proposal.reason)
        return replace(self, tuned=tuned, sentences=sentences, required_rate=proposal.rate)

    def __repr__(self) -> str:
        lines = list(self.sentences)
        if self.offer:
            lines.append(f"{self.offer[1]} Ask for it with max_bad_share={self.offer[0]:g}.")
        if forms := self.forms:
            lines.append(forms.sentence + ("" if forms.is_taken else " Ask for it with best_form=True."))
        return "\n".join([*lines, *(f"Note: {note}" for note in (self.current_note, *self.caveats) if note)])


def recommend(
    run: Run,
    metric: str | Sequence[str] | None = None,
    *,
    max_false_pass: float | None = None,
    max_bad_share: float | None = None,
    confidence: float = 0.95,
    cost: float | None = None,
    form: Form | None = None,
    compared: bool = False,
    policy: Policy | Decision | None = None,
    overrides: Overrides | None = None,
    whole_gate: bool = False,
    keep_stricter: bool = False,
) -> Recommendation:
    """As `evalcore.recommend`. The tuned rules are added to `policy`; without one, they alone gate.

    `compared` says that the form is chosen by looking at all of them; with no `form`, the best is taken.
    `whole_gate` holds even a single metric against the overall labels. With `keep_stricter`, a certificate
    is given for the policy's own thresholds if it covers them too.
    """
    check_cost(cost)
    check_share(confidence, "The confidence", 0.95)
    if sum(given is not None for given in (cost, max_false_pass, max_bad_share)) > 1:
        raise InputError(
            "Give a limit on false passes, a limit on the bad share or a cost, not both or all three: each"
            " sets the threshold by itself."
        )
    current = apply_policy(run, policy, overrides)
    run = current.run
    names = _metric_names(current, metric)
    if form is None and not compared:
        # A policy that gates on a blend alone is tuned as what it is.
        form = "blend" if not metric and len(names) == 1 < len(run.blends.get(names[0], ())) else "gate"
    if form != "gate":
        names = _scored_parts(run, names, several=form == "blend")
    own_labels = len(names) == 1 and not whole_gate and (metric or _better_labelled(run, names[0]))
    wanted = names[0] if own_labels else OVERALL
    scope = label_scope(run, wanted)
    labels = run.labels_for(wanted)
    growing = labels is not None and labels.growing
    bound: Bound | None = None
    if max_false_pass is not None:
        bound = FalsePassBound(max_false_pass, confidence, growing)
    elif max_bad_share is not None:
        bound = BadShareBound(max_bad_share, confidence, growing)

    # Nobody chose a file's own thresholds, so the result does not vouch for them.
    start = current.decision if policy else Decision(current.policy.without(run.metrics))
    superseded = _superseded_blends(start.policy, names)
    start = replace(start, policy=start.policy.without({*superseded} & {*start.policy.gating}))
    goal = Goal(
        names, scope or OVERALL, cost, bound, form or "gate", compared and bool(bound) and len(names) > 1
    )
    goal = replace(goal, blend_name=next(iter(superseded), None) or blend_name(run))
    if form is None and len(names) > 1 and scope is not None:
        best = compare_forms(run, goal).best
        goal = replace(goal, form=best.form if best else "blend")
    found = refusals.no_labels(run, goal) if scope is None else search(run, goal)
    if found.policy and isinstance(bound, BadShareBound) and (others := _other_gating(start, goal)):
        found = refusals.part_of_a_gate(others)
    if found.policy is None:
        sentences = refusals.explain(run, found)
        caveats = labels.caveats if labels else ()
        return Recommendation(
            run, goal, wanted, sentences, start, reason=found.reason, caveats=caveats, rows=found.rows
        )
    return _recommendation(current, goal, wanted, found, start, keep_stricter)


def _recommendation(
    current: Verdicts, goal: Goal, wanted: str, found: SearchResult, start: Decision, keep_stricter: bool
) -> Recommendation:
    assert found.policy is not None
    names = [*found.policy.rules, *_superseded_blends(current.policy, goal.metrics)]
    in_place = Policy(
        {name: current.policy.rule(name) for name in names if name in current.run.metrics},
        blends={name: weights for name, weights in current.policy.blends.items() if name in names},
    )
    if keep_stricter and _also_certified(current.run, in_place, goal, found):
        found = replace(found, policy=in_place, expected=None)
    assert found.policy is not None
    tuned = replace(
        start.policy,
        rules={**start.policy.rules, **found.policy.rules},
        blends={**start.policy.blends, **found.policy.blends},
    )
    run = apply_policy(current.run, tuned).run
    others = _other_gating(start, goal)
    alone = tuned.without(others)
    cells = confusion(run, alone, wanted or None)
    assert cells is not None
    whole = confusion(run, tuned) if others else None
    share = bad_share(run, alone, wanted or None)
    tuning = tuning_of(run, goal, found, alone, wanted or None, bool(others))
    sentences = findings.explain(run, goal, found, cells, share, tuning.certificate)
    return Recommendation(
        run,
        goal,
        wanted,
        (*sentences, *findings.other_metrics(others, whole)),
        start,
        tuned,
        caveats=(*findings.conditions(tuning.certificate), *label_caveats(run, wanted)),
        confusion=cells,
        whole_gate=whole,
        bad_share=share,
        best=found.best,
        expected=None if others or goal.scope != OVERALL else found.expected,
        current_note=findings.current_policy_note(confusion(current.run, in_place, wanted or None), cells),
        tuning=tuning,
    )


def _other_gating(start: Decision, goal: Goal) -> list[str]:
    return [name for name in start.policy.gating if name not in goal.metrics]


def asked_form(blend: bool, best_form: bool) -> Form | None:
    if blend and best_form:
        raise InputError("Ask for a blend or for the best form, not both: the best form may not be a blend.")
    return "blend" if blend else None


def _better_labelled(run: Run, metric: str) -> bool:
    """Whether the metric has more labels of its own than there are overall ones."""
    own, overall = (
        run.labels[scope].known.sum() if scope in run.labels else 0 for scope in (metric, OVERALL)
    )
    return bool(own > overall or not overall)


def _also_certified(run: Run, policy: Policy, goal: Goal, found: SearchResult) -> bool:
    """Whether it differs from the certified policy only by higher thresholds, and is covered too."""
    certified = found.policy
    if (
        goal.bound is None
        or certified is None
        or all(policy.rule(name) == certified.rule(name) for name in certified.rules)
    ):
        return False
    stricter = all(policy.blends.get(name) == weights for name, weights in certified.blends.items()) and all(
        (own := policy.rule(name)) == rule
        or (
            own.threshold is not None
            and rule.threshold is not None
            and own.threshold > rule.threshold
            and replace(own, threshold=rule.threshold) == rule
        )
        for name, rule in certified.rules.items()
    )
    if not stricter or isinstance(goal.bound, FalsePassBound):
        return stricter
    # The bad share need not fall as a threshold rises, so only the lines that were tested count.
    return len(policy.gating) == 1 and apply_policy(run, policy).counts.passed in found.certified_passes


def _metric_names(current: Verdicts, metric: str | Sequence[str] | None) -> tuple[str, ...]:
    run = current.run
    if not run.metrics:
        raise InputError(f"{run.name} has no scores to tune; score it first.")
    asked = [metric] if isinstance(metric, str) else list(metric or ())
    asked = [run.metric(name).info.name for name in asked]
    chosen = asked or current.gating_metrics or run.scored_metrics
    return tuple(name for name in run.metrics if name in chosen)


def _scored_parts(run: Run, names: tuple[str, ...], several: bool) -> tuple[str, ...]:
    """Each blend gives way to its parts, also to those that now have no weight."""
    wanted = {part for name in names for part in run.blends.get(name, [name])}
    parts = tuple(name for name in run.scored_metrics if name in wanted)
    if several and len(parts) < 2:
        others = [name for name in run.scored_metrics if name not in parts]
        way = "Name each one, with --metric or in a list." if others else f"{run.name} has no other."
        raise InputError(f"A blend takes two or more metrics, and there is only {parts[0]} to tune. {way}")
    return parts


def _superseded_blends(policy: Policy, names: tuple[str, ...]) -> list[str]:
    """Tuning all the parts of a blend together replaces it."""
    return [
        name
        for name in policy.blends
        if len(names) > 1 and name not in names and set(policy.parts([name])) <= set(names)
    ]
