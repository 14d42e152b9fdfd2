"""What a DeepEval file says about a metric: its settings, and which way it runs."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from evalcore.importers.documents import Name, Shape
from evalcore.importers.preview import Preview, Question
from evalcore.importers.tables.texts import parse_cell
from evalcore.importers.thresholds import usual_threshold
from evalcore.outcome import Outcome
from evalcore.policy.rules import meets
from evalcore.run import DEFAULT_THRESHOLD, MetricInfo

TURNED_IN_4_2 = {"Hallucination", "Bias", "Toxicity", "Misuse"}
RATIO_METRICS = TURNED_IN_4_2 | {"Answer Relevancy", "Faithfulness", "Exact Match", "Pattern Match"}
RATIO_METRICS |= {"Contextual Precision", "Contextual Recall", "Contextual Relevancy", "Json Correctness"}
_GEVAL_LOG = re.compile(
    r"Criteria:\n(.*?) \n \nEvaluation Steps:\n\[(.*?)\]"
    r"(?: \n \nRubric:\n(.*?))?(?: \n \n(?:Score|Reason):.*)?",
    re.DOTALL,
)


class MetricData(Shape):
    name: Name = Field(min_length=1)
    score: float | None = None
    threshold: float | None = None
    success: bool | None = None
    reason: str = ""
    error: str = ""
    strict_mode: bool = False
    flaky: bool | None = None
    evaluation_model: str = ""
    verbose_logs: str = ""


def outcome_of(data: MetricData) -> Outcome:
    return Outcome(data.score, data.reason, data.error)


def metric_info(name: str, results: list[MetricData], lower_is_better: bool, notes: list[str]) -> MetricInfo:
    strict = results[0].strict_mode
    threshold = usual_threshold([data.threshold for data in results], name, notes)
    if strict and threshold == 0 and not lower_is_better:
        notes.append(
            f"{name} ran in strict mode with a threshold of 0, a gate that could not fail. Here it needs 1."
        )
    return MetricInfo(
        name,
        threshold=DEFAULT_THRESHOLD if strict else threshold,
        strict=strict,
        recorded_strict=strict,
        flaky=all(data.flaky for data in results),
        ratio=_kind(results) in RATIO_METRICS,
        judge=", ".join(sorted({data.evaluation_model for data in results} - {""})),
        definition=_definition(results),
    )


def _kind(results: list[MetricData]) -> str:
    return results[0].name.partition(" (")[0]


def _definition(results: list[MetricData]) -> dict[str, Any]:
    """G-Eval's steps and rubric are only in its log. Steps drawn from criteria differ from call to call."""
    logs = (_GEVAL_LOG.fullmatch(data.verbose_logs) for data in results if "GEval]" in data.name)
    log = next(filter(None, logs), None)
    if log is None:
        return {}
    criteria, steps, rubric = (part.strip() for part in log.groups("None"))
    listed = parse_cell(f"[{steps}]") or [line.strip(' ",') for line in steps.splitlines()]
    basis = {"evaluation_steps": listed} if criteria == "None" else {"criteria": criteria}
    return {"type": "geval", **basis, **({} if rubric == "None" else {"rubric": rubric})}


def reversed_metrics(by_metric: Mapping[str, list[MetricData]], preview: Preview) -> frozenset[str]:
    """The metrics on which lower is better. The file has no version, so its verdicts have to tell."""
    turned = [name for name, results in by_metric.items() if _kind(results) in TURNED_IN_4_2]
    own = {name: _passes_when_low(results, name in turned) for name, results in by_metric.items()}
    signs = {own[name] for name in turned} - {None}
    if not signs and all(data.flaky is None for results in by_metric.values() for data in results):
        signs = {True}  # The `flaky` key is older than the turn.
    file_is_old = signs.pop() if len(signs) == 1 else None
    for name in turned:
        own[name] = preview.options.lower_is_better.get(name, file_is_old if own[name] is None else own[name])
        if own[name] is None and name not in preview.options.ignored:
            problem = (
                f"{name} counted faults before DeepEval 4.2 and clean answers since, and these rows fit both."
            )
            flag = shlex.quote(name)
            advice = f"Pass --lower-is-better {flag} for DeepEval up to 4.1, or --higher-is-better {flag}."
            preview.ask(Question("direction", problem, advice, name))
    return frozenset(name for name, low in own.items() if low)


def _passes_when_low(results: list[MetricData], turned: bool) -> bool | None:
    signs, verdicts = set(), set()
    for data in results:
        if turned and data.strict_mode and data.threshold in (0, 1):
            signs.add(data.threshold == 0)
        elif data.score is None or data.threshold is None or data.success is None or data.error:
            continue
        elif (below := not meets(data.score, data.threshold)) or not meets(data.threshold, data.score):
            signs.add(data.success == below)
            verdicts.add(data.success)
    # A user's own metric is only reversed on the word of both its passes and its fails.
    return signs.pop() if len(signs) == 1 and (turned or len(verdicts) == 2) else None
