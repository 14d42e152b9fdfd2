"""Revising a G-Eval's rubric: the cases to learn from, the judge's draft, a try, and taking one up."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from evalcore.analysis.held_out import like_examples, seen_digests, tries_behind
from evalcore.analysis.rubric_result import Halves, RubricResult, compare_versions, visible_threshold
from evalcore.errors import InputError
from evalcore.judge.budget import CallBudget
from evalcore.judge.endpoint import Endpoint
from evalcore.judge.errors import CacheMiss
from evalcore.judge.question import JudgeQuestion
from evalcore.metrics.base import MetricConfig
from evalcore.metrics.g_eval import GradedEval, Revision, Steps
from evalcore.metrics.scorer import DATA_WARNING, quoted
from evalcore.policy.rules import Rule
from evalcore.policy.verdicts import Verdict, metric_verdicts
from evalcore.run import CASE_FIELDS, DEFAULT_THRESHOLD, OVERALL, TEXT_FIELDS, MetricScores, Run
from evalcore.scoring.estimates import Estimate, MetricEstimate
from evalcore.scoring.job import DEFAULT_CONCURRENCY, Job
from evalcore.scoring.rescoring import revisable
from evalcore.scoring.runs import cases_at, run_of
from evalcore.store.keys import content_keys, key_of
from evalcore.store.rubrics import Settings, StoredVersion, add_version, in_sight, list_versions
from evalcore.store.workspace import Workspace
from evalcore.wording import shortened

DRAFT_PROMPT = """A judge grades cases by these steps:
{steps}
{warning}

It got the cases below wrong. Each label is right: "pass" deserves a high score, and "fail" a low one.

{cases}

