"""The charts that tell a check's story, each with its title."""

from evalcore.analysis import rates
from evalcore.analysis.calibration.curves import error_curve
from evalcore.analysis.check import Check
from evalcore.charts.calibration import error_chart
from evalcore.charts.rates import strict_chart, tag_chart, threshold_chart
from evalcore.charts.theme import SERIES_COLORS, Figure

MOST_TAGS = 2
MOST_ERROR_CHARTS = 4


def overview_charts(check: Check) -> list[tuple[str, Figure]]:
    run, policy = check.run, check.policy
    names = rates.charted_metrics(run, policy)[: len(SERIES_COLORS)]
    curves = threshold_chart(rates.threshold_curves(run, names), rates.current_points(run, policy, names))
    charts = [
        ("Pass rate against threshold", curves),
        ("Graded against strict", strict_chart(rates.graded_against_strict(run, policy, names))),
    ]
    for tag in run.tags.columns[:MOST_TAGS]:
        charts.append((f"Pass rate by {tag}", tag_chart(rates.rates_by_tag(run, check.verdicts, tag))))
    for name in names[:MOST_ERROR_CHARTS]:
        if not (errors := error_curve(run, name)).empty:
            charts.append((f"Mistakes by {name}", error_chart(errors, policy.rule(name).line, None, None)))
    return charts
