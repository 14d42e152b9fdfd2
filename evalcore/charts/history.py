"""Runs over time: the pass rate with its interval, and each metric."""

from collections.abc import Sequence
from math import ceil

import altair as alt
import numpy as np
import pandas as pd

from evalcore.analysis.history import History
from evalcore.cache import cache_per_object
from evalcore.charts.comparison import BASE_COLOR, NEW_COLOR
from evalcore.charts.names import short_names, width
from evalcore.charts.theme import (
    FAIL,
    HEIGHT,
    INK,
    PASS,
    SERIES_COLORS,
    TYPE_SIZE,
    Figure,
    layout,
    literal,
    name_legend,
)

MOST_METRICS = len(SERIES_COLORS)
MOST_LABELS = 16
LABEL_LETTERS = 18
MOST_POINTS = 60  # Past this many runs the line alone is clearer.
MOST_CAPTIONS = 6
PICKED = "picked"  # The selection that a click on a run makes.
# Vega narrows `width` after it has made room for the names, so names that turned only then would be cut off.
PLOT_WIDTH = "(containerSize()[0] ? containerSize()[0] - 80 * zoom : width)"


def _named_runs(runs: int) -> list[int]:
    """All of them if there is room, or else runs at equal steps back from the latest."""
    return sorted(range(runs - 1, -1, -ceil(runs / MOST_LABELS)))


def _run_axis(names: tuple[str, ...], field: str = "position") -> alt.X:
    """Runs stand at equal steps, since ten on one day would hide each other on an axis of time."""
    short = short_names(names, LABEL_LETTERS)
    labels = [short[name] for name in names]
    ticks = _named_runs(len(names))
    needed = (max(width(labels[at]) for at in ticks) + 1) * TYPE_SIZE * 0.5 * len(ticks)
    level = f"{PLOT_WIDTH} > {needed:.0f} * zoom"
    slanted = f"{PLOT_WIDTH} > {len(ticks) * 2 * TYPE_SIZE} * zoom"
    return alt.X(
        f"{field}:Q",
        title=None,
        scale=alt.Scale(domain=[-0.5, len(names) - 0.5], nice=False),
        axis=alt.Axis(
            values=ticks,
            labelExpr=f"{literal(labels)}[datum.value]",
            labelAngle=alt.ExprRef(f"{level} ? 0 : {slanted} ? -45 : -90"),
            labelAlign=alt.ExprRef(f"{level} ? 'center' : 'right'"),
            labelFlush=False,
            labelLimit=0,
            labelOverlap=False,
            grid=False,
        ),
    )


def _share_axis(field: str, title: str) -> alt.Y:
    scale = alt.Scale(zero=False, padding=8)
    return alt.Y(f"{field}:Q", title=title, scale=scale, axis=alt.Axis(format="~%", tickCount=5))


def _change_marks(x: alt.X) -> list[alt.Chart]:
    changes = alt.Chart(alt.NamedData("changes")).encode(x)
    return [
        changes.mark_rule(color=INK, strokeDash=[3, 3]),
        changes.mark_text(color=INK, y=0, dy=-7).encode(text="caption:N"),
    ]


@layout
def _rate_layout(names: tuple[str, ...]) -> alt.TopLevelMixin:
    x = _run_axis(names)
    runs = alt.Chart(alt.NamedData("runs")).encode(x)
    rate = _share_axis("rate", "Pass rate")
    chosen = alt.Chart(alt.NamedData("chosen")).encode(x, rate)
    role = alt.Scale(domain=["Base", "New"], range=[BASE_COLOR, NEW_COLOR])
    hovered = alt.selection_point(
        "hovered", fields=["position"], on="pointerover", clear="pointerout", empty=False
    )
    # Each run's whole column takes the click, since a point among hundreds is hard to hit.
    columns = (
        alt.Chart(alt.NamedData("runs"))
        .mark_rect(color=INK, cursor="pointer")
        .encode(
            x=_run_axis(names, "left"),
            x2="right:Q",
            opacity=alt.condition(hovered, alt.value(0.15), alt.value(0.001)),
            tooltip=[alt.Tooltip(f"{name}:N") for name in ("run", "date", "commit", "passes", "changed")],
        )
        .add_params(alt.selection_point(PICKED, fields=["position"], toggle=False, clear=False), hovered)
    )
    return alt.layer(
        runs.mark_area(color=PASS, opacity=0.16).encode(_share_axis("low", "Pass rate"), y2="high:Q"),
        *_change_marks(x),
        runs.mark_line(color=PASS, strokeWidth=2).encode(rate),
        runs.mark_circle(color=PASS, opacity=1, size=45 if len(names) <= MOST_POINTS else 0).encode(rate),
        alt.Chart(alt.NamedData("decline"))
        .mark_line(color=FAIL, strokeDash=[6, 4], strokeWidth=2)
        .encode(x, rate),
        chosen.mark_circle(size=190, opacity=1).encode(color=alt.Color("role:N", scale=role, legend=None)),
        chosen.mark_text(fontWeight="bold", dy=alt.expr("(datum.role == 'Base' ? -16 : 18) * zoom")).encode(
            text="role:N", color=alt.Color("role:N", scale=role, legend=None)
        ),
        columns,
        height=HEIGHT,
    )


