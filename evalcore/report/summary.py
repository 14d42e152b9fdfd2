"""A check in brief: its table of metrics, Markdown for a pull request, and JUnit XML."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from evalcore.analysis.cases import CaseResult
from evalcore.analysis.gate import Check, MetricSummary
from evalcore.analysis.needs import Status
from evalcore.policy.blends import blend_sentences
from evalcore.policy.verdicts import Verdict
from evalcore.wording import listed, points, shortened, xml_safe

if TYPE_CHECKING:
    from evalcore.analysis.baseline import Baseline, MetricChange

METRIC_HEADINGS = ("Metric", "Rule", "Pass", "Fail", "Unscored", "Alone blocks", "Mean")
CHANGE_HEADINGS = ("Metric", "Pass rate", "Points", "Broken", "Fixed", "Mean")
MOST_TAG_ROWS = 30


def _rule_text(metric: MetricSummary) -> str:
    if not metric.counts_in:
        return str(metric.rule)
    part = f"part of {listed(metric.counts_in)}"
    return part if metric.rule.effective_threshold is None else f"{metric.rule}, {part}"


def findings(check: Check) -> list[str]:
    """The change since any baseline, what each blend is made of, and how many passing answers are bad."""
    sentences = check.baseline.findings(check.reason) if check.baseline else []
    sentences += blend_sentences(check.policy)
    if check.bad_share:
        from evalcore.calibration import headline  # SciPy is slow to import.

        sentences.append(headline.bad_share_sentence(check.bad_share, headline.expected_errors(check)))
    return sentences


def metric_row(metric: MetricSummary) -> tuple[str, ...]:
    judging = metric.rule.effective_threshold is not None
    counts = metric.counts
    return (
        metric.name,
        _rule_text(metric),
        f"{counts.passed:,}" if judging else "–",
        f"{counts.failed:,}" if judging else "–",
        f"{counts.unscored:,}",
        f"{metric.alone_blocks:,}" if metric.rule.gates else "–",
        "–" if metric.mean is None else f"{metric.mean:.3f}",
    )


def change_row(change: "MetricChange") -> tuple[str, ...]:
    means = f"{change.mean_before:.3f} to {change.mean_after:.3f}"
    if change.rate_before is None or change.rate_after is None:
        return (change.name, "–", "–", "–", "–", means)
    rates = _rate_change(change.rate_before, change.rate_after)
    return (change.name, *rates, f"{change.broken:,}", f"{change.fixed:,}", means)


def _rate_change(before: float, after: float) -> tuple[str, str]:
    return f"{before:.1%} to {after:.1%}", points(after - before) if after != before else "0"


SIGNS = ("✅", "❌", "⚠️")


def _code(text: str) -> str:
    """Inside a code span nothing is HTML, an image, a link or a mention of somebody."""
    line = " ".join(text.split())
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if line else ""


def _cell(text: str) -> str:
    # A bar would end the cell, and renderers disagree on a backslash before one; so it becomes a look-alike.
    return _code(shortened(text, 300).replace("|", "¦"))


def _table(headings: tuple[str, ...], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ("---",) * len(headings), *rows])


def markdown_summary(check: Check, most_cases: int) -> str:
    rows = [
        (_cell(name), _cell(rule) if metric.counts_in else rule, *cells)  # Such a rule holds a blend's name.
        for metric, (name, rule, *cells) in zip(check.metrics, map(metric_row, check.metrics), strict=True)
    ]
    parts = [
        f"## {SIGNS[check.status]} {check.status.words}",
        f"{_code(check.run.name)}: **{check.counts}**",
        _code(check.reason),
        *(f"⚠️ {_code(warning)}" for warning in check.warnings),
        _table(METRIC_HEADINGS, rows),
        *map(_code, findings(check)),
    ]
    if check.baseline:
        parts += _since_baseline(check.baseline, most_cases)
    if cases := check.worst_cases(most_cases):
        rows = [
            (
                _cell(case.id),
                _cell(case.question),
                _cell(case.cause),
                _cell(" ".join(found.reason for found in case.causes)),
            )
            for case in cases
        ]
        parts += ["### Worst cases", _table(("Case", "Input", "Cause", "Reason"), rows)]
    return "\n\n".join(parts) + "\n"


def _since_baseline(baseline: "Baseline", most_cases: int) -> list[str]:
    comparison = baseline.comparison
    by_metric = [(_cell(name), *cells) for name, *cells in map(change_row, baseline.metrics)]
    parts = ["### Change by metric", _table(CHANGE_HEADINGS, by_metric)]
    by_tag = sorted(
        (lead, f"{tag} = {value}", cases, before, after)
        for tag in comparison.tags
        for value, cases, before, after, lead in comparison.by_tag(tag).to_numpy()
    )
    if len(by_tag) > MOST_TAG_ROWS:  # Otherwise values with a single case would fill the table.
        by_tag.sort(key=lambda row: row[0] * row[2])
    if by_tag:
        rows = [(_cell(scope), f"{cases:,.0f}", *_rate_change(*rates)) for _, scope, cases, *rates in by_tag]
        some = f": the {MOST_TAG_ROWS} of {len(rows):,} values that lost most" * (len(rows) > MOST_TAG_ROWS)
        parts += [
            f"### Change by tag{some}",
            _table(("Tag", "Cases", "Pass rate", "Points"), rows[:MOST_TAG_ROWS]),
        ]
    if broken := baseline.broken_cases(most_cases):
        cases = [
            tuple(map(_cell, [case.id, case.question, _answer(before), _answer(case), case.cause]))
            for before, case in broken
        ]
        parts += [
            f"### Broken cases: {len(cases):,} of {comparison.counts['broken']:,}",
            _table(("Case", "Input", "Baseline's answer", "New answer", "Cause"), cases),
        ]
    return parts


def _answer(case: CaseResult) -> str:
    return str(case.texts.get("actual_output", ""))


PAGE_SIZE = 2000


def _suite(root: Element, name: str, tests: int, failures: int, errors: int) -> Element:
    return SubElement(
        root, "testsuite", name=name, tests=str(tests), failures=str(failures), errors=str(errors)
    )


def junit_xml(check: Check, gate_only: bool = False) -> str:
    """With `gate_only`, no case is a failure or an error while the gate holds."""
    run = check.run
    root = _gate_suite(run.name, check.status, check.sentence, [*check.warnings, *findings(check)])
    counts = check.counts
    if gate_only and check.holds:
        elements = dict.fromkeys(Verdict, "skipped")
        suite = _suite(root, run.name, len(run), 0, 0)
        suite.set("skipped", str(counts.failed + counts.unscored))
    else:
        elements = {Verdict.FAIL: "failure", Verdict.UNSCORED: "error"}
        suite = _suite(root, run.name, len(run), counts.failed, counts.unscored)
    tests = [SubElement(suite, "testcase", classname=run.name, name=case_id) for case_id in run.ids.tolist()]
    not_passing = np.flatnonzero(~check.verdicts.passed)
    for start in range(0, len(not_passing), PAGE_SIZE):
        for case in check.cases(not_passing[start : start + PAGE_SIZE]):
            fault = SubElement(tests[case.row], elements[case.verdict], message=case.cause)
            fault.text = "\n".join(f"{found.metric}: {found.reason}" for found in case.causes if found.reason)
    return _xml(root)


def undecided_markdown(cause: str) -> str:
    """For a check that ended before it had a verdict."""
    return f"## {SIGNS[Status.UNUSABLE]} {Status.UNUSABLE.words}\n\n{_code(cause)}\n"


def undecided_junit(cause: str) -> str:
    return _xml(_gate_suite("evalcore", Status.UNUSABLE, f"{Status.UNUSABLE.words}. {cause}", []))


def _gate_suite(run: str, status: Status, sentence: str, remarks: list[str]) -> Element:
    root = Element("testsuites", name="evalcore")
    suite = _suite(root, "gate", 1, int(status is Status.FAILS), int(status is Status.UNUSABLE))
    test = SubElement(suite, "testcase", classname=run, name="gate")
    if status is not Status.HOLDS:
        SubElement(test, "failure" if status is Status.FAILS else "error", message=sentence)
    SubElement(test, "system-out").text = "\n".join([sentence, *remarks])
    return root


def _xml(root: Element) -> str:
    indent(root)
    return xml_safe(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n')
