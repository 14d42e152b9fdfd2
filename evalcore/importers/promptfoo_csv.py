"""promptfoo's CSV, which has a column, or a block of columns, for each prompt and provider."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalcore.importers.preview import Preview, RawRun
from evalcore.importers.tables.cells import as_text, sample
from evalcore.importers.tables.roles import header_key
from evalcore.importers.tables.table import Table
from evalcore.importers.tables.texts import parse_cell
from evalcore.importers.values import as_prose
from evalcore.outcome import Outcome
from evalcore.run import DEFAULT_THRESHOLD, MetricInfo, Run
from evalcore.run_builder import RunBuilder, numbered
from evalcore.wording import shortened

OVERALL_SCORE = "score"
_INLINE = re.compile(r"\s*\[(PASS|FAIL|ERROR)\] ?(?:\((-?[\d.]+)(?:, ([^)\n]*))?\))?\s?(.*)", re.DOTALL)
_TRAILING_REASON = re.compile(r"(.*)\n(?:Pass |Fail |\r?\n)Reason: (.*)", re.DOTALL)
# promptfoo scores an assertion that broke as 0, with a reason that opens like this.
_CRASH = re.compile(
    r"Custom function threw error|(Python|Ruby) code execution failed|Could not extract JSON from|"
    r"Error parsing output|(Moderation )?API (call )?error|Webhook error|Invalid regex pattern"
)
_BLOCK = ("status", "score", "named_scores", "grader_reason", "comment")


@dataclass(frozen=True)
class _OutputCell:
    output: str
    status: str
    score: str
    named: dict[str, str]
    reason: str


def _key(header: str) -> str:
    return header_key(re.sub(r" #\d+$", "", header))


def _in_block(header: str) -> bool:
    return _key(header) in _BLOCK or header.lower().startswith("metric: ")


def _output_columns(table: Table) -> list[int]:
    keys = [_key(header) for header in table.frame.columns]
    blocks = [
        at
        for at, key in enumerate(keys)
        if keys[at + 1 : at + 3] == ["status", "score"] and (key[0] == "[" or "named_scores" in keys)
    ]
    return blocks or [
        at
        for at in range(len(keys))
        if (cells := sample(table.frame.iloc[:20, at])) and all(map(_INLINE.match, cells))
    ]


def read_promptfoo_csv(table: Table, preview: Preview) -> list[RawRun] | None:
    headers = list(table.frame.columns)
    if any(header.lower().startswith("score.") for header in headers) or not (
        outputs := _output_columns(table)
    ):
        return None
    columns = [as_text(table.frame[header]).fillna("").tolist() for header in headers]
    variables = [at for at, header in enumerate(headers) if at not in outputs and not _in_block(header)]
    cases = [{headers[at]: columns[at][row] for at in variables} for row in range(len(table.frame))]
    raw_runs = []
    for name, at in zip(numbered(_run_name(headers[at]) for at in outputs), outputs, strict=True):
        width = next((n for n, header in enumerate(headers[at + 1 :]) if not _in_block(header)), None)
        block = {_key(h): c for h, c in zip(headers[at + 1 :][:width], columns[at + 1 :], strict=False)}
        cells = [
            _cell(output, {key: column[row] for key, column in block.items()})
            for row, output in enumerate(columns[at])
        ]
        raw_runs.append(_raw_run(name, cases, cells, table, preview))
    return raw_runs


def _run_name(header: str) -> str:
    prompt = parse_cell(header)
    if isinstance(prompt, dict):
        header = str(prompt.get("label") or prompt.get("display") or prompt.get("raw") or header)
    return shortened(header, 100)


def _cell(output: str, block: dict[str, str]) -> _OutputCell:
    reason = block.get("grader_reason", "")
    if "status" in block:
        named = parse_cell(block.get("named_scores", ""))
        scores = {name: str(score) for name, score in named.items()} if isinstance(named, dict) else {}
        return _OutputCell(output, block["status"].strip().upper(), block.get("score", ""), scores, reason)
    found = _INLINE.match(output)
    if not found:
        return _OutputCell(output, "", "", {}, reason)
    status, score, named, rest = found.groups("")
    scores = dict(pair.rpartition(": ")[::2] for pair in named.split(", ") if ": " in pair)
    trailing = _TRAILING_REASON.fullmatch(rest)
    output = (trailing[1].rstrip() if trailing else rest).lstrip("\r\n")
    if status != "PASS" and "\n---\n" in output.replace("\r\n", "\n"):
        reason, output = re.split(r"\r?\n---\r?\n", output, maxsplit=1)
    return _OutputCell(output, status, score, scores, trailing[2] if trailing else reason)


def _raw_run(
    name: str, cases: list[dict[str, str]], cells: list[_OutputCell], table: Table, preview: Preview
) -> RawRun:
    builder = RunBuilder(name, source="promptfoo", real_ids=False, absent_applies=False)
    builder.add_metric(MetricInfo(OVERALL_SCORE))
    builder.warnings.append(
        "promptfoo's CSV has no thresholds and rounds scores to two places; its JSON has both in full."
    )

    def number(text: str, metric: str, position: int) -> float:
        return preview.score_of(text, metric, table.place(position))

    for position, (variables, cell) in enumerate(zip(cases, cells, strict=True)):
        if not (cell.status or cell.output):
            continue  # This prompt was not run on this test.
        shown = {key: value for key, value in variables.items() if header_key(key) != "description"}
        text = variables_as_input(shown)
        row = builder.add_case(
            str(position + 1), {"input": text, "actual_output": cell.output, "metadata": variables}
        )
        broke = cell.status == "ERROR" or is_crash(cell.reason)
        outcome = (
            Outcome(error=cell.reason or cell.output or "promptfoo recorded an error.")
            if broke
            else Outcome(number(cell.score, OVERALL_SCORE, position), cell.reason)
        )
        builder.add_outcome(
            row, OVERALL_SCORE, outcome, recorded={"PASS": True, "FAIL": False}.get(cell.status)
        )
        for metric, score in cell.named.items():
            if metric != OVERALL_SCORE and not broke:
                builder.add_metric(MetricInfo(metric, threshold=None))
                builder.add_outcome(row, metric, Outcome(number(score, metric, position)))
    return RawRun(
        _with_implied_threshold(builder.build()),
        place=lambda _, row: table.place(int(builder.ids[row]) - 1),
        stated_scales=frozenset(builder.infos),
        reported_passes=sum(cell.status == "PASS" for cell in cells),
    )


def _with_implied_threshold(run: Run) -> Run:
    """Where the default would not give promptfoo's verdicts, and its lowest passing score would."""
    metric = run.metrics[OVERALL_SCORE]
    if metric.recorded is None:
        return run
    passing, failing = (
        metric.scores[(metric.recorded == kind) & ~np.isnan(metric.scores)] for kind in (1, 0)
    )
    lowest_pass = float(passing.min(initial=1))
    highest_fail = float(failing.max(initial=-1))
    if highest_fail < DEFAULT_THRESHOLD <= lowest_pass or not highest_fail < lowest_pass or lowest_pass < 0:
        return run
    metric = replace(metric, info=replace(metric.info, threshold=lowest_pass))
    note = f"The threshold is set to {lowest_pass:g}, which passes the same cases as promptfoo did."
    return replace(run, metrics={**run.metrics, OVERALL_SCORE: metric}, notes=(*run.notes, note))


def is_crash(reason: str) -> bool:
    return bool(_CRASH.match(reason))


def variables_as_input(variables: Mapping[str, Any]) -> str:
    """The variables, and not the prompt, are what two runs have in common."""
    if len(variables) == 1:
        return as_prose(*variables.values())
    return "\n".join(f"{name}: {as_prose(value)}" for name, value in variables.items())
