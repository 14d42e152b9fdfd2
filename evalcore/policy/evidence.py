"""The evidence that is kept with a policy, as numbers. `calibration/recorded.py` puts it into words."""

import json
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal
from zlib import crc32

from pydantic import Field

from evalcore.errors import InputError

Share = Annotated[float, Field(ge=0, le=1, strict=True)]
Count = Annotated[int, Field(ge=0, strict=True)]


def checksum_of(value: Any) -> int:
    """Stored in policy files, so it must never change."""
    return crc32(json.dumps(value, sort_keys=True, default=str).encode())


@dataclass(frozen=True)
class ExpectedErrors:
    """On new answers, by cross-validation of the way in which a gate was chosen."""

    false_pass: float
    false_block: float
    bad_share: float | None = None  # Of the answers that pass.

    def __post_init__(self) -> None:
        if not all(0 <= share <= 1 for share in (self.false_pass, self.false_block, self.bad_share or 0)):
            raise InputError("each is a share from 0 to 1")


@dataclass(frozen=True)
class Proportion:
    """So many of so many labelled answers, with a 95% interval."""

    count: Count
    total: Count
    low: Share
    high: Share

    def __post_init__(self) -> None:
        if self.count > self.total or self.low > self.high:
            raise InputError("count cannot be above total, nor low above high")


@dataclass(frozen=True)
class LabelFigures:
    """The labels that a gate was held against, and what it did on them."""

    good: Count
    bad: Count
    false_pass: Proportion
    false_block: Proportion
    bad_share: Proportion | None = None  # Of the passing answers with a random label.
    bad_share_with_no_gate: Proportion | None = None
    source: str = ""
    metric: str = ""  # The one that the labels are for. Empty for overall labels.
    picked: Count = 0  # Not drawn at random.
    groups: Count | None = None  # If some cases share one.
    doubts: tuple[str, ...] = ()  # What was wrong with the labels, which no number says.


@dataclass(frozen=True)
class Certificate:
    """One of the two limits, and what it rests on."""

    confidence: Share
    labels: Count  # Bad answers for a limit on false passes, and all answers for one on the bad share.
    max_false_pass: Share | None = None
    max_bad_share: Share | None = None
    effective_labels: Count | None = None  # If groups make them worth less.
    set_aside: Count = 0  # The labels that fitted the weights instead.
    rubric_versions: Count = 1
    anytime: bool = False
    forms_compared: bool = False
    judged_only: bool = False  # Other metrics can pass a case that the certified ones do not judge.
    given_blends: tuple[str, ...] = ()  # Those whose weights were not fitted here.

    def __post_init__(self) -> None:
        if (self.max_false_pass is None) == (self.max_bad_share is None):
            raise InputError("it needs either max_false_pass or max_bad_share")


@dataclass(frozen=True)
class Tuning:
    """A recommendation that set some of a policy's thresholds, or all."""

    metrics: tuple[str, ...]
    aim: Literal["balance", "cost", "certificate"]
    certificate: Certificate | None = None
    cost: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None  # Of a false pass, in blocks.
    # In `Evidence`, each of these is left out where it is that of the evidence itself.
    run: str | None = None
    labels: LabelFigures | None = None
    expected: ExpectedErrors | None = None


@dataclass(frozen=True)
class Evidence:
    """What the policy did on the run that it was chosen on."""

    run: str
    passed: Count
    failed: Count
    unscored: Count
    findings: tuple[str, ...] = ()  # Remarks that have no key. Up to format 2, all the rest as well.
    cases_by_tag: dict[str, Count] = field(default_factory=dict)  # By the scope of each tag need.
    expected: ExpectedErrors | None = None  # Of the whole gate, if it was recommended.
    checksum: int | None = None  # With `expected`: `Verdicts.checksum` on that run.
    # The rest came with format 3.
    rules_checksum: int | None = None  # `Decision.rules_checksum` when the evidence was taken.
    passed_by_tag: dict[str, Count] = field(default_factory=dict)
    failed_by_tag: dict[str, Count] = field(default_factory=dict)
    missing: tuple[str, ...] = ()  # Why the gate could not decide, whatever the pass rates.
    proposed_pass_rate: Share | None = None  # If it was taken.
    labels: LabelFigures | None = None
    tuning: tuple[Tuning, ...] = ()

    @property
    def has_numbers(self) -> bool:
        """False for evidence from before format 3, which is in `findings`."""
        return self.rules_checksum is not None
