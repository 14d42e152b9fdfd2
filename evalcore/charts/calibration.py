"""Errors against the threshold, and the chance that noise alone fails the gate."""

import altair as alt
import pandas as pd

from evalcore.calibration.confusion import ERROR_NAMES, Confusion
from evalcore.charts.rates import RATE_AXIS, RATE_SCALE, THRESHOLD, slider_marks, threshold_frame
from evalcore.charts.theme import HEIGHT, INK, SERIES_COLORS, Figure, layout, name_legend

ERROR_COLORS = [SERIES_COLORS[3], SERIES_COLORS[2]]


@layout
def _errors_layout() -> alt.TopLevelMixin:
    colors = alt.Scale(domain=list(ERROR_NAMES), range=ERROR_COLORS)
    dashes = alt.Scale(domain=list(ERROR_NAMES), range=[[1, 0], [5, 3]])
    legend = name_legend(ERROR_NAMES, symbolType="stroke", symbolSize=400)
    color = alt.Color("error:N", scale=colors, legend=legend)
    dash = alt.StrokeDash("error:N", scale=dashes, legend=legend)
    errors = alt.Chart(alt.NamedData("errors")).encode(THRESHOLD)
    rate, low = (alt.Y(f, title="Error rate", scale=RATE_SCALE, axis=RATE_AXIS) for f in ("rate:Q", "low:Q"))
    tips: list[str | alt.Tooltip] = ["error:N", "threshold:Q", "cases:N", alt.Tooltip("rate:Q", format=".0%")]
    bands = [  # A layer each: coloured by a field, they would make the legend as faint as they are.
        errors.mark_area(interpolate="step-before", opacity=0.14, color=shade)
        .encode(low, y2="high:Q")
        .transform_filter(alt.datum.error == error)
        for error, shade in zip(ERROR_NAMES, ERROR_COLORS, strict=True)
    ]
    strict = alt.Chart(alt.NamedData("strict")).encode(THRESHOLD, rate, tooltip=tips)
    strict_points = [
        strict.mark_point(
            shape="diamond", size=170, filled=True, opacity=1, color=shade, stroke="white"
        ).transform_filter(alt.datum.error == error)
        for error, shade in zip(ERROR_NAMES, ERROR_COLORS, strict=True)
    ]
    strict_label = (
        alt.Chart(alt.NamedData("strict"))
        .transform_sample(1)
        .mark_text(color=INK, align="left", x=0, y=0, dy=-9, fontWeight="bold")
        .encode(text=alt.value("◆ marks the errors now, in strict mode"))
    )
    return alt.layer(
        alt.Chart(alt.NamedData("range")).mark_rect(color=INK, opacity=0.16).encode(THRESHOLD, x2="end:Q"),
        *bands,
        errors.mark_line(interpolate="step-before", strokeWidth=2).encode(rate, color, dash, tooltip=tips),
        *slider_marks(),
        *strict_points,
        strict_label,
        height=HEIGHT,
    )


def error_chart(
    curve: pd.DataFrame,
    now: float | None,
    *,
    strict: Confusion | None = None,
    low: float | None = None,
    high: float | None = None,
) -> Figure:
    """`curve` is from `error_curve`; the thresholds from `low` to `high` do equally well.

    A strict rule is nowhere on that curve, so in place of `now` its own errors are marked.
    """
    rates = zip(ERROR_NAMES, (strict.false_pass, strict.false_block), strict=True) if strict else ()
    points = [(error, 1.0, rate.share, rate.counts()) for error, rate in rates if rate.total]
    frames = {
        "errors": curve,
        "now": threshold_frame(now),
        "range": threshold_frame(low).assign(end=high),
        "strict": pd.DataFrame(points, columns=["error", "threshold", "rate", "cases"]),
    }
    return Figure(_errors_layout(), frames)


@layout
def _noise_layout() -> alt.TopLevelMixin:
    line = alt.Chart(alt.NamedData("chances")).mark_line(
        color=SERIES_COLORS[0], strokeWidth=2, point={"color": SERIES_COLORS[0]}
    )
    chance = alt.Y("chance:Q", title="Chance that the gate fails", scale=RATE_SCALE, axis=RATE_AXIS)
    tips = ["threshold:Q", alt.Tooltip("chance:Q", format=".1%")]
    return alt.layer(line.encode(THRESHOLD, chance, tooltip=tips), *slider_marks(), height=HEIGHT)


def noise_chart(curve: pd.DataFrame, now: float | None) -> Figure:
    return Figure(_noise_layout(), {"chances": curve, "now": threshold_frame(now)})
