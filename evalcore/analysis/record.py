"""What the gate said when a decision was made: taken down as counts, and told again from them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np

from evalcore.analysis.needs import NeedResult, Status
from evalcore.policy.decision import Decision
from evalcore.policy.evidence import Evidence, ExpectedErrors
from evalcore.policy.verdicts import Counts

if TYPE_CHECKING:
    from evalcore.analysis.gate import Check


def record(check: "Check", remarks: Sequence[str] = (), expected: ExpectedErrors | None = None) -> Evidence:
    by_tag = {need.scope: need.counts for need in check.needs[1:]}
    return Evidence(
        check.run.name,
        **asdict(check.counts),
        findings=tuple(dict.fromkeys(remarks)),
        cases_by_tag={scope: counts.total for scope, counts in by_tag.items()},
        passed_by_tag={scope: counts.passed for scope, counts in by_tag.items()},
        failed_by_tag={scope: counts.failed for scope, counts in by_tag.items()},
        missing=tuple(check.missing_evidence),
        expected=expected,
        checksum=check.verdicts.checksum if expected else None,
    )


def recorded_counts(evidence: Evidence) -> Counts:
    return Counts(evidence.passed, evidence.failed, evidence.unscored)


def recorded_status(decision: Decision) -> tuple[Status, str] | None:
    """What the gate said, and why. None if the evidence does not tell that of this policy."""
    if (evidence := decision.evidence) is None:
        return None
    if not evidence.has_numbers:  # Its first sentence is the gate's.
        words, _, reason = next(iter(evidence.findings), "").partition(". ")
        return next(((status, reason) for status in Status if status.words == words), None)
    if evidence.rules_checksum != decision.rules_checksum:
        return None
    if evidence.missing:
        return Status.UNUSABLE, " ".join(evidence.missing)
    policy = decision.policy
    no_rows = np.zeros(0, dtype=bool)
    needs = [NeedResult("", policy.min_pass_rate, policy.min_cases, no_rows, recorded_counts(evidence))]
    for need in policy.tag_needs:
        tallies = (evidence.cases_by_tag, evidence.passed_by_tag, evidence.failed_by_tag)
        if not all(need.scope in tally for tally in tallies):
            return None
        total, passed, failed = (tally[need.scope] for tally in tallies)
        counts = Counts(passed, failed, total - passed - failed)
        needs.append(NeedResult(need.scope, need.min_pass_rate, need.min_cases, no_rows, counts))
    statuses = {need.status for need in needs}
    status = Status.FAILS if Status.FAILS in statuses else max(statuses)
    return status, " ".join(need.sentence for need in needs if need.status is status)
