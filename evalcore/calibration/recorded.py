"""What a decision records of its labels and its tuning, and the sentences that are made from the record."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import isclose

from evalcore.analysis.gate import Check
from evalcore.analysis.label_rates import BadShare, Rate
from evalcore.analysis.record import recorded_counts, recorded_status
from evalcore.calibration import findings
from evalcore.calibration.confusion import bad_share, confusion
from evalcore.calibration.goals import Goal, SearchResult
from evalcore.calibration.labels import label_scope, labelled_cases, sampling_warning, speaking_labels
from evalcore.policy.blends import blend_sentences
from evalcore.policy.decision import Decision
from evalcore.policy.evidence import ExpectedErrors, LabelFigures, Proportion, Tuning
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import apply_policy
from evalcore.run import OVERALL, Run
from evalcore.wording import counted, listed, percent

EARLIER = "When it was chosen, on "
FEW_LABELS = 30
STORED_DECIMALS = 6


def _proportion(rate: Rate) -> Proportion:
    low, high = (round(float(end), STORED_DECIMALS) for end in (rate.low, rate.high))
    return Proportion(rate.count, rate.total, low, high)


def as_rate(proportion: Proportion) -> Rate:
    return Rate(**vars(proportion))


def label_doubts(run: Run, scope: str) -> tuple[str, ...]:
    """Why the labels of this scope may mislead. `scope` is one that `label_scope` gave."""
    return tuple(filter(None, [sampling_warning(run, scope), *speaking_labels(run, scope).caveats]))


def label_figures(run: Run, policy: Policy, metric: str | None = None) -> LabelFigures | None:
    """For one metric, or for the whole gate. None without labels, or without a threshold to judge."""
    scope = label_scope(run, metric or OVERALL)
    if scope is None or (cells := confusion(run, policy, metric)) is None:
        return None
    known = labelled_cases(run, scope)
    good = int(known.good.sum())
    groups = len(known.rows) if known.groups is None else len(set(known.groups.tolist()))
    share = bad_share(run, policy, metric)
    return LabelFigures(
        good,
        len(known.rows) - good,
        _proportion(cells.false_pass),
        _proportion(cells.false_block),
        _proportion(share.passing) if share else None,
        _proportion(share.ungated) if share else None,
        source=speaking_labels(run, scope).source,
        metric=scope,
        picked=int(known.picked.sum()),
        groups=groups if groups < len(known.rows) else None,
        doubts=label_doubts(run, scope),
    )


def gate_figures(check: Check) -> LabelFigures | None:
    return label_figures(check.run, check.policy, check.labelled_metric)


def tuning_of(
    run: Run, goal: Goal, found: SearchResult, alone: Policy, metric: str | None, others_gate: bool
) -> Tuning:
    """`alone` is the tuned policy without other gating metrics, and `metric` the one whose labels it used."""
    assert found.policy is not None
    cells = confusion(run, alone, metric)
    # Other metrics can pass a case that these do not judge.
    partly = others_gate and cells is not None and len(cells.unscored) > 0
    return Tuning(
        tuple(found.policy.gating),
        "certificate" if goal.bound else "balance" if goal.cost is None else "cost",
        findings.certificate_of(run, goal, found, partly),
        goal.cost and float(goal.cost),
        labels=label_figures(run, alone, metric),
        expected=found.expected,
    )


def with_grounds(
    decision: Decision, run: Run, grounds: Sequence[Tuning | str], proposed_pass_rate: float | None = None
) -> Decision:
    """Add the labels' figures, and how the thresholds were tuned, to a decision that `decide` made on `run`.

    A ground that is a sentence is a guarantee from before format 3.
    """
    evidence = decision.evidence
    assert evidence is not None
    labels = gate_figures(Check(apply_policy(run, decision)))
    tunings = tuple(
        replace(
            ground,
            labels=None if ground.labels == labels else ground.labels,
            expected=None if ground.expected == evidence.expected else ground.expected,
        )
        for ground in grounds
        if isinstance(ground, Tuning)
    )
    remarks = (*evidence.findings, *(ground for ground in grounds if isinstance(ground, str)))
    return decision.with_evidence(
        replace(
            evidence, findings=remarks, labels=labels, tuning=tunings, proposed_pass_rate=proposed_pass_rate
        )
    )


def describes_policy(decision: Decision) -> bool:
    """Whether the evidence is that of the decision's thresholds, which a person may have edited since."""
    if (evidence := decision.evidence) is None:
        return False
    if evidence.has_numbers:
        return evidence.rules_checksum == decision.rules_checksum
    return _names_these_rules(evidence.findings, decision.policy)


