"""Pass rates: against the threshold, graded against strict, and by tag."""

import altair as alt
import pandas as pd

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

MOST_TAG_VALUES = 15
RATE_SCALE = alt.Scale(domain=[0, 1])
RATE_AXIS = alt.Axis(format="%", tickCount=5)
RATE_TIP = alt.Tooltip("rate:Q", title="pass rate", format=".1%")
THRESHOLD = alt.X(
    "threshold:Q", title="Threshold", scale=RATE_SCALE, axis=alt.Axis(tickCount=5, format=".1f")
)


def threshold_frame(threshold: float | None) -> pd.DataFrame:
    return pd.DataFrame({"threshold": [] if threshold is None else [threshold]}, dtype=float)


def slider_marks() -> list[alt.Chart]:
    """A line where the slider stands, from the frame named "now"."""
    now = alt.Chart(alt.NamedData("now")).encode(THRESHOLD)
    return [
        now.mark_rule(color=INK, strokeWidth=1.5),
        now.mark_text(color=INK, y=0, dy=-7, fontWeight="bold").encode(text=alt.value("now")),
    ]


@layout
def _curves_layout(metrics: tuple[str, ...]) -> alt.TopLevelMixin:
    legend = name_legend(metrics)
    color = alt.Color("metric:N", scale=alt.Scale(domain=list(metrics), range=SERIES_COLORS), legend=legend)
    rate = alt.Y("rate:Q", title="Pass rate", scale=RATE_SCALE, axis=RATE_AXIS)
    curves = alt.Chart(alt.NamedData("curves")).mark_line(interpolate="step-before", strokeWidth=2)
    points = alt.Chart(alt.NamedData("points")).mark_circle(size=150, opacity=1, stroke="white")
    return alt.layer(
        curves.encode(THRESHOLD, rate, color, tooltip=["metric:N", "threshold:Q", RATE_TIP]),
        points.encode(THRESHOLD, rate, color, tooltip=["metric:N", "rule:N", RATE_TIP]),
        height=HEIGHT,
    )


def threshold_chart(curves: pd.DataFrame, points: pd.DataFrame) -> Figure:
    return Figure(_curves_layout(tuple(curves["metric"].unique())), {"curves": curves, "points": points})


@layout
def _strict_layout(metrics: tuple[str, ...]) -> alt.TopLevelMixin:
    modes = ["graded", "strict"]
    legend = name_legend(modes)
    base = alt.Chart(alt.NamedData("modes")).encode(
        x=alt.X("rate:Q", title="Pass rate", scale=RATE_SCALE, axis=RATE_AXIS),
        y=alt.Y("metric:N", title=None, sort=None, axis=name_axis(metrics)),
        tooltip=["metric:N", "rule:N", "passed:Q", RATE_TIP],
    )
    gap = base.mark_line(color=INK, opacity=0.5, strokeWidth=2).encode(detail="metric:N")
    ends = base.mark_point(filled=True, size=130, opacity=1).encode(
        color=alt.Color(
            "mode:N", scale=alt.Scale(domain=modes, range=[SERIES_COLORS[1], INK]), legend=legend
        ),
        shape=alt.Shape("mode:N", scale=alt.Scale(domain=modes, range=["circle", "diamond"]), legend=legend),
    )
    return alt.layer(gap, ends, height=rows_height(metrics))


def strict_chart(modes: pd.DataFrame) -> Figure:
    return Figure(_strict_layout(tuple(modes["metric"].unique())), {"modes": modes})


@layout
def _tag_layout(values: tuple[str, ...]) -> alt.TopLevelMixin:
    colors = alt.Scale(domain=list(VERDICT_COLORS), range=list(VERDICT_COLORS.values()))
    value = alt.Y("value:N", title=None, sort=alt.EncodingSortField("rank", op="min"), axis=name_axis(values))
    bars = (
        alt.Chart(alt.NamedData("shares"))
        .mark_bar(height=alt.RelativeBandSize(0.8 if len(values) > 3 else 0.5))
        .encode(
            x=alt.X("start:Q", title="Share of cases", scale=RATE_SCALE, axis=RATE_AXIS),
            x2="end:Q",
            y=value,
            color=alt.Color("verdict:N", scale=colors, legend=name_legend(list(VERDICT_COLORS))),
            tooltip=["value:N", "verdict:N", "cases:Q", alt.Tooltip("share:Q", format=".1%")],
        )
    )
    counts = (
        alt.Chart(alt.NamedData("totals"))
        .mark_text(align="left", dx=6, color="white", fontWeight="bold")
        .encode(x=alt.datum(0), y=value, text="text:N")
    )
    return alt.layer(bars, counts, height=rows_height(values))


def tag_chart(rates: pd.DataFrame) -> Figure:
    """`rates` is from `rates_by_tag`."""
    note = ""
    if len(rates) > MOST_TAG_VALUES:
        note = f"The lowest {MOST_TAG_VALUES} of {len(rates):,} values are shown."
    rates = rates.head(MOST_TAG_VALUES)
    rows = list(
        enumerate(zip(rates["value"], rates["passed"], rates["failed"], rates["unscored"], strict=True))
    )
    # Stacked here, because Vega's own stacking breaks on a value named "constructor".
    shares = [
        (rank, value, verdict, cases, cases / sum(counts), sum(counts[:order]) / sum(counts))
        for rank, (value, *counts) in rows
        for order, (verdict, cases) in enumerate(zip(VERDICT_COLORS, counts, strict=True))
    ]
    totals = [(rank, value, f"{counts[0]:,} of {sum(counts):,} pass") for rank, (value, *counts) in rows]
    bars = pd.DataFrame(shares, columns=["rank", "value", "verdict", "cases", "share", "start"])
    frames = {
        "shares": bars.assign(end=bars["start"] + bars["share"]),
        "totals": pd.DataFrame(totals, columns=["rank", "value", "text"]),
    }
    return Figure(_tag_layout(tuple(sorted(rates["value"]))), frames, note)