Revise the steps, so that the judge would get such cases right and still get the others right. Write 3 to 6 \
short steps that apply to any case. Mention none of these cases, and name no scale.
Reply in JSON with "steps", a list of strings."""
DRAFT_CASES = 8
DRAFT_TOKENS = 200
DRAFT_TEXT_LENGTH = 2000

_RESULT = TypeAdapter(RubricResult)


@dataclass(frozen=True)
class VisibleCase:
    """A labelled case of the visible half, as one version graded it."""

    row: int
    good: bool
    passed: bool
    score: float
    reason: str
    texts: dict[str, Any]
    note: str  # What its labellers wrote.

    @property
    def label(self) -> str:
        return "pass" if self.good else "fail"

    def as_example(self, reads: Sequence[str]) -> dict[str, Any]:
        """Contexts can be long, so they are kept only if the judge reads them."""
        texts = {name: text for name, text in self.texts.items() if name in (*reads, *TEXT_FIELDS)}
        return {"label": self.label} | ({"note": self.note} if self.note else {}) | texts


def result_of(version: StoredVersion) -> RubricResult:
    return _RESULT.validate_python(version.result)


def rubric_settings(scorer: GradedEval) -> Settings:
    """All that shapes its scores."""
    return {
        key: value for key, value in scorer.definition.items() if key not in ("type", "version", "revision")
    }


@dataclass(frozen=True, eq=False)
class RubricEditor:
    """One G-Eval of a labelled run. Of the held-out cases it gives out nothing but a try's result."""

    workspace: Workspace
    run: Run
    metric: MetricConfig
    halves: Halves

    @classmethod
    def open(cls, workspace: Workspace, run: Run, name: str) -> "RubricEditor":
        if (metric := revisable(run, name)) is None:
            raise InputError(
                f"{run.name} has no G-Eval named {name!r} with its grades, its steps and the cases' texts. "
                "Score the cases with one on the Score screen first."
            )
        seen = in_sight(run, list_versions(workspace, run, name))
        return cls(workspace, run, metric, Halves.of(run, name, seen))

    @property
    def scorer(self) -> GradedEval:
        assert isinstance(self.metric.scorer, GradedEval)
        return self.metric.scorer

    @property
    def base(self) -> Settings:
        return rubric_settings(self.scorer)

    @property
    def scores(self) -> MetricScores:
        return self.run.metrics[self.metric.name]

    def versions(self) -> list[StoredVersion]:
        return list_versions(self.workspace, self.run, self.metric.name)

    def tries(self) -> int:
        """With those that a revised metric brought from another workspace."""
        return max([tries_behind(self.scores.info.definition), *(each.number for each in self.versions())])

    def visible(
        self, version: StoredVersion | None = None, rule: Rule | None = None
    ) -> tuple[Rule, list[VisibleCase]]:
        """The visible half as the run or a version graded it, the judge's worst mistakes first.

        Without a `rule` that has a threshold, the verdicts are at the one that suits this half best.
        """
        name = self.metric.name
        rows = self.halves.rows[self.halves.visible]
        good = self.halves.good[self.halves.visible]
        records = self._visible_records
        graded = self.scores.take(rows)
        reasons = [record.get(f"reason.{name}", "") for record in records]
        if version:
            keys = content_keys(self.run)[rows].tolist()
            outcomes = [version.outcomes.get(str(key), (np.nan, "")) for key in keys]
            graded = MetricScores(graded.info, np.array([score for score, _ in outcomes], dtype=float))
            reasons = [reason for _, reason in outcomes]
            figures = result_of(version).new
            rule = Rule(figures.threshold) if figures else None
        if rule is None or rule.effective_threshold is None:
            fair = ~like_examples(self.run, graded.info.definition, rows)
            fitted = visible_threshold(graded, good, fair)
            rule = Rule(DEFAULT_THRESHOLD if fitted is None else fitted)
        verdicts = metric_verdicts(graded, rule)
        cases = [
            VisibleCase(
                row,
                bool(good[at]),
                bool(verdicts[at] == Verdict.PASS.value),
                float(graded.scores[at]),
                reasons[at],
                {field: records[at][field] for field in CASE_FIELDS if field in records[at]},
                self._note(row),
            )
            for at, row in enumerate(rows.tolist())
            if verdicts[at] in (Verdict.PASS.value, Verdict.FAIL.value)
        ]
        return rule, sorted(cases, key=lambda case: -abs(case.good - case.score))

    @cached_property
    def _visible_records(self) -> list[dict[str, Any]]:
        return self.run.texts.page(self.halves.rows[self.halves.visible])

    def _note(self, row: int) -> str:
        said = self.run.opinions.at(row) if self.run.opinions else []
        labels = self.run.labels_for(self.metric.name)
        assert labels is not None
        overruled = "fail" if labels.values[row] else "pass"
        notes = (
            each.note
            for each in said
            if each.scope in (OVERALL, self.metric.name) and each.verdict != overruled
        )
        return " ".join(dict.fromkeys(filter(None, notes)))

    @cached_property
    def _cases(self) -> Run:
        return run_of(cases_at(self.run, self.halves.rows), f"a version of {self.metric.name}")

    def job(
        self,
        scorer: GradedEval,
        endpoint: Endpoint | None = None,
        concurrency: int = DEFAULT_CONCURRENCY,
        budget: CallBudget | None = None,
    ) -> Job:
        """It grades the labelled cases. Scoring the whole run later does not pay for them again."""
        if self.halves.shortage:
            raise InputError(self.halves.shortage)
        graded = replace(self.metric, scorer=scorer, strict=False, ask_strict=False)
        return Job(
            self._cases, [graded], self.workspace, endpoint, concurrency, budget=budget or CallBudget()
        )

    @cached_property
    def _labels_digest(self) -> int:
        halves = self.halves
        parts = (
            content_keys(self.run)[halves.rows],
            halves.good,
            halves.visible,
            self.scores.scores[halves.rows],
        )
        return key_of(b"".join(part.tobytes() for part in parts))

    def tried(self, scorer: GradedEval, judge: str) -> StoredVersion | None:
        """The try that this one would only repeat. One that left cases unscored is worth repeating."""
        same = (rubric_settings(scorer), judge, self._labels_digest)
        repeated = (each for each in self.versions() if (each.settings, each.judge, each.labels) == same)
        return next((each for each in repeated if not result_of(each).lost), None)

    def keep(self, scorer: GradedEval, scored: Run) -> StoredVersion:
        """Count the try that `job` scored, and keep it with its result."""
        name = self.metric.name
        new = scored.metrics[name]
        if earlier := self.tried(scorer, new.info.judge):
            return earlier
        records = list(scored.records())
        if np.isnan(new.scores).all():
            raise InputError(f"No case got a score, so it is no try. {records[0].get(f'error.{name}', '')}")
        number = self.tries() + 1
        keys = content_keys(self.run)[self.halves.rows]
        version = StoredVersion(
            number,
            rubric_settings(scorer),
            self.base,
            new.info.judge,
            self._labels_digest,
            asdict(compare_versions(self.run, self.halves, new, number)),
            {
                str(keys[at]): (float(new.scores[at]), records[at].get(f"reason.{name}", ""))
                for at in np.flatnonzero(self.halves.visible & ~np.isnan(new.scores))
            },
        )
        add_version(self.workspace, self.run, name, version)
        return version

    def taken_up(self, version: StoredVersion) -> MetricConfig:
        """The metric for a suite. It names what was in sight, so that any file scored with it does too."""
        earlier = self.scorer.revision.seen if self.scorer.revision else ""
        seen = seen_digests(self.run, self.halves.rows[self.halves.visible], earlier)
        revision = Revision(seen=seen, tries=self.tries()) if seen else None
        metric = replace(self.metric, scorer=GradedEval(**version.settings, revision=revision))
        figures = result_of(version).new
        if metric.threshold is None or figures is None or figures.threshold is None:
            return metric
        return replace(metric, threshold=figures.threshold)


