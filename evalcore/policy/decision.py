"""A decision: a policy with its name, what it was tuned on and its evidence, and the file that holds it."""

import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError

from evalcore.errors import InputError
from evalcore.files import write_file
from evalcore.policy.evidence import Count, Evidence, Share, checksum_of
from evalcore.policy.rules import Policy, Rule, TagNeed
from evalcore.reading import Reading
from evalcore.run import MetricInfo, Run
from evalcore.scale import Scale

VERSION = 3  # A file gets the lowest that can hold it: 2 with a blend, and 3 with evidence in numbers.
MAX_BYTES = 1024**2
HEADER = """\
# An evalcore policy. Scores run from 0 to 1, and 1 is best.
# A threshold is a minimum; "none" is score-only.
"""
# Formats 1 and 2 had these keys alone, and no seal: a checksum of the rest of the evidence.
UNSEALED_KEYS = {"run", "passed", "failed", "unscored", "findings", "cases_by_tag", "expected", "checksum"}
MEND_EVIDENCE = (
    "Evidence is a record and cannot be edited. Restore the file, or delete its [evidence] tables: the"
    " policy works without them."
)


def _plain(value: Any) -> Any:
    """As it would come back from TOML, which has no null and no tuple."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value if item is not None]
    return value


@dataclass(frozen=True)
class ScoringSetup:
    """How a metric was scored. With another judge or rubric, the same threshold means something else."""

    judge: str = ""
    method: str = ""
    definition: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, info: MetricInfo) -> "ScoringSetup":
        return cls(info.judge, info.method, _plain(info.definition))

    def changes_to(self, now: MetricInfo, scale: Scale, *, direction_stated: bool = True) -> list[str]:
        """What differs in `now` from this setup and its `scale`.

        A file that does not name its judge or definition is not taken to have changed them. Nor does a
        change of direction count where the file stated its own, as its scores were converted.
        """
        changes = [
            f"the {what} was {before} and is now {after}"
            for what, before, after in [("judge", self.judge, now.judge), ("method", self.method, now.method)]
            if before and after and before != after
        ]
        turned = scale.lower_is_better != now.scale.lower_is_better and not direction_stated
        if turned or (scale.low, scale.high) != (now.scale.low, now.scale.high):
            changes.append(f"the scale was {scale} and is now {now.scale}")
        if self.definition and (definition := _plain(now.definition)):
            keys = dict.fromkeys([*self.definition, *definition])
            if self.judge and now.judge and self.judge != now.judge:
                keys.pop("entailment_model", None)  # It is the judge, whose change is named above.
            if edited := [key for key in keys if self.definition.get(key) != definition.get(key)]:
                changes.append(f"its {' and '.join(key.replace('_', ' ') for key in edited)} changed")
        return changes


@dataclass(frozen=True)
class Decision:
    policy: Policy
    name: str = ""
    note: str = ""
    tuned_on: Mapping[str, ScoringSetup] = field(default_factory=dict)
    evidence: Evidence | None = None
    reading: Reading = field(default_factory=Reading)  # Its scales are the policy's.
    sets_pass_rate: bool = True  # If not, the policy has the default, which a baseline takes the place of.

    def __hash__(self) -> int:
        return hash(self.policy)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the policy file, for `evalcore check --policy`.

        Args:
            path: Where to write it. An earlier file there is replaced, whole or not at all.
        """
        write_file(path, policy_text(self))

    @property
    def rules_checksum(self) -> int:
        """Of all that gives a case its verdict. It is stored in policy files, so it must never change."""
        policy = self.policy
        rules = {}
        for name in policy.gating:
            rule = policy.rule(name)
            weights = policy.blends.get(name, {})
            parts = {part.casefold(): float(weight) for part, weight in weights.items() if weight}
            rules[name.casefold()] = [rule.effective_threshold, rule.strict, parts]
        scoring = {}
        for name in policy.gating_parts:
            scale = policy.scale(name)
            setup = self.tuned_on.get(name, ScoringSetup())
            ends = [float(scale.low), float(scale.high), scale.lower_is_better]
            scoring[name.casefold()] = [*ends, setup.judge, setup.method, _plain(setup.definition)]
        return checksum_of([rules, scoring])

    def with_evidence(self, evidence: Evidence) -> "Decision":
        """`evidence` must have been taken under this very policy."""
        return replace(self, evidence=replace(evidence, rules_checksum=self.rules_checksum))

    def stale_on(self, run: Run) -> list[str]:
        """A sentence for each gating metric, or part of one, that this run scored unlike the tuning run."""
        # DeepEval turned some metrics round, and its files show which way they run.
        stated = run.source == "DeepEval"
        changes = {
            name: self.tuned_on[name].changes_to(
                run.metrics[name].info, self.policy.scale(name), direction_stated=stated
            )
            for name in self.policy.gating_parts
            if name in self.tuned_on and name in run.metrics
        }
        return [f"{name}: {'; '.join(found)}." for name, found in changes.items() if found]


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
    weights: dict[str, Annotated[FiniteFloat, Field(ge=0, strict=True)]] | None = None


class _TagNeed(_Table):
    tag: str
    value: Annotated[str, Field(coerce_numbers_to_str=True)]
    min_pass_rate: Share
    min_cases: Count = 0