@cache_per_object
def _frames(history: History) -> dict[str, pd.DataFrame]:
    position = np.arange(len(history.runs))
    runs = pd.DataFrame(
        [
            {
                "run": run.name + " (incomplete)" * bool(run.incomplete),
                "date": f"{run.origin.date[:16]} UTC" if run.origin.date else "–",
                "commit": run.origin.short_commit or "–",
                "passes": rate.text(),
                "changed": "; ".join(change.text for change in changes) or "–",
                "rate": rate.share,
                "low": rate.low,
                "high": rate.high,
            }
            for run, rate, changes in zip(history.runs, history.rates, history.changes, strict=True)
        ]
    ).assign(position=position, left=position - 0.5, right=position + 0.5)
    marks = [
        (at - 0.5, ", ".join(dict.fromkeys(change.kind for change in changes)) + " changed")
        for at, changes in enumerate(history.changes)
        if changes
    ]
    # A caption that would run into a later one is left to the tooltip.
    room = len(position) / MOST_CAPTIONS
    following = [at for at, _ in marks[1:]] + [np.inf]
    marks = [
        (at, caption * (later - at >= room)) for (at, caption), later in zip(marks, following, strict=False)
    ]
    return {"runs": runs, "changes": pd.DataFrame(marks, columns=["position", "caption"])}


def rate_history_chart(history: History, chosen: Sequence[int | None]) -> Figure:
    """`chosen` has the positions of the base and the new run, where they are among the runs."""
    frames = dict(_frames(history))
    rates = frames["runs"]["rate"]
    roles = [
        (at, rates[at], role) for at, role in zip(chosen, ("Base", "New"), strict=False) if at is not None
    ]
    fall = history.decline
    ramp = [(fall.start, fall.before), (fall.end, fall.after)] if fall else []
    frames["chosen"] = pd.DataFrame(roles, columns=["position", "rate", "role"])
    frames["decline"] = pd.DataFrame(ramp, columns=["position", "rate"])
    names = tuple(run.name for run in history.runs)
    note = ""
    if (named := len(_named_runs(len(names)))) < len(names):
        note = f"All {len(names):,} runs are drawn, and {named} are named. Point at any run for its name."
    return Figure(_rate_layout(names), frames, note)


@layout
def _metric_layout(names: tuple[str, ...], metrics: tuple[str, ...]) -> alt.TopLevelMixin:
    x = _run_axis(names)
    legend = name_legend(metrics)
    lines = (
        alt.Chart(alt.NamedData("metrics"))
        .mark_line(strokeWidth=2, point=len(names) <= MOST_POINTS)
        .encode(
            x,
            _share_axis("share", "Each metric"),
            alt.Color("metric:N", scale=alt.Scale(domain=list(metrics), range=SERIES_COLORS), legend=legend),
            tooltip=["run:N", "metric:N", alt.Tooltip("share:Q", format=".1%", title="value")],
        )
    )
    return alt.layer(*_change_marks(x), lines, height=HEIGHT)


def metric_history_chart(history: History) -> Figure:
    """A metric that gives no verdicts is shown by its mean."""
    metrics = history.metrics[history.metrics["metric"].cat.codes < MOST_METRICS]
    judging = metrics.groupby("metric", observed=True)["rate"].transform("count") > 0
    names = tuple(run.name for run in history.runs)
    lines = pd.DataFrame(
        {
            "position": metrics["position"],
            "run": np.array(names)[metrics["position"]],
            "metric": metrics["metric"].astype(str) + np.where(judging, "", " (mean score)"),
            "share": metrics["rate"].where(judging, metrics["mean"]),
        }
    )
    order = tuple(lines["metric"].iloc[metrics["metric"].cat.codes.argsort(kind="stable")].unique())
    note = ""
    if (count := len(history.metrics["metric"].cat.categories)) > MOST_METRICS:
        note = f"The first {MOST_METRICS} of {count:,} metrics are shown, starting with those that gate."
    frames = {"changes": _frames(history)["changes"], "metrics": lines}
    return Figure(_metric_layout(names, order), frames, note)
