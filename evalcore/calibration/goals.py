"""What a search for thresholds is asked, and what it answers."""

from dataclasses import dataclass, field
from math import inf

from evalcore.policy.evidence import ExpectedErrors
from evalcore.policy.rules import Policy
from evalcore.stats.certificate import Bound
from evalcore.stats.lowest_loss import BestThreshold
from evalcore.store.decisions import Form

# Where the forms are compared, each has a part of a certificate's risk. The single metrics divide theirs.
RISK_SHARES: dict[Form, float] = {"single": 0.5, "blend": 0.25, "gate": 0.25}


@dataclass(frozen=True)
class Goal:
    metrics: tuple[str, ...]
    scope: str  # Of the labels.
    cost: float | None = None
    bound: Bound | None = None
    form: Form = "gate"
    compared: bool = False  # The form is chosen by looking at the others.
    blend_name: str = "Blend"

    @property
    def own_bound(self) -> Bound | None:
        """What this form must meet for `bound` to hold."""
        return self.bound.with_risk(RISK_SHARES[self.form]) if self.bound and self.compared else self.bound


@dataclass(frozen=True)
class SearchResult:
    """Rules for the tuned metrics, or a refusal. Nothing in it depends on the policy in force."""

    policy: Policy | None = None
    best: BestThreshold = field(default_factory=BestThreshold)
    expected: ExpectedErrors | None = None
    loss: float = inf  # As expected on new answers. Under a certificate, the share of good ones that is lost.
    unscored: float = 0.0  # The share of the labelled cases that the policy gives no verdict.
    certifying: int = 0  # The labels that a certificate counts: bad answers, or all for a bad share.
    set_aside: int = 0  # The labels that fitted the weights instead.
    effect: float = 1.0  # How many of those are worth one independent label.
    certified_passes: frozenset[int] = frozenset()  # How many cases pass at each certified line.
    reason: str = ""
    way_forward: str = ""
    rows: tuple[int, ...] = ()  # The cases behind the reason.