class _Reading(_Table):
    sheet: str | None = None
    run: str | None = None
    ignored: list[str] = []
    merge_repeats: bool = False
    unscore_outside: bool = False
    summary_rows: bool | None = None
    columns: dict[str, str] = {}
    lower_is_better: dict[str, bool] = {}
    words: dict[str, FiniteFloat | Literal["none"]] = {}

    @classmethod
    def of(cls, reading: Reading) -> "_Reading":
        words = {word: "none" if worth is None else worth for word, worth in reading.words.items()}
        stated = replace(reading, scales={}).stated()
        return cls.model_validate(stated | {"words": words, "ignored": sorted(reading.ignored)})

    def parsed(self) -> Reading:
        words = {word: None if worth == "none" else worth for word, worth in self.words.items()}
        plain = self.model_dump(exclude={"words", "ignored"})
        return Reading(**plain, words=words, ignored=frozenset(self.ignored))


class _File(_Table):
    version: Literal[1, 2, 3]
    name: str = ""
    note: str = ""
    min_pass_rate: Share = 1.0
    min_cases: Count = 0
    max_drop: Share = 0.0
    metrics: dict[str, _Metric] = {}
    tag_needs: list[_TagNeed] = []
    reading: _Reading = _Reading()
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
            scale=(policy.scale(name).low, policy.scale(name).high),
            lower_is_better=policy.scale(name).lower_is_better,
            judge=setup.judge,
            method=setup.method,
            definition=dict(setup.definition),
            weights=dict(policy.blends[name]) if name in policy.blends else None,
        )
    has_numbers = decision.evidence is not None and decision.evidence.has_numbers
    file = _File(
        version=3 if has_numbers else 2 if policy.blends else 1,
        name=decision.name,
        note=decision.note,
        min_cases=policy.min_cases,
        max_drop=policy.max_drop,
        metrics=metrics,
        tag_needs=[_TagNeed(**asdict(need)) for need in policy.tag_needs],
        reading=_Reading.of(decision.reading),
        evidence=decision.evidence,
    )
    tables = file.model_dump(exclude_defaults=True, exclude_none=True)
    if decision.sets_pass_rate or policy.min_pass_rate < 1:
        tables["min_pass_rate"] = policy.min_pass_rate
    if has_numbers:
        tables["evidence"]["seal"] = checksum_of(tables["evidence"])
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
        raise InputError(f"{source} is not a policy file: it has no `version = 1` line at the top.")
    evidence = tables.get("evidence")
    seal = evidence.pop("seal", None) if isinstance(evidence, dict) else None
    try:
        file = _File.model_validate(tables)
        is_sealed = seal is not None or set(evidence or ()) - UNSEALED_KEYS
        if is_sealed and seal != checksum_of(evidence):
            raise InputError(f"its evidence was changed after it was written. {MEND_EVIDENCE}")
        return _decision(file)
    except ValidationError as error:
        advice = f" {MEND_EVIDENCE}" if error.errors()[0]["loc"][0] == "evidence" else ""
        raise InputError(f"{source}: {_first_fault(error)}.{advice}") from error
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def _first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    place = [str(part) for part in fault["loc"]]
    if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{'.'.join(place)} is not a setting of a policy; check its spelling"
    if place[2:3] == ["threshold"]:
        return f'{".".join(place[:3])} must be a number from 0 to 1 or "none", not {fault["input"]!r}'
    if place[2:3] == ["weights"]:
        return (
            f"{'.'.join(place[:3])} must give each part a number of 0 or more, as in"
            f' {{ "Tone" = 0.6, "Facts" = 0.4 }}, not {fault["input"]!r}'
        )
    return f"{'.'.join(place)}: {fault['msg'].lower().removeprefix('value error, ')}"


def _decision(file: _File) -> Decision:
    rules = {}
    scales = {}
    tuned_on = {}
    for name, metric in file.metrics.items():
        if metric.threshold is None and not metric.strict:
            raise InputError(f'metrics.{name} needs a threshold: a number from 0 to 1, or "none".')
        rules[name] = Rule(
            None if metric.threshold == "none" else metric.threshold, metric.strict, metric.flaky
        )
        if (scale := Scale(*metric.scale, metric.lower_is_better)) != Scale():
            if metric.weights is not None:
                raise InputError(
                    f"metrics.{name} is a blend, which runs from 0 to 1. Give its parts the scale."
                )
            scales[name] = scale
        tuned_on[name] = ScoringSetup(metric.judge, metric.method, metric.definition)
    needs = tuple(TagNeed(**need.model_dump()) for need in file.tag_needs)
    blends = {name: metric.weights for name, metric in file.metrics.items() if metric.weights is not None}
    parts = [part for weights in blends.values() for part, weight in weights.items() if weight]
    named = {name.casefold() for name in rules}
    # A file is read for the metrics that its policy has a rule for, so each part gets one.
    rules |= {part: Rule() for part in parts if part.casefold() not in named}
    policy = Policy(rules, file.min_pass_rate, needs, scales, file.min_cases, blends, file.max_drop)
    stated = "min_pass_rate" in file.model_fields_set
    return Decision(policy, file.name, file.note, tuned_on, file.evidence, file.reading.parsed(), stated)


def read_policy(path: str | PathLike[str]) -> Decision:
    try:
        with Path(path).open("rb") as file:
            return parse_policy(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise InputError(f"The policy file {path} cannot be read: {error.strerror}.") from error
