"""A check in brief: its table of metrics, Markdown for a pull request, and JUnit XML."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from evalcore.analysis.gate import Check, MetricSummary, Status
from evalcore.policy.blends import blend_sentences
from evalcore.policy.verdicts import Verdict
from evalcore.wording import listed, shortened, xml_safe

METRIC_HEADINGS = ("Metric", "Rule", "Pass", "Fail", "Unscored", "Alone blocks", "Mean")


def _rule_text(metric: MetricSummary) -> str:
    if not metric.counts_in:
        return str(metric.rule)
    part = f"part of {listed(metric.counts_in)}"
    return part if metric.rule.effective_threshold is None else f"{metric.rule}, {part}"


def findings(check: Check) -> list[str]:
    """What each blend is made of and, where there are labels, how many of the answers that pass are bad."""
    sentences = blend_sentences(check.policy)
    if check.bad_share:
        from evalcore.calibration.headline import bad_share_sentence  # SciPy is slow to import.

        sentences.append(bad_share_sentence(check.bad_share, check.expected))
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


SIGNS = ("✅", "❌", "⚠️")


def _code(text: str) -> str:
    """Inside a code span nothing is HTML, an image, a link or a mention of somebody."""
    line = " ".join(text.split())
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if line else ""


def _cell(text: str) -> str:
    # A bar would end the cell, and renderers disagree on a backslash before one; so it becomes a look-alike.
    return _code(shortened(text, 300).replace("|", "¦"))


def _table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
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


PAGE_SIZE = 2000


def _suite(root: Element, name: str, tests: int, failures: int, errors: int) -> Element:
    return SubElement(
        root, "testsuite", name=name, tests=str(tests), failures=str(failures), errors=str(errors)
    )


def junit_xml(check: Check) -> str:
    run = check.run
    root = _gate_suite(run.name, check.status, check.sentence, [*check.warnings, *findings(check)])
    suite = _suite(root, run.name, len(run), check.counts.failed, check.counts.unscored)
    tests = [SubElement(suite, "testcase", classname=run.name, name=case_id) for case_id in run.ids.tolist()]
    not_passing = np.flatnonzero(~check.verdicts.passed)
    for start in range(0, len(not_passing), PAGE_SIZE):
        for case in check.cases(not_passing[start : start + PAGE_SIZE]):
            fault = SubElement(
                tests[case.row], "failure" if case.verdict is Verdict.FAIL else "error", message=case.cause
            )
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
