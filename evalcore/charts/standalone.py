"""Charts outside the app: in a report or a notebook."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import vl_convert

from evalcore.analysis import rates
from evalcore.analysis.gate import Check
from evalcore.calibration.confusion import confusion, error_curve
from evalcore.charts.calibration import error_chart
from evalcore.charts.rates import strict_chart, tag_chart, threshold_chart
from evalcore.charts.theme import INK, SERIES_COLORS, Figure, Spec
from evalcore.wording import listed, xml_safe

CHART_WIDTH = 460
CHART_STYLE = {
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "axis": {
        "labelColor": INK,
        "titleColor": INK,
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "gridColor": INK,
        "gridOpacity": 0.2,
        "domain": False,
        "ticks": False,
        "labelPadding": 6,
    },
    "legend": {"labelColor": INK, "labelFontSize": 12},
}


def to_spec(figure: Figure) -> Spec:
    """Vega-Lite with the data inside."""
    datasets = {name: json.loads(frame.to_json(orient="records")) for name, frame in figure.data.items()}
    look = {"width": CHART_WIDTH, "background": "transparent", "config": CHART_STYLE}
    return {**figure.layout, "datasets": datasets, **look}


def _drawable(part: Any) -> Any:
    """vl-convert aborts on a character that XML cannot hold."""
    if isinstance(part, dict):
        return {key: _drawable(value) for key, value in part.items()}
    if isinstance(part, list):
        return [_drawable(value) for value in part]
    return xml_safe(part) if isinstance(part, str) else part


def to_svg(figure: Figure) -> str:
    return vl_convert.vegalite_to_svg(_drawable(to_spec(figure)), allowed_base_urls=[])


MOST_TAGS = 4
MOST_STRICT_ROWS = 40
MOST_ERROR_CHARTS = 4
MOST_NAMED = 10

Titled = tuple[str, Figure]


def _leaving_out(figure: Figure, words: str, names: Sequence[str]) -> Figure:
    if not names:
        return figure
    named = listed(names[:MOST_NAMED], len(names) - MOST_NAMED)
    return replace(figure, note=f"{figure.note} {words} {named}.".strip())


def _first_of(names: Sequence[str], most: int, chart: Callable[[list[str]], Figure]) -> Figure:
    words = f"{most} of {len(names):,} metrics are shown, which leaves out"
    return _leaving_out(chart(list(names[:most])), words, names[most:])


def _one_each(names: Sequence[str], most: int, kind: str, chart: Callable[[str], Titled]) -> list[Titled]:
    charts = [chart(name) for name in names[:most]]
    if charts:
        title, last = charts[-1]
        words = f"{most} of {len(names):,} {kind} have such a chart, which leaves out"
        charts[-1] = (title, _leaving_out(last, words, names[most:]))
    return charts


def curves_chart(check: Check) -> Titled:
    def chart(names: list[str]) -> Figure:
        points = rates.current_points(check.run, check.policy, names)
        return threshold_chart(rates.threshold_curves(check.run, names), points)

    names = rates.charted_metrics(check.run, check.policy)
    return "Pass rate against threshold", _first_of(names, len(SERIES_COLORS), chart)


def modes_chart(check: Check) -> Titled:
    def chart(names: list[str]) -> Figure:
        return strict_chart(rates.graded_against_strict(check.run, check.policy, names))

    names = rates.charted_metrics(check.run, check.policy)
    return "Graded against strict", _first_of(names, MOST_STRICT_ROWS, chart)


def tag_charts(check: Check) -> list[Titled]:
    def chart(tag: str) -> Titled:
        return f"Pass rate by {tag}", tag_chart(rates.rates_by_tag(check.verdicts, tag))

    return _one_each(list(check.run.tags.columns), MOST_TAGS, "tags", chart)


def error_charts(check: Check) -> list[Titled]:
    run = check.run
    curves = {name: error_curve(run, name) for name in rates.charted_metrics(run, check.policy)}

    def chart(name: str) -> Titled:
        rule = check.policy.rule(name)
        strict = confusion(run, check.policy, name) if rule.strict else None
        return f"Mistakes by {name}", error_chart(curves[name], rule.graded_threshold, strict=strict)

    labelled = [name for name, curve in curves.items() if not curve.empty]
    return _one_each(labelled, MOST_ERROR_CHARTS, "metrics", chart)


def overview_charts(check: Check) -> list[Titled]:
    """Whatever does not fit is named in a figure's `note`."""
    return [curves_chart(check), modes_chart(check), *tag_charts(check), *error_charts(check)]
