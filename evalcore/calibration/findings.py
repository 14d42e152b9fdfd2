"""The case for a recommended policy, in words."""

from dataclasses import replace

from evalcore.analysis.label_rates import BadShare
from evalcore.calibration.confusion import Confusion, confusion
from evalcore.calibration.goals import Goal, SearchResult
from evalcore.calibration.labels import labelled_cases, rubric_tries
from evalcore.calibration.search import search
from evalcore.policy.blends import blend_sentences
from evalcore.policy.evidence import Certificate, ExpectedErrors
from evalcore.policy.thresholds import setting_text, threshold_text
from evalcore.run import Run
from evalcore.stats.bad_share import BadShareBound
from evalcore.stats.certificate import FalsePassBound
from evalcore.wording import counted, exact_percent, listed, percent

ROUND_SHARES = (0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05, 0.02, 0.01)
WORTH_CERTIFYING = 0.7  # Of the share of bad answers with no gate.


def explain(
    run: Run,
    goal: Goal,
    found: SearchResult,
    cells: Confusion,
    share: BadShare | None,
    certificate: Certificate | None,
) -> list[str]:
    """The finding first, then what to expect on new answers. `run` has the found policy's blends."""
    policy = found.policy
    assert policy is not None
    thresholds = {name: rule.effective_threshold for name, rule in policy.rules.items()}
    active = {name: threshold for name, threshold in thresholds.items() if threshold}
    shown = active or dict.fromkeys(policy.gating, 0.0)
    setting = listed([setting_text(run.metric(name), threshold) for name, threshold in shown.items()])
    sentences = [_finding(goal, setting, certificate)]
    sentences += blend_sentences(policy)
    sentences += _errors(goal, found, cells, share)
    if found.best.low is not None and found.best.high is not None and found.best.low < found.best.high:
        ends = (threshold_text(run.metric(goal.metrics[0]), end) for end in (found.best.low, found.best.high))
        numbers = (end.removeprefix("at least ").removeprefix("at most ") for end in ends)
        sentences.append(f"Anything from {' to '.join(numbers)} does about as well.")
    if not active:
        why = "the limit is met with no gate" if goal.bound else "blocking would cost more than it saves"
        return [*sentences, f"This gate cannot fail: {why}."]
    parts = policy.parts(active)
    if idle := [name for name, threshold in thresholds.items() if threshold is None and name not in parts]:
        why = ", for adding nothing here" if goal.form != "single" and not goal.bound else ""
        sentences.append(f"{'Given no weight' if policy.blends else 'Made score-only'}{why}: {listed(idle)}.")
    if kept := [name for name, threshold in thresholds.items() if threshold == 0]:
        sentences.append(
            f"Kept in the gate at 0, which fails no score: {listed(kept)}. Score-only would change the"
            " verdict on cases with a gap, and these figures with it. To drop it, tune only the others."
        )
    if len(cells.unscored):
        sentences.append(f"Left out for lack of a score: {counted(len(cells.unscored), 'labelled case')}.")
    return sentences


def _finding(goal: Goal, setting: str, certificate: Certificate | None) -> str:
    if certificate:
        return f"With {setting}, {promise(certificate)}"
    if goal.cost is None:
        return f"The best balance of the two errors is {setting}."
    return f"If {cost_text(goal.cost)}, the cheapest gate is {setting}."


def cost_text(cost: float) -> str:
    return f"a false pass costs as much as {cost:g} false block{'' if cost == 1 else 's'}"


def promise(certificate: Certificate) -> str:
    """What it guarantees, as the end of a sentence."""
    if (limit := certificate.max_false_pass) is not None:
        claim = "the bad answers that it judges pass" if certificate.judged_only else "bad answers pass"
    else:
        limit = certificate.max_bad_share or 0.0
        claim = "the answers that pass are bad"
    confidence = exact_percent(certificate.confidence)
    return f"at most {exact_percent(limit)} of {claim}, with {confidence} confidence."


def is_guarantee(finding: str) -> bool:
    """Whether a sentence is a certificate's promise."""
    return finding.endswith("% confidence.")


def expected_sentence(expected: ExpectedErrors) -> str:
    return (
        f"On new answers, expect it to pass about {percent(expected.false_pass)} of bad ones and block"
        f" {percent(expected.false_block)} of good ones (cross-validated)."
    )


