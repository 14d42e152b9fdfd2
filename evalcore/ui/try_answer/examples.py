"""The answers that Try opens on, and the metrics that it offers."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from evalcore.errors import InputError
from evalcore.importers import ImportOptions, read_run
from evalcore.metrics.base import MetricConfig
from evalcore.metrics.catalogue import CLASS_NAMES
from evalcore.run import TEXT_FIELDS, MetricScores, Run
from evalcore.scoring.rescoring import metrics_of
from evalcore.scoring.suite import metric_from
from evalcore.ui.sample import bundled

# The first is half right, so that a threshold passes it and strict does not.
EXAMPLES = {"Battery answer": "products-01", "Warranty email": "warranty-01"}
CONTEXT = "retrieval_context"
LABELS = {
    "input": "Question",
    "actual_output": "Answer",
    "expected_output": "Expected answer",
    CONTEXT: "Context, one passage per line",
}
MAX_LENGTH = 5000

Texts = Mapping[str, str]  # What the boxes hold, by the keys of LABELS.


@dataclass(frozen=True)
class Scored:
    """One metric on one answer."""

    scores: MetricScores  # With one row.
    record: Mapping[str, Any]
    warnings: tuple[str, ...] = ()
    from_sample: bool = False

    @classmethod
    def of(cls, run: Run, metric: str, row: int = 0, from_sample: bool = False) -> "Scored":
        rows = np.array([row])
        return cls(run.metrics[metric].take(rows), run.texts.page(rows)[0], run.warnings, from_sample)

    @property
    def score(self) -> float | None:
        return None if np.isnan(score := float(self.scores.scores[0])) else score

    def said(self, kind: str) -> str:
        """Its "reason", "strict_reason" or "error"."""
        return str(self.record.get(f"{kind}.{self.scores.info.name}", ""))


@cache
def _sample() -> Run:
    """From its file, since the workspace may not hold it."""
    return read_run(bundled("sample_cases") / "technest_v1.jsonl", ImportOptions(encoding="utf-8"))


def _row(example: str) -> int:
    return _sample().ids.tolist().index(EXAMPLES[example])


@cache
def example_texts(example: str) -> Texts:
    (record,) = _sample().texts.page([_row(example)])
    return {name: record[name] for name in TEXT_FIELDS} | {CONTEXT: "\n".join(record[CONTEXT])}


@cache
def offered_metrics() -> Mapping[str, MetricConfig]:
    """The sample's, and then every other that works with no settings."""
    metrics = {metric.name: metric for metric in metrics_of(_sample())}
    for kind in CLASS_NAMES:
        with suppress(InputError):
            metric = metric_from({"type": kind})
            metrics.setdefault(metric.name, metric)
    return metrics


def has_judge(metric: MetricConfig) -> bool:
    """A chat model or the entailment model. Either is the host's to use."""
    return metric.scorer.asks_judge or bool(metric.scorer.local_judge)


def shown_fields(metric: MetricConfig) -> tuple[str, ...]:
    scorer = metric.scorer
    reads_context = scorer.type == "context_support" or not set(scorer.reads) <= set(TEXT_FIELDS)
    return (*TEXT_FIELDS, CONTEXT) if reads_context else TEXT_FIELDS


def case_fields(metric: MetricConfig, texts: Texts) -> dict[str, Any]:
    """The arguments of the `LLMTestCase` that the metric is given."""
    fields: dict[str, Any] = {name: texts[name] for name in shown_fields(metric)}
    for name, text in fields.items():
        if len(text) > MAX_LENGTH:
            raise InputError(
                f"The {LABELS[name].partition(',')[0].lower()} is longer than the {MAX_LENGTH:,} characters "
                "that this screen takes. Shorten it, or score it from a file."
            )
    if not fields["actual_output"]:
        raise InputError("The answer is empty. Write one to see its score.")
    if CONTEXT in fields:
        passages = [line for line in fields.pop(CONTEXT).split("\n") if line.strip()]
        fields["context" if "context" in metric.scorer.reads else CONTEXT] = passages
    return fields


def stored_score(metric: MetricConfig, texts: Texts) -> Scored | None:
    """The sample's own, if these are exactly the texts that it scored."""
    if metric.name in _sample().metrics:
        for example in EXAMPLES:
            if all(texts[name] == example_texts(example)[name] for name in shown_fields(metric)):
                return Scored.of(_sample(), metric.name, _row(example), from_sample=True)
    return None
