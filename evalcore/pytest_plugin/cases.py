"""One call's case as JSON, which can pass between processes, and many such cases as one run."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from typing import Any

from evalcore.analysis.needs import need_results
from evalcore.judge.budget import CallBudget
from evalcore.judge.prices import Usage
from evalcore.outcome import Outcome
from evalcore.policy.rules import Rule
from evalcore.policy.verdicts import Verdict, Verdicts
from evalcore.run import MetricInfo, Run
from evalcore.run_builder import COST_NOTE, RunBuilder, numbered
from evalcore.scoring.job import Job
from evalcore.scoring.summary import spent_sentence
from evalcore.store.columns import info_from, record_json
from evalcore.wording import counted, listed

MIXED = "mixed"


@dataclass(frozen=True)
class _Score:
    """One metric on one case."""

    info: MetricInfo
    score: float
    strict_answer: float | None
    applicable: bool
    passed: bool | None  # Under the rule that its own test had.


def has_room_to_fail(verdicts: Verdicts) -> bool:
    """Whether the gate could hold although this one case does not pass."""
    return all(need.min_pass_rate < 1 for need in need_results(verdicts) if need.rows[0])


def packed(job: Job, run: Run, verdicts: Verdicts) -> str:
    scores = [
        _Score(
            metric.info,
            float(metric.scores[0]),
            None if metric.strict_answers is None else float(metric.strict_answers[0]),
            metric.not_applicable is None or not metric.not_applicable[0],
            {Verdict.PASS: True, Verdict.FAIL: False}.get(Verdict(verdicts.by_metric[name][0])),
        )
        for name, metric in run.metrics.items()
    ]
    case = {
        "texts": next(run.records()),
        "tags": {tag: run.tags[tag].iloc[0] for tag in run.tags.columns},
        "scores": [asdict(score) for score in scores],
        "notes": [note for note in run.notes if not COST_NOTE.fullmatch(note)],  # That is of one call only.
        "warnings": run.warnings,
        "calls": job.budget.calls,
        "usage": asdict(job.budget.usage),
        "reused": job.answers_reused,
    }
    return json.dumps(case, default=str)


def gathered(name: str, tests: Sequence[str], cases: Sequence[dict[str, Any]]) -> Run:
    """A test's first case has the test's id. A metric that a test does not use does not apply to its case."""
    builder = RunBuilder(name, source="evalcore", absent_applies=False)
    spellings: dict[str, str] = {}
    by_metric: dict[str, dict[int, _Score]] = defaultdict(dict)
    for row, (case_id, case) in enumerate(zip(numbered(tests), cases, strict=True)):
        texts = dict(case["texts"])
        for fields in case["scores"]:
            info = info_from(fields["info"])
            # A policy matches a name in any letter case, so those are one metric.
            metric = spellings.setdefault(info.name.casefold(), info.name)
            metric = info.name if row in by_metric[metric] else metric
            by_metric[metric][row] = _Score(**fields | {"info": replace(info, name=metric)})
            for kind, _, owner in [key.partition(".") for key in texts]:
                if owner == info.name:
                    texts[f"{kind}.{metric}"] = texts.pop(f"{kind}.{owner}")
        builder.add_case(case_id, texts, tags=case["tags"])
    for scores in by_metric.values():
        _add_metric(builder, scores)
    builder.notes += dict.fromkeys(note for case in cases for note in case["notes"])
    for warning, times in Counter(warning for case in cases for warning in case["warnings"]).items():
        builder.warnings.append(warning.replace("1 of 1 case", f"{times:,} of {counted(len(cases), 'case')}"))
    return builder.build()


def _add_metric(builder: RunBuilder, scores: dict[int, _Score]) -> None:
    infos = [score.info for score in scores.values()]
    name = infos[0].name
    rules = list(dict.fromkeys(map(Rule.of, infos)))
    rule = max(rules, key=_strictness)
    if len(rules) > 1:
        builder.warnings.append(
            f"The tests have {len(rules):,} rules for {name}. A run has one, so by its own settings every"
            f" case gets the strictest ({rule}), and may fail although its test passed."
        )
    # The other question is there only where it was cached, and a run holds it for every case or for none.
    has_both = all(score.strict_answer is not None for score in scores.values())
    only_strict = not has_both and all(
        score.info.recorded_strict or (score.info.strict and score.strict_answer is not None)
        for score in scores.values()
    )
    builder.add_metric(replace(_shared_setup(builder, infos), **asdict(rule), recorded_strict=only_strict))
    for row, score in scores.items():
        value = score.score
        if has_both:
            builder.add_strict(row, name, Outcome(score.strict_answer))
        elif score.info.strict and score.strict_answer is not None:
            value = score.strict_answer
        outcome = Outcome(value, applicable=score.applicable)
        builder.add_outcome(row, name, outcome, recorded=score.passed if len(rules) > 1 else None)


def _strictness(rule: Rule) -> tuple[bool, float, bool]:
    return rule.gates, -1 if rule.effective_threshold is None else rule.effective_threshold, rule.strict


def _shared_setup(builder: RunBuilder, infos: list[MetricInfo]) -> MetricInfo:
    """What differs between tests is marked as mixed, in a way that changes when any of its parts does."""
    shared: dict[str, Any] = {}
    differing = []
    definitions = sorted({record_json(dict(each.definition)) for each in infos})
    mixtures = {
        "definition": {"type": MIXED, "definitions": sha256(str(definitions).encode()).hexdigest()[:12]},
        "judge": listed(sorted({each.judge for each in infos if each.judge})),
        "method": MIXED,
    }
    for part, mixed in mixtures.items():
        known = [value for each in infos if (value := getattr(each, part))]  # An error has no method.
        if any(value != known[0] for value in known):
            differing.append(part)
            shared[part] = mixed
        elif known:
            shared[part] = known[0]
    info = replace(infos[0], ratio=all(each.ratio for each in infos), **shared)
    if any(each.scale != info.scale for each in infos):
        differing.append("direction")
    if differing:
        builder.warnings.append(
            f"{info.name} differs in its {listed(differing)} from test to test, so one threshold may not suit"
            " all its scores. To tune them apart, give each a name of its own."
        )
    return info


def spent_on(cases: Sequence[dict[str, Any]]) -> str:
    usage = sum((Usage(**case["usage"]) for case in cases), Usage())
    budget = CallBudget(calls=sum(case["calls"] for case in cases), usage=usage)
    return spent_sentence(budget, sum(case["reused"] for case in cases))
