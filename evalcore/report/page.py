"""The stakeholder report: one HTML file that asks nothing of any host."""

from base64 import b64encode
from dataclasses import dataclass, replace
from datetime import date
from hashlib import sha256

import numpy as np
from markupsafe import Markup

from evalcore.analysis.cases import lowest_first, worst
from evalcore.analysis.gate import Check
from evalcore.board import board_layout, board_policy, board_scores, board_style, passing_word
from evalcore.board.hosting import packed_scores, script_for_packed_scores
from evalcore.calibration.evidence import LabelEvidence, findings_on, why_outdated
from evalcore.charts.standalone import error_charts, modes_chart, to_svg
from evalcore.charts.theme import Figure
from evalcore.policy.blends import blend_sentences
from evalcore.policy.rules import Rule
from evalcore.policy.thresholds import threshold_text
from evalcore.policy.verdicts import Verdict
from evalcore.report.rendering import VERDICT_VARIABLES, asset, case_card, render
from evalcore.run import MetricScores, Rows, Run
from evalcore.wording import listed

MOST_TAG_VALUES = 20  # In a report without texts.
EXAMPLES_EACH = 2
NARROW_MARGIN = 0.1


@dataclass(frozen=True)
class _Examples:
    title: str
    cards: list[Markup]


def _image(figure: Figure) -> str:
    """As an image, in which a name can be nothing but text."""
    return "data:image/svg+xml;base64," + b64encode(to_svg(figure).encode()).decode()


def _needs(metric: MetricScores, rule: Rule) -> str:
    """The rule as the judge would put it, where that is not a number from 0 to 1."""
    scale = metric.info.scale
    if not rule.graded_threshold:
        return str(rule)
    if (scale.low, scale.high) == (0, 1):
        return passing_word(metric) or str(rule)
    return f"{threshold_text(metric, rule.graded_threshold)} on {scale.low:g} to {scale.high:g}"


def _other_needs(check: Check) -> list[str]:
    """What a run needs, beyond what the gate's reason says."""
    sentences = [
        f"{('Met', 'Not met', 'Not known')[need.status]}: {need.sentence}"
        for need in check.needs
        if need.sentence not in check.reason
    ]
    if fewest := [need.cases(need.min_cases) for need in check.needs if need.min_cases and not need.too_few]:
        sentences.append(f"A run needs at least {listed(fewest)}.")
    return sentences


def _judges(run: Run) -> list[str]:
    judged: dict[str, list[str]] = {}
    for name, metric in run.metrics.items():
        if metric.info.judge:
            judged.setdefault(metric.info.judge, []).append(name)
    return [f"The judge of {listed(names)} was {judge}." for judge, names in judged.items()]


def _examples(check: Check, labelled: LabelEvidence) -> list[_Examples]:
    run = check.run
    cases = check.verdicts.cases
    margin = check.verdicts.margins
    narrow = np.abs(margin) <= NARROW_MARGIN + 1e-9
    kinds: dict[str, Rows] = {
        "Passes, but only just": lowest_first(
            np.flatnonzero(check.verdicts.passed & narrow), margin, EXAMPLES_EACH
        ),
        "Blocked, but only just": lowest_first(
            np.flatnonzero((cases == Verdict.FAIL.value) & narrow), -margin, EXAMPLES_EACH
        ),
        "Blocked by the widest margin": worst(check.verdicts, EXAMPLES_EACH),
        "Unscored": np.flatnonzero(cases == Verdict.UNSCORED.value),
    }
    if gate := labelled.gate:
        kinds = {
            "Bad answers that pass": gate.bad_passed,
            "Good answers that are blocked": gate.good_blocked,
        } | kinds
    examples = []
    shown = set[int]()
    for title, rows in kinds.items():
        fresh = [case for case in check.cases(rows[:EXAMPLES_EACH]) if case.row not in shown]
        shown.update(case.row for case in fresh)
        if fresh:
            examples.append(_Examples(title, [case_card(run, case) for case in fresh]))
    return examples


def _telling_tags(run: Run) -> list[str]:
    """Any short column becomes a tag, and one with many values can tell whose case a row is."""
    most = min(MOST_TAG_VALUES, len(run) // 2)
    return [tag for tag in run.tags.columns if len(run.tag_codes(tag)) > most]


def report_html(check: Check, *, texts: bool = True) -> str:
    run = check.run
    policy = check.policy
    found = findings_on(check)
    charts = [*error_charts(check), modes_chart(check)]  # The board draws the others.
    script = f"{script_for_packed_scores()}\n{asset('templates/report.js')}"
    styles = [asset("templates/report.css"), board_style(), asset("templates/case.css")]
    left_out = [] if texts else _telling_tags(run)
    shown = replace(run, tags=run.tags.drop(columns=left_out)) if left_out else run
    board = {
        "scores": packed_scores(shown),
        "layout": board_layout(board_scores(shown), shown),
        "policy": board_policy(check.verdicts),
        "passed": check.counts.passed,
    }
    return render(
        "report.html",
        check=check,
        today=date.today().isoformat(),
        found=found,
        outdated=why_outdated(check),
        other_needs=_other_needs(check),
        charts=[(title, _image(figure), figure.note) for title, figure in charts],
        examples=_examples(check, found.labelled) if texts else [],
        texts=texts,
        tags_left_out=listed(left_out) if left_out else "",
        examples_each=EXAMPLES_EACH,
        blends=blend_sentences(policy),
        needs=_needs,
        judges=_judges(run),
        board=board,
        style=Markup(f":root {{{VERDICT_VARIABLES}}}\n" + "".join(styles)),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
