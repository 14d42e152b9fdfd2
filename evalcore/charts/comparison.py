"""Two runs against each other: across thresholds, by tag, and by the errors of their judges."""

import altair as alt
import pandas as pd

from evalcore.calibration.confusion import ERROR_NAMES
from evalcore.charts.rates import (
    MOST_TAG_VALUES,
    RATE_AXIS,
    RATE_SCALE,
    THRESHOLD,
    slider_marks,
    threshold_frame,
)
from evalcore.charts.theme import (
    HEIGHT,
    INK,
    SERIES_COLORS,
    VERDICT_COLORS,
    Figure,
    layout,
    name_axis,
    name_legend,
    rows_height,
)

BASE_COLOR = SERIES_COLORS[2]
NEW_COLOR = SERIES_COLORS[0]


@layout
def _lead_layout(base: str, new: str) -> alt.TopLevelMixin:
    leaders = [f"{new} ahead", f"{base} ahead"]
    colors = alt.Scale(domain=leaders, range=[NEW_COLOR, BASE_COLOR])
    areas = (
        alt.Chart(alt.NamedData("leads"))
        .mark_area(interpolate="step-before", opacity=0.55)
        .encode(
            THRESHOLD,
            alt.Y(
                "lead:Q", title="Change in pass rate", stack=None, axis=alt.Axis(format="+~%", tickCount=5)
            ),
            alt.Color("leader:N", scale=colors, legend=name_legend(leaders)),
            tooltip=["threshold:Q", alt.Tooltip("base:Q", format=".1%"), alt.Tooltip("new:Q", format=".1%")],
        )
    )
    return alt.layer(areas, *slider_marks(), height=HEIGHT)


def lead_chart(curve: pd.DataFrame, base: str, new: str, threshold: float | None) -> Figure:
    leads = pd.concat(
        [
            curve.assign(lead=curve["lead"].clip(lower=0), leader=f"{new} ahead"),
            curve.assign(lead=curve["lead"].clip(upper=0), leader=f"{base} ahead"),
        ],
        ignore_index=True,
    )
    return Figure(_lead_layout(base, new), {"leads": leads, "now": threshold_frame(threshold)})


@layout
def _tag_layout(base: str, new: str, values: tuple[str, ...]) -> alt.TopLevelMixin:
    legend = name_legend([base, new])
    rows = alt.Chart(alt.NamedData("rates")).encode(
        x=alt.X("rate:Q", title="Pass rate", scale=RATE_SCALE, axis=RATE_AXIS),
        y=alt.Y("value:N", title=None, sort=None, axis=name_axis(values)),
        tooltip=["value:N", "run:N", "cases:Q", alt.Tooltip("rate:Q", format=".1%")],
    )
    ends = rows.mark_point(filled=True, size=130, opacity=1).encode(
        color=alt.Color(
            "run:N", scale=alt.Scale(domain=[base, new], range=[BASE_COLOR, NEW_COLOR]), legend=legend
        ),
        shape=alt.Shape(
            "run:N", scale=alt.Scale(domain=[base, new], range=["diamond", "circle"]), legend=legend
        ),
    )
    gaps = rows.mark_line(color=INK, opacity=0.5, strokeWidth=2).encode(detail="value:N")
    return alt.layer(gaps, ends, height=rows_height(values))


def tag_change_chart(rates: pd.DataFrame, base: str, new: str) -> Figure:
    shown = rates.head(MOST_TAG_VALUES)
    long = shown.melt(["value", "cases"], ["base", "new"], var_name="run", value_name="rate")
    long["run"] = long["run"].map({"base": base, "new": new})
    note = ""
    if len(shown) < len(rates):
        note = f"The {len(shown)} of {len(rates):,} values that fell most or rose least are shown."
    return Figure(_tag_layout(base, new, tuple(sorted(shown["value"]))), {"rates": long}, note)


@layout
def _tradeoff_layout(base: str, new: str) -> alt.TopLevelMixin:
    judges = [base, new]
    passed, blocked = ERROR_NAMES
    legend = name_legend(judges, symbolStrokeWidth=0)
    curves = alt.Chart(alt.NamedData("errors")).encode(
        x=alt.X("false_pass:Q", title=passed, scale=RATE_SCALE, axis=RATE_AXIS),
        y=alt.Y("false_block:Q", title=blocked, scale=RATE_SCALE, axis=RATE_AXIS),
        color=alt.Color(
            "judge:N", scale=alt.Scale(domain=judges, range=[BASE_COLOR, NEW_COLOR]), legend=legend
        ),
        order="threshold:Q",
        tooltip=[
            "judge:N",
            "threshold:Q",
            alt.Tooltip("false_pass:Q", title=passed.lower(), format=".1%"),
            alt.Tooltip("false_block:Q", title=blocked.lower(), format=".1%"),
        ],
    )
    # Dashed, so that it does not hide a curve that is the same.
    dashes = alt.StrokeDash("judge:N", scale=alt.Scale(domain=judges, range=[[1, 0], [5, 4]]), legend=legend)
    lines = curves.mark_line(strokeWidth=2.5).encode(strokeDash=dashes)
    return alt.layer(lines, curves.mark_point(filled=True, size=25), height=HEIGHT)


def tradeoff_chart(errors: pd.DataFrame, base: str, new: str) -> Figure:
    return Figure(_tradeoff_layout(base, new), {"errors": errors})


@layout
def _flip_layout() -> alt.TopLevelMixin:
    changes = ["to pass", "to fail"]
    colors = alt.Scale(domain=changes, range=[VERDICT_COLORS["pass"], VERDICT_COLORS["fail"]])
    areas = (
        alt.Chart(alt.NamedData("flips"))
        .mark_area(interpolate="step-before", opacity=0.55)
        .encode(
            THRESHOLD,
            alt.Y("verdicts:Q", title="Verdicts that change", axis=alt.Axis(tickCount=5, tickMinStep=1)),
            alt.Color("change:N", scale=colors, legend=name_legend(changes)),
            tooltip=["threshold:Q", "change:N", "verdicts:Q"],
        )
    )
    carried = alt.Chart(alt.NamedData("carried")).encode(x="threshold:Q")
    caption = carried.mark_text(text="carried over", y=0, dy=-8, color=INK, fontWeight="bold")
    return alt.layer(areas, carried.mark_rule(color=INK, strokeWidth=1.5), caption, height=HEIGHT)


def flip_chart(curve: pd.DataFrame, threshold: float | None) -> Figure:
    flips = curve.melt("threshold", var_name="change", value_name="verdicts")
    return Figure(_flip_layout(), {"flips": flips, "carried": threshold_frame(threshold)})
