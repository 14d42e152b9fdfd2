"""How a run, a check, a comparison and a recommendation display in Jupyter."""

import sys
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd

from evalcore.analysis.gate import Check
from evalcore.analysis.warnings import remarks_on
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import apply_policy
from evalcore.report.summary import METRIC_HEADINGS, findings, metric_row
from evalcore.run import Run
from evalcore.wording import shortened

if TYPE_CHECKING:
    from evalcore.analysis.comparison import Comparison
    from evalcore.calibration.judge_comparison import JudgeComparison
    from evalcore.calibration.recommendation import Recommendation
    from evalcore.charts.theme import Figure

CASES_SHOWN = 10


def _display(bundle: dict[str, Any]) -> None:
    sys.modules["IPython"].display.display(bundle, raw=True)


def _show_text(title: str, lines: Sequence[str] = ()) -> None:
    html = "".join(
        [f"<p><strong>{escape(title)}</strong></p>", *(f"<p>{escape(line)}</p>" for line in lines)]
    )
    _display({"text/html": html, "text/plain": "\n".join([title, *lines])})


def _show_table(table: pd.DataFrame) -> None:
    _display({"text/html": table.to_html(index=False, border=0), "text/plain": table.to_string(index=False)})


def _show_charts(charts: Iterable[tuple[str, "Figure"]]) -> None:
    from evalcore.charts.standalone import to_spec, to_svg

    for title, figure in charts:
        _show_text(title, [figure.note] if figure.note else [])
        # The image is for viewers that cannot run Vega-Lite. Neither needs the network.
        _display({"application/vnd.vegalite.v5+json": to_spec(figure), "image/svg+xml": to_svg(figure)})


def _show_check(check: Check, gate: bool = True) -> None:
    from evalcore.charts.standalone import overview_charts

    _show_text(
        f"{check.run.name}: {check.counts}",
        [check.sentence, *findings(check), *check.warnings] if gate else remarks_on([check.run]),
    )
    _show_table(pd.DataFrame(map(metric_row, check.metrics), columns=METRIC_HEADINGS))
    _show_charts(overview_charts(check) if check.run.metrics else ())


def _show_run(run: Run) -> None:
    _show_check(Check(apply_policy(run)), gate=False)


def _show_comparison(comparison: "Comparison") -> None:
    from evalcore.charts.comparison import lead_chart, tag_change_chart

    names = (comparison.base.name, comparison.new.name)
    charts = []
    _show_text(comparison.headline, [comparison.finding, *comparison.notes, *comparison.warnings])
    _show_table(pd.DataFrame([comparison.counts]))
    for metric in comparison.policy.gating:
        curve = comparison.lead_curve(metric)
        threshold = comparison.policy.rule(metric).graded_threshold
        charts.append((comparison.lead_sentence(metric, curve), lead_chart(curve, *names, threshold)))
    for tag in comparison.tags:
        rates = comparison.by_tag(tag)
        charts.append((comparison.tag_sentence(tag, rates), tag_change_chart(rates, *names)))
    _show_charts(charts)


def _show_judges(comparison: "JudgeComparison") -> None:
    from evalcore.calibration.judge_comparison import reason_lines
    from evalcore.charts.comparison import flip_chart, tradeoff_chart

    lines = [comparison.finding, *comparison.notes, *comparison.cost_sentences, *comparison.warnings]
    _show_text(comparison.headline, lines)
    _show_table(comparison.gate_table())
    _show_table(comparison.metric_table())
    if comparison.offers_carry_over:
        carried = comparison.carry_over
        _show_text("Carry the policy over, as .carried_policy", [carried.sentence, *carried.doubts])
    if cases := comparison.differing_cases(CASES_SHOWN):
        _show_text(f"Where they differ: {len(cases):,} of {comparison.flips.count:,}")
        rows = [
            [case["id"], case["label"] or "", shortened(case["actual_output"] or "", 200)]
            + [" ".join([f"{case[side]['verdict']}.", *reason_lines(case[side])]) for side in ("base", "new")]
            for case in cases
        ]
        headings = ["Case", "Label", "Answer", comparison.base.name, comparison.new.name]
        _show_table(pd.DataFrame(rows, columns=headings))
    charts = []
    for name in comparison.rescored:
        if name in comparison.aurocs:
            figure = tradeoff_chart(
                comparison.error_tradeoff(name), comparison.base.name, comparison.new.name
            )
            charts.append((f"Both errors of {name} at every threshold", figure))
        if each := comparison.carry_over.metrics.get(name):
            figure = flip_chart(comparison.flip_curve(name), each.rule.graded_threshold)
            charts.append((f"Verdicts that change at every threshold on {each.name}", figure))
    _show_charts(charts)


def _show_recommendation(advice: "Recommendation") -> None:
    from evalcore.calibration.confusion import error_curve
    from evalcore.charts.calibration import error_chart

    _show_text(advice.sentences[0], [*advice.sentences[1:], *advice.caveats])
    if advice.tuned:
        rules = [(name, str(advice.tuned.rule(name))) for name in advice.metrics]
        _show_table(pd.DataFrame(rules, columns=["Metric", "Rule"]))
    if advice.offer:
        _show_text(advice.offer[1], [f"Ask for it with max_bad_share={advice.offer[0]:g}."])
    if forms := advice.forms:
        _show_text(
            forms.sentence, [forms.note, *([] if forms.is_taken else ["Ask for it with best_form=True."])]
        )
        _show_table(pd.DataFrame(forms.table[1:], columns=forms.table[0]))
    curves = {name: error_curve(advice.run, name) for name in advice.metrics}
    _show_charts(
        (f"Mistakes by {name}", error_chart(curve, (advice.tuned or Policy()).rule(name).graded_threshold))
        for name, curve in curves.items()
        if not curve.empty
    )


def teach_ipython() -> None:
    """These types lie below the charts in the layers, so they cannot draw themselves."""
    shell: Any = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if getattr(shell, "kernel", None) is None:  # In a terminal their repr serves better.
        return
    teach = shell.display_formatter.ipython_display_formatter.for_type
    teach(Run, _show_run)
    teach(Check, _show_check)
    teach("evalcore.analysis.comparison.Comparison", _show_comparison)
    teach("evalcore.calibration.judge_comparison.JudgeComparison", _show_judges)
    teach("evalcore.calibration.recommendation.Recommendation", _show_recommendation)
