"""A check as Markdown, for a pull request."""

import re

from evalcore.analysis.check import Check
from evalcore.report.tables import METRIC_HEADINGS, metric_row
from evalcore.wording import shortened

SIGNS = ("✅", "❌", "⚠️")


def _code(text: str) -> str:
    """Inside a code span nothing is HTML, an image, a link or a mention of somebody."""
    line = shortened(text, 300)
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if line else ""


def _cell(text: str) -> str:
    # A bar would end the cell, and renderers disagree on a backslash before one; so it becomes a look-alike.
    return _code(text.replace("|", "¦"))


def _table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ("---",) * len(headings), *rows])


def markdown_summary(check: Check, most_cases: int) -> str:
    gate, counts = check.gate, check.gate.counts
    rows = [(_cell(name), *cells) for name, *cells in map(metric_row, check.metrics)]
    parts = [
        f"## {SIGNS[gate.status]} {gate.status.words}",
        f"{_code(check.run.name)}: **{counts}**",
        _code(gate.reason),
        *(f"⚠️ {_code(warning)}" for warning in check.warnings),
        _table(METRIC_HEADINGS, rows),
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
