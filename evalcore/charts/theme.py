"""Colours, and the Figure that every chart function returns.

Building and validating an Altair chart takes tens of milliseconds, on every release of a slider. So a
chart's layout reads named data (`alt.NamedData("rates")`) and is built once, under `@layout`; a Figure
pairs it with the frames of the moment.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ParamSpec, cast

import pandas as pd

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

Arguments = ParamSpec("Arguments")
Spec = dict[str, Any]


def layout(build: Callable[Arguments, "alt.TopLevelMixin"]) -> Callable[Arguments, Spec]:
    """Build a chart's layout once for each set of arguments, which must be hashable."""

    @lru_cache(maxsize=64)
    def built(*arguments: Any, **named: Any) -> Spec:
        spec = build(*arguments, **named).to_dict(validate=False)
        spec.get("config", {}).pop("view", None)  # Altair's default size; the page decides the width.
        return spec

    return cast(Callable[Arguments, Spec], built)


@dataclass(frozen=True, eq=False)
class Figure:
    layout: Spec
    data: Mapping[str, pd.DataFrame]
