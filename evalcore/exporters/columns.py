"""A run as the columns of a table, and the settings that a table cannot hold. Every export shares these."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from evalcore.importers.tables.roles import FORMAT, METRIC_TEXTS, VERSION, spelled_role
from evalcore.policy.blends import blend_left_out
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import Verdict, VerdictCodes, Verdicts, apply_policy
from evalcore.run import CASE_FIELDS, Floats, MetricScores, Run
from evalcore.store.columns import remarks_of
from evalcore.wording import listed

_PAGE = 5000


class Export:
    """With a policy, the run takes its rules as its own and each case gets its verdicts.

    A blend is no judge's score, so it is written only in verdict columns, which are never read back.
    """

    def __init__(self, run: Run, policy: Policy | None, thresholds: bool = False) -> None:
        verdicts = None if policy is None else apply_policy(run, policy)
        self.run = run = (
            replace(run, metrics=run.scored_metrics) if verdicts is None else _as_enforced(verdicts)
        )
        columns: dict[str, Any] = {"id": run.ids}
        if verdicts:
            columns["verdict"] = _verdict_words(verdicts.cases)
            for name in verdicts.run.blends:
                columns[f"verdict.{name}"] = _verdict_words(verdicts.by_metric[name])
                columns[f"verdict.{name}.score"] = verdicts.run.metrics[name].scores
        if run.groups is not None:
            columns["group"] = run.groups
        columns |= {_tag_header(tag): run.tags[tag] for tag in run.tags.columns}
        columns |= dict.fromkeys(CASE_FIELDS)
        for name, metric in run.metrics.items():
            columns[f"score.{name}"] = metric.scores
            if verdicts:
                if thresholds:
                    columns[f"threshold.{name}"] = np.full(
                        len(run), verdicts.policy.rule(name).effective_threshold, dtype=float
                    )
                columns[f"verdict.{name}"] = _verdict_words(verdicts.by_metric[name])
            columns |= {f"{kind}.{name}": cells for kind, cells in _metric_columns(metric)}
            columns |= dict.fromkeys(f"{kind}.{name}" for kind in METRIC_TEXTS)
        columns |= _label_columns(run) | {"metadata": None}
        with_text = set() if run.texts.empty else {key for record in run.records() for key in record}
        self.headers = [
            header for header, cells in columns.items() if cells is not None or header in with_text
        ]
        self._columns = {header: cells for header, cells in columns.items() if cells is not None}

    def settings(self) -> dict[str, Any]:
        run = self.run
        caveats = [caveat for labels in run.labels.values() for caveat in labels.caveats]
        return {
            "format": FORMAT,
            "version": VERSION,
            "name": run.name,
            "source": run.source,
            "real_ids": run.real_ids,
            **remarks_of(replace(run, notes=(*run.notes, *caveats))),
            "metrics": [asdict(metric.info) for metric in run.metrics.values()],
            "growing_labels": [scope for scope, labels in run.labels.items() if labels.growing],
            "cases": len(run),
            "columns": self.headers,
        }

    def rows(self) -> Iterator[list[Any]]:
        """A cell per header: text, a number, a list, a dict, or None."""
        for start in range(0, len(self.run), _PAGE):
            stop = min(start + _PAGE, len(self.run))
            records = self.run.texts.page(np.arange(start, stop))
            page = [
                _cells(self._columns[header][start:stop])
                if header in self._columns
                else [record.get(header) for record in records]
                for header in self.headers
            ]
            yield from map(list, zip(*page, strict=True))


def _as_enforced(verdicts: Verdicts) -> Run:
    """The run on the policy's scales, with the policy's rules as its own."""
    run = verdicts.run
    metrics = {
        name: replace(metric, info=replace(metric.info, **asdict(verdicts.policy.rule(name))))
        for name, metric in run.scored_metrics.items()
    }
    warnings = [
        *run.warnings,
        *(blend_left_out(name) for name in run.blends if name in verdicts.gating_metrics),
    ]
    if missing := verdicts.missing_metrics:
        warnings.append(
            f"The policy that this was exported under also gates on {listed(missing)}, which the run lacks. "
            "No case passed under that policy."
        )
    return replace(run, metrics=metrics, warnings=tuple(dict.fromkeys(warnings)))


def _cells(values: Any) -> list[Any]:
    cells = np.asarray(values, dtype=object)
    plain: list[Any] = np.where(pd.isna(cells), np.array(None), cells).tolist()
    return plain


def _tag_header(tag: str) -> str:
    """Under its own name, unless that would be read as something else."""
    taken = spelled_role(tag) or tag.startswith(("verdict", "evalcore_")) or not tag[:1].isalnum()
    return f"tag.{tag}" if taken else tag


def _verdict_words(states: VerdictCodes) -> "pd.Categorical[str]":
    return pd.Categorical.from_codes(states, pd.Index([state.word for state in Verdict]))


def _pass_or_fail(values: Floats) -> "pd.Categorical[str]":
    return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), pd.Index(["fail", "pass"]))


def _metric_columns(metric: MetricScores) -> Iterator[tuple[str, Any]]:
    if metric.strict_answers is not None:
        yield "strict_score", metric.strict_answers
    if metric.repeats is not None:
        yield "repeats", metric.repeats
    if metric.not_applicable is not None:
        yield "applicable", np.where(metric.not_applicable, "no", np.array(None))
    if metric.recorded is not None:
        yield "recorded", _pass_or_fail(metric.recorded)


def _label_columns(run: Run) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    sources = any(labels.source for labels in run.labels.values())
    draws = any(labels.picked is not None for labels in run.labels.values())
    for scope, labels in run.labels.items():
        suffix = f".{scope}" if scope else ""
        given = ~np.isnan(labels.values)
        columns[f"label{suffix}"] = _pass_or_fail(labels.values)
        if sources:
            columns[f"label_source{suffix}"] = np.where(
                given, np.array(labels.source or None, object), np.array(None)
            )
        if draws:
            picked = np.zeros(len(run), dtype=bool) if labels.picked is None else labels.picked
            columns[f"label_draw{suffix}"] = np.where(
                picked, "picked", np.where(given, "random", np.array(None))
            )
    return columns
