"""Colours, sizes and names, and the Figure that every chart function returns.

Building and validating an Altair chart takes tens of milliseconds, on every release of a slider. So a
chart's layout reads named data (`alt.NamedData("rates")`) and is built once, under `@layout`; a Figure
pairs it with the frames of the moment.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ParamSpec, cast

import pandas as pd

from evalcore.charts.names import short_names, width, wrapped

if TYPE_CHECKING:
    import altair as alt

# Blue, vermilion and grey stay apart for colour-blind readers, on light and on dark.
PASS = "#2b7fd4"
FAIL = "#e2672a"
UNSCORED = "#8b94a1"
VERDICT_COLORS = {"pass": PASS, "fail": FAIL, "unscored": UNSCORED}
# For metrics and runs, which must not be mistaken for verdicts.
SERIES_COLORS = ["#7c5ce0", "#12a58a", "#c79a12", "#d2559b", "#6f8296", "#8aa832", "#9a6b4f", "#39b3cf"]
INK = "#7d8796"  # Text and rules inside a chart.

HEIGHT = 210  # In pixels, as are all sizes in a layout, before `zoom`.
TYPE_SIZE = 13
LINE_HEIGHT = 15
AXIS_LETTERS = 26  # On one line. A name may take two lines before it is shortened.
LEGEND_LETTERS = 34

Arguments = ParamSpec("Arguments")
Spec = dict[str, Any]


def layout(build: Callable[Arguments, "alt.TopLevelMixin"]) -> Callable[Arguments, Spec]:
    """Build a chart's layout once for each set of arguments, which must be hashable.

    Its height is that of the plot alone. Axes and legends are added to it, and take what they need.
    """

    @lru_cache(maxsize=64)
    def built(*arguments: Any, **named: Any) -> Spec:
        spec = build(*arguments, **named).to_dict(validate=False)
        spec.get("config", {}).pop("view", None)  # Altair's default size; the page decides the width.
        for layer in spec["layer"]:
            layer["mark"] |= _zoomed_sizes(layer["mark"])
        spec["params"] = [{"name": "zoom", "value": 1}, *spec.get("params", [])]
        return spec | {"autosize": {"type": "fit-x", "contains": "padding"}}

    return cast(Callable[Arguments, Spec], built)


def _zoomed(size: float) -> Spec:
    return {"expr": f"{size} * zoom"}


def _zoomed_sizes(mark: Spec) -> Spec:
    factors = {"size": "zoom * zoom", "strokeWidth": "zoom", "dx": "zoom", "dy": "zoom"}  # A size is an area.
    return {
        name: {"expr": f"{mark[name]} * {factor}"}
        for name, factor in factors.items()
        if isinstance(mark.get(name), int | float)
    }


def on_page(spec: Spec, zoom: str) -> Spec:
    """A layout whose type, marks and height are all multiplied by `zoom`, a Vega expression."""
    size = _zoomed(TYPE_SIZE)
    gap = _zoomed(8)
    text = {"labelFontSize": size, "titleFontSize": size, "titlePadding": gap}
    legend = {"padding": 0, "offset": gap, "columnPadding": _zoomed(14), "rowPadding": _zoomed(3)}
    legend["layout"] = {
        "anchor": "end"
    }  # From the start of a plot with long names, it would not fit a phone.
    params = [
        {"name": "zoom", "expr": zoom, "on": [{"events": "window:resize", "update": zoom}]},
        {"name": "height", "expr": f"{spec['height']} * zoom"},
        *spec["params"][1:],
    ]
    config = {
        "axis": text | {"labelPadding": gap},
        "legend": text | legend | {"symbolSize": {"expr": "100 * zoom * zoom"}},
        "text": {"fontSize": size},
    }
    padding = {"left": 5, "top": 6, "right": 4, "bottom": 20}  # The page's toolbar goes in the last.
    return spec | {"params": params, "config": config, "padding": padding}


def _labels(names: Sequence[str], letters: int) -> list[list[str]]:
    for most in range(2 * letters, letters, -3):  # Words seldom fill a line.
        short = short_names(names, most)
        labels = [wrapped(short[name], letters) for name in names]
        if all(len(lines) <= 2 for lines in labels):
            break
    return labels


def literal(values: Sequence[object]) -> str:
    """As a Vega expression, whose parser takes a text such as "if" or "constructor" for a keyword."""
    return re.sub(r'(?<=[\[ ])"(\w+)"', r'trim(" \1")', json.dumps(values))


def _lookup(names: Sequence[str], labels: Sequence[object]) -> str:
    return f"{literal(labels)}[indexof({literal(names)}, datum.value)]"


def name_axis(names: Sequence[str]) -> Spec:
    """For a row per name. Left to itself, Vega drops names that are close and cuts long ones."""
    labels = _labels(names, AXIS_LETTERS)
    rises = [(1 - len(lines)) * LINE_HEIGHT / 2 for lines in labels]  # Vega centres only the first line.
    return {
        "labelExpr": f"{_lookup(names, labels)} || datum.label",
        "labelOffset": {"expr": f"({_lookup(names, rises)} || 0) * zoom"},
        "labelLineHeight": _zoomed(LINE_HEIGHT),
        "labelLimit": 0,
        "labelOverlap": False,
    }


def rows_height(names: Sequence[str]) -> int:
    """The height that `name_axis` needs."""
    lines = max(map(len, _labels(names, AXIS_LETTERS)), default=1)
    needed = len(names) * (lines * LINE_HEIGHT + 7)
    return max(needed, min(40 * (len(names) + 1), HEIGHT))


def name_legend(names: Sequence[str], **look: Any) -> Spec:
    """Under the chart, in as many columns as a phone has room for."""
    labels = _labels(names, LEGEND_LETTERS)
    needs = [max(map(width, lines)) + 5 for lines in labels]  # With its symbol and the gap after it.
    room = LEGEND_LETTERS + 14
    return {
        "title": None,
        "orient": "bottom",
        "columns": 0 if sum(needs) <= room else max(room // max(needs), 1),
        "labelExpr": f"{_lookup(names, labels)} || datum.label",
        "labelLimit": 0,
        **look,
    }


@dataclass(frozen=True, eq=False)
class Figure:
    layout: Spec
    data: Mapping[str, pd.DataFrame]
    note: str = ""  # What it leaves out. Whoever shows the figure shows this with it.
