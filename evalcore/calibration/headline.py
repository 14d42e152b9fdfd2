"""The first figures that a reader gets about a gate: those to expect on new answers."""

from dataclasses import dataclass

from evalcore.analysis.gate import Check
from evalcore.analysis.label_rates import BadShare, Rate
from evalcore.calibration.confusion import confusion
from evalcore.policy.decision import ExpectedErrors
from evalcore.wording import percent


@dataclass(frozen=True)
class Card:
    figure: str
    words: str
    small_print: str


def on_the_labels(sentence: str) -> str:
    """Sets a figure that flatters a gate apart from the one to expect."""
    return f"On the labels that it was chosen on, {sentence[0].lower()}{sentence[1:]}"


def _against_no_gate(share: BadShare | None) -> str:
    return f", against {percent(share.ungated.count / share.ungated.total)} with no gate" if share else ""


def bad_share_sentence(share: BadShare | None, expected: ExpectedErrors | None) -> str:
    """Empty if there is nothing to say."""
    if share is None or expected is None:
        return share.sentence if share else ""
    if expected.bad_share is None:
        return on_the_labels(share.sentence)
    return (
        f"Of new answers that pass, expect {percent(expected.bad_share)} to be bad{_against_no_gate(share)}."
        f" {on_the_labels(f'it is {share.passing.text()}')}."
    )


def cards(check: Check) -> list[Card]:
    """On the run that the gate was chosen on, the cross-validated errors. On any other, its own labels."""
    share = check.bad_share
    cells = confusion(check.run, check.policy, check.labelled_metric)
    expected = check.expected
    labelled = (
        share.passing if share else None,
        *((cells.false_pass, cells.false_block) if cells else (None, None)),
    )
    on_new = (expected.bad_share, expected.false_pass, expected.false_block) if expected else (None,) * 3
    words = (
        f"answers that pass are bad{_against_no_gate(share)}",
        "bad answers get through",
        "good answers are blocked",
    )
    found = map(_card, labelled, on_new, words)
    return [card for card in found if card]


def _card(labelled: Rate | None, expected: float | None, words: str) -> Card | None:
    if expected is not None:
        counts = f" On the labels: {labelled.text()}." if labelled and labelled.total else ""
        return Card(percent(expected), f"of new {words}", f"Expected, by cross-validation.{counts}")
    if labelled is None or labelled.share is None:
        return None
    likely = f"likely {percent(labelled.low)} to {percent(labelled.high)}"
    return Card(percent(labelled.share), f"of labelled {words}", f"{labelled.counts()}; {likely}")
