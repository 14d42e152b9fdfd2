"""Taking a case through a graph. Each step is a question of its own, so each is cached on its own."""

import json
from dataclasses import replace
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, InstanceOf, create_model, field_serializer, field_validator

from evalcore.deepeval_only import refuse_arguments
from evalcore.errors import MissingTestCaseParamsError
from evalcore.judge.client import JudgeClient, Model
from evalcore.judge.prices import tokens_in
from evalcore.judge.question import JudgeQuestion, Reason, Reply
from evalcore.metrics.base import Metric, MetricConfig
from evalcore.metrics.dag.graph import Branch, DeepAcyclicGraph, Step
from evalcore.metrics.dag.nodes import TOP_SCORE
from evalcore.metrics.scorer import DATA_WARNING, Scorer, quote, quoted
from evalcore.outcome import Outcome
from evalcore.policy.rules import meets
from evalcore.scale import DECIMALS
from evalcore.test_case import LLMTestCase
from evalcore.wording import shortened

PROMPT = """{question}
{warning}

{shown}

Reply in JSON with {reply}."""
OUTPUT = '"output", a string that holds your whole result'
VERDICT = '"verdict", which is {options}, then "reason" in under 15 words'
LONGEST_OUTPUT = 160  # In a reason.


class TaskOutput(Reply):
    output: Annotated[
        str,
        BeforeValidator(
            lambda given: json.dumps(given, ensure_ascii=False) if isinstance(given, list | dict) else given
        ),
    ]


@cache
def _judgement_type(verdicts: tuple[Any, ...]) -> type[Reply]:
    verdict: Any = bool if isinstance(verdicts[0], bool) else Literal[verdicts]
    return create_model("Judgement", __base__=Reply, verdict=(verdict, ...), reason=(Reason, ""))


class GraphEval(Scorer):
    type = "dag"
    title = "DAG"
    summary = "A judge answers the questions of a graph that you write, and its path ends in a score."
    asks_judge = True

    dag: InstanceOf[DeepAcyclicGraph]

    @field_validator("dag")
    @classmethod
    def _as_it_is_now(cls, dag: DeepAcyclicGraph) -> DeepAcyclicGraph:
        return DeepAcyclicGraph(dag.root_nodes)

    @field_serializer("dag")
    def _as_steps(self, dag: DeepAcyclicGraph) -> list[dict[str, Any]]:
        return [step.definition for step in dag.steps]

    @property
    def reads(self) -> tuple[str, ...]:
        """Those of the roots. A later step's fields are needed only by the cases that reach it."""
        return tuple({name: None for step in self.dag.steps if not step.parents for name in step.fields})

    def calls(self, case: LLMTestCase) -> int:
        metrics = [branch.metric for step in self.dag.steps for branch in step.branches if branch.metric]
        return len(self.dag.steps) + max((metric.scorer.calls(case) for metric in metrics), default=0)

    async def score(self, case: LLMTestCase, client: JudgeClient) -> Outcome:
        handed: dict[tuple[int, int], list[str]] = {}  # By the two ends of each edge taken, what came along.
        path: list[str] = []
        ends: list[Outcome] = []
        for number, step in enumerate(self.dag.steps):
            if not all((parent, number) in handed for parent in step.parents):
                continue
            from_tasks = [each for each in step.parents if self.dag.steps[each].output_label is not None]
            # A step with nothing of its own to look at sees what the judgements above it saw.
            sources = from_tasks if from_tasks or step.fields else step.parents
            shown = [line for parent in sources for line in handed[parent, number]] + _fields(step, case)
            take = _do_task if step.output_label is not None else _judge
            branches, onward, said = await take(step, list(dict.fromkeys(shown)), client)
            path.append(said)
            for branch in branches:
                if branch.step is not None:
                    handed[number, branch.step] = onward
                else:
                    ends.append(await _end(branch, case, client))
                    path.append(ends[-1].reason)
        return _outcome(ends, " → ".join(path))


def _fields(step: Step, case: LLMTestCase) -> list[str]:
    fields = {name: getattr(case, name) for name in step.fields}
    if missing := [
        name for name, value in fields.items() if value is None or (name, value) == ("actual_output", "")
    ]:
        raise MissingTestCaseParamsError(
            f"The case has no {' or '.join(missing)}, which “{step.name}” reads."
        )
    return [quoted(**{name: value}) for name, value in fields.items()]


def _prompt(step: Step, shown: list[str], reply: str) -> str:
    return PROMPT.format(question=step.question, warning=DATA_WARNING, shown="\n".join(shown), reply=reply)


