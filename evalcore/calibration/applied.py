"""Whether the recommendations that were applied still stand, on the labels and the policy as they are now."""

from collections.abc import Iterable
from dataclasses import dataclass

from evalcore.calibration.recommendation import Recommendation, is_guarantee, recommend
from evalcore.policy.decision import Decision
from evalcore.policy.rules import Policy
from evalcore.run import Run
from evalcore.store.decisions import Aim
from evalcore.wording import exact_percent, listed


def advise(run: Run, policy: Policy, aim: Aim, *, keep_stricter: bool = False) -> Recommendation:
    return recommend(
        run,
        aim.metrics,
        max_false_pass=aim.max_false_pass,
        confidence=aim.confidence,
        cost=aim.cost,
        policy=policy,
        whole_gate=aim.whole_gate,
        keep_stricter=keep_stricter,
    )


@dataclass(frozen=True)
class Applied:
    aims: tuple[Aim, ...]  # Those that the policy still meets.
    findings: tuple[str, ...]
    lapsed: tuple[str, ...]  # A sentence for each limit that is no longer certified.


def applied(run: Run, policy: Policy, aims: Iterable[Aim]) -> Applied:
    """Nothing is taken on trust, so an aim may come from an address."""
    standing = {}
    lapsed = []
    for aim in aims:
        advice = advise(run, policy, aim, keep_stricter=True)
        tuned = advice.tuned
        if tuned and all(tuned.rule(name) == policy.rule(name) for name in aim.metrics):
            standing[aim] = advice
        elif aim.max_false_pass is not None:
            lapsed.append(
                f"A limit of {exact_percent(aim.max_false_pass)} was applied to {listed(aim.metrics)}, but"
                " the labels or the thresholds have changed, and it is no longer certified. Apply it again"
                " on Tune to have the guarantee."
            )
    return Applied(
        tuple(standing),
        tuple(sentence for each in standing.values() for sentence in (*each.sentences, *each.caveats)),
        tuple(lapsed),
    )


EARLIER = "When it was chosen, on "


def earlier_guarantees(run: Run, policy: Policy, earlier: Decision | None) -> list[str]:
    """Those of a decision from a file or another run, while its thresholds and its judges are unchanged."""
    if earlier is None or earlier.evidence is None or earlier.stale_on(run):
        return []
    if (earlier.policy.rules, earlier.policy.scales) != (policy.rules, policy.scales):
        return []
    return [
        finding if finding.startswith(EARLIER) else f"{EARLIER}{earlier.evidence.run}: {finding}"
        for finding in filter(is_guarantee, earlier.evidence.findings)
    ]
