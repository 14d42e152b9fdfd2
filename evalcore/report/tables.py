"""The table of metrics, as text that the terminal, the summary, the report and a notebook all use."""

from evalcore.analysis.gate import MetricSummary

METRIC_HEADINGS = ("Metric", "Rule", "Pass", "Fail", "Unscored", "Alone blocks", "Mean")


def metric_row(metric: MetricSummary) -> tuple[str, ...]:
    judging, counts = metric.rule.line is not None, metric.counts
    return (
        metric.name,
        str(metric.rule),
        f"{counts.passed:,}" if judging else "–",
        f"{counts.failed:,}" if judging else "–",
        f"{counts.unscored:,}",
        f"{metric.alone_blocks:,}" if metric.rule.gates else "–",
        "–" if metric.mean is None else f"{metric.mean:.3f}",
    )
