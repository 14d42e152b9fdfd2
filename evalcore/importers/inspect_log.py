"""Inspect's logs: `.json`, and `.eval`, a zip with a member per sample. Epochs are repeats."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import Field

from evalcore.errors import InputError
from evalcore.importers.archive import Archive
from evalcore.importers.documents import JsonDocument, Shape, parse_json, shaped, tags_from
from evalcore.importers.preview import Preview, RawRun, repeated_id_question
from evalcore.importers.values import as_prose, has_keys, plain_word
from evalcore.outcome import Outcome
from evalcore.run import MetricInfo
from evalcore.run_builder import RunBuilder

GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_MODEL_GRADED = re.compile(r"model_graded_(qa|fact)\d*")
_HEADERS = ("header.json", "_journal/start.json")  # A log that was interrupted has only the second.


class _Score(Shape):
    value: Any = None
    explanation: str = ""


class _Message(Shape):
    content: Any = None


class _Choice(Shape):
    message: _Message


class _Output(Shape):
    completion: str = ""
    choices: list[_Choice] = Field(default_factory=list)


class _Failure(Shape):
    message: str = "The sample failed."


class _Sample(Shape):
    id: str
    epoch: int = 1
    input: Any = None
    target: str | list[str] = ""
    output: _Output = Field(default_factory=_Output)
    scores: dict[str, _Score] = Field(default_factory=dict)
    metadata: dict[str, Any] = Field(default_factory=dict)
    error: _Failure | None = None


class _Scorer(Shape):
    name: str
    options: dict[str, Any] = Field(default_factory=dict)


class _Task(Shape):
    task: str = "Inspect"
    model: str = ""
    scorers: list[_Scorer] = Field(default_factory=list)
    model_roles: dict[str, Any] = Field(default_factory=dict)


class _Header(Shape):
    eval: _Task
    status: str = "started"


class _Log(_Header):
    samples: list[_Sample] = Field(default_factory=list)


def read_inspect_json(document: JsonDocument, preview: Preview) -> list[RawRun] | None:
    if not (has_keys(document.value, ["eval"]) and has_keys(document.value, ["samples", "plan"])):
        return None
    log = shaped(_Log, document.value, "this Inspect log")
    return [_raw_run(log, log.samples, preview)]


def read_inspect_archive(archive: Archive, preview: Preview) -> list[RawRun] | None:
    if not any(name in archive.names for name in _HEADERS):
        return None

    def member(name: str) -> Any:
        text = archive.read(name).decode(errors="replace")
        try:
            return parse_json(text)
        except InputError as error:
            raise InputError(f"in its member {name}, {error}") from None

    header = shaped(_Header, member(next(name for name in _HEADERS if name in archive.names)), "its header")
    names = [name for name in archive.names if name.startswith("samples/") and name.endswith(".json")]
    samples = [shaped(_Sample, member(name), f"its member {name}") for name in names]
    samples.sort(
        key=lambda sample: (sample.epoch, sample.id.zfill(20) if sample.id.isdecimal() else sample.id)
    )
    return [_raw_run(header, samples, preview)]


def _raw_run(header: _Header, samples: list[_Sample], preview: Preview) -> RawRun:
    if not samples:
        raise InputError(
            "this Inspect log holds averages only, with no samples. Run it without --no-log-samples."
        )
    task = header.eval
    builder = RunBuilder(f"{task.task} · {task.model}".strip(" ·"), source="Inspect")
    if header.status != "success":
        builder.notes.append(f"The evaluation ended as {header.status!r}, so samples may be missing.")
    rows = _add_cases(samples, builder, preview)
    values = [dict(_values(sample)) for sample in samples]
    metrics = {name: scorer for found in values for name, (scorer, _) in found.items() if preview.wants(name)}
    graded = set()
    for name, scorer in metrics.items():
        builder.add_metric(_info(name, scorer, task))
        for sample, found in zip(samples, values, strict=True):
            if name in found:
                value = found[name][1]
                if isinstance(value, bool) or value in GRADES:
                    graded.add(name)
                score = _number(value, name, f"sample {sample.id}", preview)
                outcome = Outcome(score, sample.scores[scorer].explanation)
            else:
                outcome = Outcome(error=sample.error.message if sample.error else "")
            builder.add_outcome(rows[sample.id], name, outcome)
    return RawRun(builder.build(), lambda _, row: f"sample {builder.ids[row]}", frozenset(graded))


def _add_cases(samples: list[_Sample], builder: RunBuilder, preview: Preview) -> dict[str, int]:
    seen: dict[tuple[str, int], int] = {}
    firsts: dict[str, _Sample] = {}
    for number, sample in enumerate(samples, 1):
        firsts.setdefault(sample.id, sample)
        first = seen.setdefault((sample.id, sample.epoch), number)
        if first != number and not preview.options.merge_repeats:
            preview.ask(
                repeated_id_question(sample.id, f"sample {first}", f"sample {number}", in_table=False)
            )
    tags = tags_from([sample.metadata for sample in firsts.values()])
    return {
        sample.id: builder.add_case(sample.id, _texts(sample), tags=cells)
        for sample, cells in zip(firsts.values(), tags, strict=True)
    }


def _texts(sample: _Sample) -> dict[str, Any]:
    choices = sample.output.choices
    return {
        "input": as_prose(sample.input),
        "actual_output": sample.output.completion
        or (as_prose(choices[0].message.content) if choices else None),
        "expected_output": (sample.target if isinstance(sample.target, str) else "\n".join(sample.target))
        or None,
        "metadata": sample.metadata,
    }


def _values(sample: _Sample) -> Iterator[tuple[str, tuple[str, Any]]]:
    """Each metric with its scorer and value. A scorer that gives a map or a list has a metric per entry."""
    for scorer, score in sample.scores.items():
        parts: Iterable[tuple[Any, Any]] = [("", score.value)]
        if isinstance(score.value, dict | list):
            parts = score.value.items() if isinstance(score.value, dict) else enumerate(score.value, 1)
        for part, value in parts:
            if value is not None and not (isinstance(value, float) and value != value):
                simple = as_prose(value) if isinstance(value, dict | list) else value
                yield (f"{scorer}.{part}" if part else scorer), (scorer, simple)


def _number(value: Any, metric: str, place: str, preview: Preview) -> float:
    if not isinstance(value, str):
        return float(value) if isinstance(value, bool) else float(str(value))
    if value in GRADES and plain_word(value) not in map(plain_word, preview.options.words):
        return GRADES[value]
    return preview.score_of(value, metric, place)


def _info(name: str, scorer: str, task: _Task) -> MetricInfo:
    options = next((found.options for found in task.scorers if found.name == scorer), {})
    judge = ""
    if _MODEL_GRADED.fullmatch(scorer):
        grader = task.model_roles.get("grader")
        judge = as_prose(
            options.get("model") or (grader.get("model") if isinstance(grader, dict) else grader)
        )
        judge = judge or task.model  # With no grader named, Inspect has the model grade itself.
    settings = {key: value for key, value in options.items() if value is not None and key != "model"}
    return MetricInfo(name, judge=judge, definition={"type": scorer, **settings} if settings else {})