def is_chosen_here(check: Check) -> bool:
    """Whether the evidence is that of these very thresholds, scores and labels."""
    evidence = check.decision.evidence
    if evidence is None or not applies_to(check) or recorded_counts(evidence) != check.counts:
        return False
    if evidence.has_numbers:
        return evidence.labels == gate_figures(check)
    return check.expected is not None if evidence.expected else evidence.run == check.run.name


def applies_to(check: Check) -> bool:
    """Whether the evidence is about the thresholds that are enforced, and the judges that scored this run."""
    evidence = check.decision.evidence
    if evidence is None or check.stale or (check.verdicts.overridden and not evidence.has_numbers):
        return False
    return describes_policy(check.decision)


_NUMBER = r"(\d+(?:\.\d+)?)"


def _names_these_rules(sentences: Iterable[str], policy: Policy) -> bool:
    """Before format 3, only the sentences themselves say which thresholds and weights they are about."""
    text = "\n".join(sentences)
    for name, rule in policy.rules.items():
        threshold = rule.effective_threshold
        settings = [] if threshold is None else [threshold, policy.scale(name).to_own(threshold)]
        recommended = rf"(?:With| is|,| and) {re.escape(name)} at (?:least |most )?{_NUMBER}"
        measured = rf"^{re.escape(name)} \(≥ {_NUMBER}"
        for pattern in (recommended, measured):
            for named in re.findall(pattern, text, re.MULTILINE):
                if not any(isclose(float(named), setting, abs_tol=1e-6) for setting in settings):
                    return False
    return all(
        sentence in text or not re.search(rf"^{re.escape(name)} is {_NUMBER}%", text, re.MULTILINE)
        for name, sentence in zip(policy.blends, blend_sentences(policy), strict=True)
    )


def _is_whole_gate(tuning: Tuning, policy: Policy) -> bool:
    return {name.casefold() for name in tuning.metrics} == {name.casefold() for name in policy.gating}


def _subject(tuning: Tuning, policy: Policy) -> str:
    several = len(tuning.metrics) > 1
    if _is_whole_gate(tuning, policy):
        return "these thresholds" if several else "this threshold"
    return f"the {'thresholds' if several else 'threshold'} on {listed(tuning.metrics)}"


def recorded_expected(decision: Decision) -> ExpectedErrors | None:
    """Of the whole gate. A gate of one metric has them from its tuning, if that metric's labels were used."""
    if (evidence := decision.evidence) is None:
        return None
    whole = (
        tuning.expected
        for tuning in evidence.tuning
        if _is_whole_gate(tuning, decision.policy) and not tuning.labels and not tuning.run
    )
    return evidence.expected or next(whole, None)


def dated(guarantee: str, run: str | None) -> str:
    """With the run that it was given on, unless it names one."""
    return guarantee if run is None or guarantee.startswith(EARLIER) else f"{EARLIER}{run}: {guarantee}"


def guarantees(decision: Decision) -> list[str]:
    """A sentence per certificate. Ask `describes_policy` first."""
    if (evidence := decision.evidence) is None:
        return []
    sentences = [
        dated(f"With {_subject(tuning, decision.policy)}, {findings.promise(tuning.certificate)}", tuning.run)
        for tuning in evidence.tuning
        if tuning.certificate
    ]
    return [*sentences, *filter(findings.is_guarantee, evidence.findings)]


def own_guarantees(decision: Decision) -> list[str]:
    """Without those that were carried over from other labels, or from a file in sentences.

    Such a file may have been edited, and the counts that could show that are not carried over.
    """
    if (evidence := decision.evidence) is None:
        return []
    same_run = f"{EARLIER}{evidence.run}: "
    sentences = (each for each in evidence.findings if dated(each, evidence.run).startswith(same_run))
    own = replace(
        evidence,
        tuning=tuple(tuning for tuning in evidence.tuning if tuning.run is None or tuning.labels is None),
        findings=() if evidence.has_numbers else tuple(sentences),
    )
    return guarantees(replace(decision, evidence=own))


