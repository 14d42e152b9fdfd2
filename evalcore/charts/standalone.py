"""Charts outside the app: in a report or a notebook."""

import json
from typing import Any

import vl_convert

from evalcore.analysis import rates
from evalcore.analysis.gate import Check
from evalcore.calibration.confusion import confusion, error_curve
from evalcore.charts.calibration import error_chart
from evalcore.charts.rates import strict_chart, tag_chart, threshold_chart
from evalcore.charts.theme import INK, SERIES_COLORS, Figure, Spec
from evalcore.wording import xml_safe

CHART_WIDTH = 460
LETTER_WIDTH = 6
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
    look = {"width": CHART_WIDTH, "autosize": "fit", "background": "transparent", "config": CHART_STYLE}
    return {**figure.layout, "datasets": datasets, **look}


def _drawable(part: Any) -> Any:
    """vl-convert aborts on a character that XML cannot hold, and fails on a label cut inside an emoji."""
    if isinstance(part, dict):
        if letters := part.get("labelLimit", 0) // LETTER_WIDTH:
            cut = f"replace(datum.label, regexp('^(.{{{letters}}}).{{2,}}', 'su'), '$1…')"
            part = part | {"labelLimit": 0, "labelExpr": cut}
        return {key: _drawable(value) for key, value in part.items()}
    if isinstance(part, list):
        return [_drawable(value) for value in part]
    return xml_safe(part) if isinstance(part, str) else part


def to_svg(figure: Figure) -> str:
    return vl_convert.vegalite_to_svg(_drawable(to_spec(figure)), allowed_base_urls=[])


MOST_TAGS = 2
MOST_ERROR_CHARTS = 4


def overview_charts(check: Check) -> list[tuple[str, Figure]]:
    run = check.run
    policy = check.policy
    names = rates.charted_metrics(run, policy)[: len(SERIES_COLORS)]
    curves = threshold_chart(rates.threshold_curves(run, names), rates.current_points(run, policy, names))
    charts = [
        ("Pass rate against threshold", curves),
        ("Graded against strict", strict_chart(rates.graded_against_strict(run, policy, names))),
    ]
    for tag in run.tags.columns[:MOST_TAGS]:
        charts.append((f"Pass rate by {tag}", tag_chart(rates.rates_by_tag(check.verdicts, tag))))
    for name in names[:MOST_ERROR_CHARTS]:
        if not (errors := error_curve(run, name)).empty:
            rule = policy.rule(name)
            strict = confusion(run, policy, name) if rule.strict else None
            charts.append((f"Mistakes by {name}", error_chart(errors, rule.graded_threshold, strict=strict)))
    return charts