async def _do_task(step: Step, shown: list[str], client: JudgeClient) -> tuple[list[Branch], list[str], str]:
    """The branches taken, what they are shown, and the words for the reason."""
    question = JudgeQuestion(_prompt(step, shown, OUTPUT), TaskOutput, reply_tokens=tokens_in("".join(shown)))
    output = (await client.ask(question)).reply.output
    said = f"{step.output_label}: “{shortened(output, LONGEST_OUTPUT)}”"
    return list(step.branches), [f"{step.output_label}: {quote(output)}"], said


async def _judge(step: Step, shown: list[str], client: JudgeClient) -> tuple[list[Branch], list[str], str]:
    verdicts = tuple(branch.verdict for branch in step.branches)
    reply = VERDICT.format(options=" or ".join(map(quote, verdicts)))
    answer = await client.ask(JudgeQuestion(_prompt(step, shown, reply), _judgement_type(verdicts)))
    verdict, reason = (dict(answer.reply)[name] for name in ("verdict", "reason"))
    word = verdict if isinstance(verdict, str) else "Yes" if verdict else "No"
    said = f"{step.name}{'' if step.name.endswith(('?', ':', '.')) else ':'} {word}"
    return (
        [step.branches[verdicts.index(verdict)]],
        shown,
        f"{said} ({reason.rstrip('.')})" if reason else said,
    )


async def _end(branch: Branch, case: LLMTestCase, client: JudgeClient) -> Outcome:
    if branch.metric is None:
        assert branch.score is not None
        return Outcome(round(branch.score / TOP_SCORE, DECIMALS), f"{branch.score:g} out of {TOP_SCORE}")
    outcome = await _score_with(branch.metric, case, client)
    return replace(outcome, reason=f"{branch.metric.name}: {outcome.reason}")


async def _score_with(metric: MetricConfig, case: LLMTestCase, client: JudgeClient) -> Outcome:
    metric.scorer.require_fields(case)
    if metric.model is not None:
        client = replace(client, judge=metric.client(client.pool).judge)
    scorer = await metric.scorer.prepared(replace(client, repeat=0))
    outcome = await ((metric.strict and scorer.strict_form()) or scorer).score(case, client)
    if metric.strict and outcome.score is not None:
        return replace(outcome, score=float(meets(outcome.score, 1)))
    return outcome


def _outcome(ends: list[Outcome], path: str) -> Outcome:
    if not ends:
        return Outcome(error=f"The path through the graph ended with no score: {path}")
    if failed := next((end for end in ends if end.error), None):
        return Outcome(error=failed.error)
    scored = [end for end in ends if end.score is not None] or ends
    lowest = min(scored, key=lambda end: end.score or 0)
    return replace(lowest, reason=f"{path}. The lowest of these scores counts." if scored[1:] else path)


class DAGMetric(Metric):
    """A judge answers the questions of a graph. The score is at the end of its path, which is the reason.

    Args:
        name: The metric's name. Results show it with " [DAG]" after it.
        dag: The graph. Later changes to its nodes do not reach the metric.
        model: The judge: a model's name, or a `DeepEvalBaseLLM`. The default is the environment's.
        system_one_model: Only DeepEval has it; leave it out.
        eval_mode: "llm", which is the only one.
        threshold: The lowest score that passes, from 0 to 1. None is score-only.
        include_reason: Whether `measure` sets `reason`.
        async_mode: Whether a `DeepEvalBaseLLM` is asked through `a_generate`, if it has one.
        strict_mode: Make the score 1 if it is perfect and 0 otherwise, and the threshold 1.
        verbose_mode: Print the score and its reason after `measure`.
        flaky: Show this metric's verdict, but let it fail no case.
    """

    scorer_type = GraphEval
    dag: DeepAcyclicGraph

    def __init__(
        self,
        name: str,
        dag: DeepAcyclicGraph,
        model: Model = None,
        system_one_model: None = None,
        eval_mode: str | None = None,
        threshold: float | None = 0.5,
        include_reason: bool = True,
        async_mode: bool = True,
        strict_mode: bool = False,
        verbose_mode: bool = False,
        _include_dag_suffix: bool = True,
        flaky: bool = False,
    ) -> None:
        refuse_arguments(eval_mode, system_one_model=system_one_model)
        super().__init__(
            threshold,
            model,
            include_reason=include_reason,
            async_mode=async_mode,
            strict_mode=strict_mode,
            verbose_mode=verbose_mode,
            flaky=flaky,
            _settings={"dag": dag},
        )
        self.name = name
        self._suffix = " [DAG]" if _include_dag_suffix else ""