def tuning_sentences(decision: Decision) -> list[str]:
    """How the policy was chosen, without its guarantees and without the whole gate's figures."""
    if (evidence := decision.evidence) is None:
        return []
    sentences = []
    for tuning in evidence.tuning:
        subject = _subject(tuning, decision.policy)
        if tuning.cost is not None:
            sentences.append(
                f"The aim of {subject} is the lowest cost, if {findings.cost_text(tuning.cost)}."
            )
        elif tuning.certificate is None:
            sentences.append(f"The aim of {subject} is the best balance of the two errors.")
        if tuning.labels or not _is_whole_gate(tuning, decision.policy):
            own = [findings.expected_sentence(tuning.expected)] if tuning.expected else []
            own += figure_sentences(tuning.labels) if tuning.labels else []
            about = f"The choice of {subject} rests on these figures from {tuning.run or evidence.run}."
            sentences += [" ".join([about, *own])] if own else []
        if conditions := findings.conditions(tuning.certificate):
            sentences.append(" ".join(conditions))
    if evidence.proposed_pass_rate == decision.policy.min_pass_rate:
        sentences.append("An unchanged system would reach the needed pass rate at least 19 times in 20.")
    return list(dict.fromkeys(sentences))


def label_sentence(good: int, bad: int, scope: str, source: str) -> str:
    labels = f"{counted(good + bad, 'label')} for {scope}" if scope else counted(good + bad, "overall label")
    return f"{labels}: {good:,} good, {bad:,} bad." + (f" Source: {source}." if source else "")


def sample_sentences(labels: LabelFigures) -> list[str]:
    sentences = [label_sentence(labels.good, labels.bad, labels.metric, labels.source)]
    if labels.groups:
        sentences.append(f"They fall in {counted(labels.groups, 'group')}, which the ranges allow for.")
    return sentences


def too_few(labels: int) -> list[str]:
    advice = f"With under {FEW_LABELS} labels, go by the ranges and not by the single figures."
    return [advice] if labels < FEW_LABELS else []


def sample_doubts(labels: LabelFigures) -> list[str]:
    doubts = [*labels.doubts, *too_few(labels.good + labels.bad)]
    if labels.picked:
        doubts.append(f"Not drawn at random: {labels.picked:,} of the labels, which skews the error rates.")
    return doubts


def figure_sentences(labels: LabelFigures) -> list[str]:
    sentences = [
        *sample_sentences(labels),
        f"On the labels it passes {as_rate(labels.false_pass).text('bad answer')} and blocks"
        f" {as_rate(labels.false_block).text('good answer')}.",
    ]
    if labels.bad_share and labels.bad_share_with_no_gate:
        sentences.append(BadShare(as_rate(labels.bad_share), as_rate(labels.bad_share_with_no_gate)).sentence)
    return [*sentences, *sample_doubts(labels)]


def gate_sentences(decision: Decision) -> list[str]:
    """What the whole gate was expected to do on new answers, then what it did on the labels."""
    evidence = decision.evidence
    if evidence is None or not evidence.has_numbers:
        return []
    sentences = []
    if expected := recorded_expected(decision):
        sentences.append(findings.expected_sentence(expected))
        if expected.bad_share is not None:
            sentences.append(
                f"Of new answers that pass, expect about {percent(expected.bad_share)} to be bad."
            )
    return [*sentences, *(figure_sentences(evidence.labels) if evidence.labels else ())]


def remarks(decision: Decision) -> list[str]:
    """The sentences that were stored as such, without the gate's own and without the guarantees."""
    if (evidence := decision.evidence) is None:
        return []
    stored = (
        evidence.findings[1:] if not evidence.has_numbers and recorded_status(decision) else evidence.findings
    )
    return [finding for finding in stored if not findings.is_guarantee(finding)]


def details(decision: Decision) -> list[str]:
    """All of the record but the gate's status and the guarantees."""
    return [*gate_sentences(decision), *tuning_sentences(decision), *remarks(decision)]
