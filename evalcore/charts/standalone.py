"""Charts outside the app: in a report or a notebook."""

import json
from typing import Any

import vl_convert

from evalcore.charts.theme import INK, Figure, Spec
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