def draft_question(scorer: GradedEval, cases: Sequence[VisibleCase]) -> JudgeQuestion[Steps]:
    """On as many false passes as false blocks, where there are that many. Those with notes come first."""
    wrong = sorted((case for case in cases if case.good != case.passed), key=lambda case: not case.note)
    if not wrong:
        raise InputError("The judge agrees with every label in sight, so there is nothing to draft from.")
    kinds = ([case for case in wrong if case.good == good] for good in (False, True))
    chosen = list(filter(None, chain.from_iterable(zip_longest(*kinds))))[:DRAFT_CASES]
    steps = scorer.evaluation_steps or [scorer.criteria or ""]
    prompt = DRAFT_PROMPT.format(
        steps="\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1)),
        warning=DATA_WARNING,
        cases="\n\n".join(_in_a_draft(case, scorer.reads) for case in chosen),
    )
    return JudgeQuestion(prompt, Steps, reply_tokens=DRAFT_TOKENS)


def _in_a_draft(case: VisibleCase, reads: Sequence[str]) -> str:
    texts = {name: case.texts[name] for name in reads if name in case.texts}
    said = {"reason_of_the_judge": case.reason, "label": case.label, "note_of_the_labeller": case.note}
    return quoted(
        **{
            name: shortened(" | ".join(text) if isinstance(text, list) else text, DRAFT_TEXT_LENGTH)
            for name, text in (texts | said).items()
            if text
        }
    )


async def estimate_draft(job: Job, question: JudgeQuestion[Steps]) -> Estimate:
    """`job` gives the judge, the cache and the limits, and is not run."""
    (metric,) = job.metrics
    async with job.pool(cache_only=True) as pool:
        client = metric.client(pool)
        assert client.judge
        found = MetricEstimate(metric.name, client.judge.name, client.judge.price)
        try:
            await client.ask(question)
            found.cached = 1
        except CacheMiss:
            found.needed = 1
            found.usage = client.judge.price.expected_usage(
                question.input_tokens, question.reply_tokens, False
            )
    return Estimate(job, [found])


async def draft_steps(job: Job, question: JudgeQuestion[Steps]) -> list[str]:
    async with job.pool() as pool:
        answer = await job.metrics[0].client(pool).ask(question)
    if steps := [" ".join(step.split()) for step in answer.reply.steps if step.strip()]:
        return steps
    raise InputError("The judge's draft has no steps. Edit the steps yourself, or choose a stronger judge.")
