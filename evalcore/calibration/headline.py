"""The first figures that a reader gets about a gate: those to expect on new answers."""

from dataclasses import dataclass

from evalcore.analysis.gate import Check
from evalcore.analysis.label_rates import BadShare, Rate
from evalcore.calibration.recorded import as_rate, gate_figures, is_chosen_here, recorded_expected
from evalcore.policy.evidence import ExpectedErrors, LabelFigures, Proportion
from evalcore.wording import percent


@dataclass(frozen=True)
class Card:
    figure: str
    words: str
    small_print: str


def on_the_labels(sentence: str) -> str:
    """Sets a figure that flatters a gate apart from the one to expect."""
    return f"On the labels that it was chosen on, {sentence[0].lower()}{sentence[1:]}"


def _against_no_gate(bad: Proportion | Rate | None) -> str:
    return f", against {percent(bad.count / bad.total)} with no gate" if bad and bad.total else ""


def expected_errors(check: Check) -> ExpectedErrors | None:
    """As `Check.expected`, and also for a gate of one metric that was chosen on that metric's own labels."""
    own = recorded_expected(check.decision) if check.labelled_metric else None
    return check.expected or (own if own and is_chosen_here(check) else None)


def bad_share_sentence(share: BadShare | None, expected: ExpectedErrors | None) -> str:
    """Empty if there is nothing to say."""
    if share is None or expected is None:
        return share.sentence if share else ""
    if expected.bad_share is None:
        return on_the_labels(share.sentence)
    return (
        f"Of new answers that pass, expect {percent(expected.bad_share)} to be bad"
        f"{_against_no_gate(share.ungated)}. {on_the_labels(f'it is {share.passing.text()}')}."
    )


def cards(check: Check) -> list[Card]:
    """On the run that the gate was chosen on, the cross-validated errors. On any other, its own labels."""
    return cards_of(gate_figures(check), expected_errors(check))


def cards_of(labels: LabelFigures | None, expected: ExpectedErrors | None) -> list[Card]:
    labelled = (labels.bad_share, labels.false_pass, labels.false_block) if labels else (None,) * 3
    on_new = (expected.bad_share, expected.false_pass, expected.false_block) if expected else (None,) * 3
    words = (
        f"answers that pass are bad{_against_no_gate(labels.bad_share_with_no_gate if labels else None)}",
        "bad answers get through",
        "good answers are blocked",
    )
    found = map(_card, labelled, on_new, words)
    return [card for card in found if card]


def _card(proportion: Proportion | None, expected: float | None, words: str) -> Card | None:
    labelled = as_rate(proportion) if proportion else None
    if expected is not None:
        counts = f"On the labels: {labelled.text()}" if labelled and labelled.total else ""
        return Card(percent(expected), f"of new {words}", counts)
    if labelled is None or labelled.share is None:
        return None
    return Card(
        percent(labelled.share), f"of labelled {words}", f"{labelled.counts()}; likely {labelled.span}"
    )