def _errors(goal: Goal, found: SearchResult, cells: Confusion, share: BadShare | None) -> list[str]:
    sentences = []
    if expected := found.expected:
        sentences.append(expected_sentence(expected))
    if share and expected and expected.bad_share is not None and share.ungated.share is not None:
        sentences.append(
            f"Of the answers that pass, expect about {percent(expected.bad_share)} to be bad, against"
            f" {percent(share.ungated.share)} with no gate. Of the labelled ones, {share.passing.counts()}"
            f" are (likely {share.passing.span})."
        )
    elif share:
        sentences.append(share.sentence)
    # A certificate does not look at the good answers, so their interval is fair. Otherwise it is too rosy.
    blocks = cells.false_block.text if isinstance(goal.bound, FalsePassBound) else cells.false_block.counts
    passes = cells.false_pass.counts("bad answer")
    return [*sentences, f"On the labels it passes {passes} and blocks {blocks('good one')}."]


def other_metrics(others: list[str], whole_gate: Confusion | None) -> list[str]:
    if not others:
        return []
    if whole_gate is None:
        return [f"The policy also gates on {listed(others)}, which these figures leave out."]
    return [
        f"The policy also gates on {listed(others)}. On the labels, as a whole, it passes"
        f" {whole_gate.false_pass.counts('bad answer')} and blocks"
        f" {whole_gate.false_block.counts('good one')}."
    ]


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


def certificate_of(run: Run, goal: Goal, found: SearchResult, partly: bool) -> Certificate | None:
    if (bound := goal.bound) is None:
        return None
    on_false_passes = isinstance(bound, FalsePassBound)
    worth = round(found.certifying / found.effect)
    return Certificate(
        float(bound.confidence),
        found.certifying,
        max_false_pass=float(bound.limit) if on_false_passes else None,
        max_bad_share=None if on_false_passes else float(bound.limit),
        effective_labels=worth if worth < found.certifying else None,
        set_aside=found.set_aside,
        rubric_versions=rubric_tries(run, goal.metrics),
        anytime=bool(bound.anytime),
        forms_compared=goal.compared,
        judged_only=partly and on_false_passes,
        given_blends=tuple(name for name in goal.metrics if name in run.blends),
    )


def conditions(certificate: Certificate | None) -> list[str]:
    """What a guarantee takes for granted."""
    if certificate is None:
        return []
    on_false_passes = certificate.max_false_pass is not None
    labels = counted(certificate.labels, "labelled bad answer" if on_false_passes else "label")
    caveats = [
        f"The guarantee takes {labels} as a random sample of what the gate will see. Another judge, rubric or"
        " kind of traffic needs new labels."
    ]
    if certificate.set_aside:
        caveats.append(f"It leaves out the {counted(certificate.set_aside, 'label')} that chose the weights.")
    if (worth := certificate.effective_labels) is not None:
        caveats.append(
            f"It allows for answers that share a group, by counting {certificate.labels:,} as {worth:,}."
        )
    if (versions := certificate.rubric_versions) > 1:
        caveats.append(
            f"It allows for the {versions:,} versions of the rubric that were tried on these labels."
        )
    if not on_false_passes:
        caveats.append(
            "It depends on how common bad answers are, so it does not carry over to a worse version of the"
            " application."
        )
    if blends := certificate.given_blends:
        caveats.append(f"It takes the weights of {listed(blends)} as set without looking at these labels.")
    tries = "It holds through the choice of a form, for one limit. If you try several limits"
    if not certificate.forms_compared:
        tries = "It is for one try. If you try several metrics or limits"
    return [
        *caveats,
        "It holds even if you watch it while labelling and stop when you like."
        if certificate.anytime
        else "It is for a finished set of labels: adding labels until the result looks good voids it.",
        f"{tries} and keep the best-looking, their risks add up: for five tries, ask for 99% to be 95% sure.",
    ]


def offer_bad_share(run: Run, goal: Goal) -> tuple[float, str] | None:
    """A limit on the bad share to ask for in place of one on false passes, and a sentence on it.

    The limit follows from how common bad answers are, and not from which limits can be certified: that
    would be several tries.
    """
    assert goal.bound is not None
    known = labelled_cases(run, goal.scope)
    drawn = known.good[~known.picked]
    ungated = float(1 - drawn.mean()) if len(drawn) else 0.0
    limit = next((share for share in ROUND_SHARES if share <= WORTH_CERTIFYING * ungated), None)
    if limit is None:
        return None
    found = search(run, replace(goal, bound=BadShareBound(limit, goal.bound.confidence, goal.bound.anytime)))
    if found.policy is None or (cells := confusion(run, found.policy, goal.scope or None)) is None:
        return None
    blocked = found.expected.false_block if found.expected else cells.false_block.share or 0.0
    return limit, (
        f"Another limit is within reach: at most {exact_percent(limit)} of the answers that pass are bad,"
        f" against {percent(ungated)} with no gate. It blocks about {percent(blocked)} of good answers."
    )
