"""Whether the recommendations that were applied still stand, on the labels and the policy as they are now."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from evalcore.analysis.gate import Check
from evalcore.calibration.findings import is_guarantee
from evalcore.calibration.recommendation import Recommendation, recommend
from evalcore.calibration.recorded import dated, describes_policy, is_chosen_here
from evalcore.policy.decision import Decision
from evalcore.policy.evidence import ExpectedErrors, Tuning
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import apply_policy
from evalcore.run import Run
from evalcore.store.decisions import Aim
from evalcore.wording import exact_percent, listed


def advise(run: Run, policy: Policy, aim: Aim, *, keep_stricter: bool = False) -> Recommendation:
    return recommend(
        run,
        aim.metrics,
        max_false_pass=aim.max_false_pass,
        max_bad_share=aim.max_bad_share,
        confidence=aim.confidence,
        form=aim.form,
        compared=aim.compared,
        cost=aim.cost,
        policy=policy,
        whole_gate=aim.whole_gate,
        keep_stricter=keep_stricter,
    )


@dataclass(frozen=True)
class Applied:
    aims: tuple[Aim, ...]  # Those that the policy still meets.
    tunings: tuple[Tuning, ...]
    lapsed: tuple[str, ...]  # A sentence for each limit that is no longer certified.
    expected: ExpectedErrors | None = None  # Of the whole gate, if one recommendation set all of it.


def applied(run: Run, policy: Policy, aims: Iterable[Aim]) -> Applied:
    """Nothing is taken on trust, so an aim may come from an address."""
    standing = {}
    lapsed = []
    for aim in aims:
        advice = advise(run, policy, aim, keep_stricter=True)
        tuned = advice.tuned
        if tuned and all(_setting(tuned, name) == _setting(policy, name) for name in advice.metrics):
            standing[aim] = advice
        elif limit := aim.max_false_pass or aim.max_bad_share:
            kind = "false passes" if aim.max_false_pass else "the bad share"
            subject = "the whole gate" if aim.whole_gate else listed(aim.metrics)
            lapsed.append(
                f"A limit of {exact_percent(limit)} on {kind} was applied to {subject}, but the labels or the"
                " policy have changed, and it is no longer certified. Apply it again on Tune to have the"
                " guarantee."
            )
    return Applied(
        tuple(standing),
        tuple(each.tuning for each in standing.values() if each.tuning),
        tuple(lapsed),
        next((each.expected for each in standing.values() if each.tuned == policy and each.expected), None),
    )


def _setting(policy: Policy, metric: str) -> object:
    return policy.rule(metric), policy.blends.get(metric)


def earlier_grounds(run: Run, policy: Policy, earlier: Decision | None) -> list[Tuning | str]:
    """Those of a decision from a file or another run, while its thresholds and its judges are unchanged.

    Only guarantees carry over to other labels. One from before format 3 is a sentence.
    """
    if earlier is None or (evidence := earlier.evidence) is None or earlier.stale_on(run):
        return []
    same = all(
        getattr(earlier.policy, part) == getattr(policy, part) for part in ("rules", "scales", "blends")
    )
    if not same or not describes_policy(earlier):
        return []
    sentences = (dated(finding, evidence.run) for finding in filter(is_guarantee, evidence.findings))
    if is_chosen_here(Check(apply_policy(run, earlier))):
        return [*evidence.tuning, *sentences]
    certified = (
        replace(tuning, run=tuning.run or evidence.run, labels=tuning.labels or evidence.labels)
        for tuning in evidence.tuning
        if tuning.certificate
    )
    return [*certified, *sentences]
