"""The policy file: a decision as versioned TOML."""

import tomllib
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from evalcore.errors import InputError
from evalcore.policy.decision import Decision, Evidence, ScoringSetup
from evalcore.policy.rules import Policy, Rule, TagNeed
from evalcore.scale import Scale

VERSION = 1
MAX_BYTES = 1024**2
HEADER = """\
# An evalcore policy. Scores run from 0 to 1, and 1 is best.
# A threshold is a minimum; "none" is score-only.
"""

Share = Annotated[float, Field(ge=0, le=1, strict=True)]


class _Table(BaseModel):
    # A misspelt key would loosen a gate without a word.
    model_config = ConfigDict(extra="forbid", defer_build=True)


class _Metric(_Table):
    threshold: Share | Literal["none"] | None = None
    strict: bool = False
    flaky: bool = False
    scale: tuple[float, float] = (0, 1)
    lower_is_better: bool = False
    judge: str = ""
    method: str = ""
    definition: dict[str, Any] = {}


class _TagNeed(_Table):
    tag: str
    value: Annotated[str, Field(coerce_numbers_to_str=True)]
    min_pass_rate: Share


class _File(_Table):
    version: Literal[1]
    name: str = ""
    note: str = ""
    min_pass_rate: Share = 1.0
    metrics: dict[str, _Metric] = {}
    tag_needs: list[_TagNeed] = []
    evidence: Evidence | None = None


def policy_text(decision: Decision) -> str:
    policy = decision.policy
    metrics = {}
    for name, rule in policy.rules.items():
        setup = decision.tuned_on.get(name, ScoringSetup())
        metrics[name] = _Metric(
            threshold="none" if rule.threshold is None else rule.threshold,
            strict=rule.strict,
            flaky=rule.flaky,
            scale=(setup.scale.low, setup.scale.high),
            lower_is_better=setup.scale.lower_is_better,
            judge=setup.judge,
            method=setup.method,
            definition=dict(setup.definition),
        )
    file = _File(
        version=1,
        name=decision.name,
        note=decision.note,
        metrics=metrics,
        tag_needs=[_TagNeed(**asdict(need)) for need in policy.tag_needs],
        evidence=decision.evidence,
    )
    tables = file.model_dump(exclude_defaults=True) | {"min_pass_rate": policy.min_pass_rate}
    return HEADER + tomli_w.dumps(tables)


def parse_policy(content: bytes, source: str) -> Decision:
    if len(content) > MAX_BYTES:
        raise InputError(f"{source} is over 1 MB, so it is not a policy file.")
    try:
        tables = tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is not a policy file, which is TOML saved as UTF-8: {error}.") from error
    if isinstance(version := tables.get("version"), int) and version > VERSION:
        raise InputError(f"{source} was written by a newer evalcore (format {version}); upgrade to read it.")
    if version is None:
        raise InputError(f"{source} is not a policy file: it has no `version = {VERSION}` line at the top.")
    try:
        return _decision(_File.model_validate(tables))
    except ValidationError as error:
        raise InputError(f"{source}: {_first_fault(error)}.") from error
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def _first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    place = [str(part) for part in fault["loc"]]
    if fault["type"] == "extra_forbidden":
        return f"{'.'.join(place)} is not a setting of a policy; check its spelling"
    if place[2:3] == ["threshold"]:
        return f'{".".join(place[:3])} must be a number from 0 to 1 or "none", not {fault["input"]!r}'
    return f"{'.'.join(place)}: {fault['msg'].lower()}"


def _decision(file: _File) -> Decision:
    rules, tuned_on = {}, {}
    for name, metric in file.metrics.items():
        if metric.threshold is None and not metric.strict:
            raise InputError(f'metrics.{name} needs a threshold: a number from 0 to 1, or "none".')
        rules[name] = Rule(
            None if metric.threshold == "none" else metric.threshold, metric.strict, metric.flaky
        )
        scale = Scale(*metric.scale, metric.lower_is_better)
        tuned_on[name] = ScoringSetup(scale, metric.judge, metric.method, metric.definition)
    needs = tuple(TagNeed(**need.model_dump()) for need in file.tag_needs)
    return Decision(Policy(rules, file.min_pass_rate, needs), file.name, file.note, tuned_on, file.evidence)


def read_policy(path: str | PathLike[str]) -> Decision:
    try:
        with Path(path).open("rb") as file:
            return parse_policy(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise InputError(f"The policy file {path} cannot be read: {error.strerror}.") from error
