"""What a job would cost, worked out from the cache with no judge call."""

from dataclasses import dataclass, field, replace

from evalcore.errors import MissingTestCaseParamsError
from evalcore.judge.client import JudgeClient, JudgePool
from evalcore.judge.endpoint import FORMER_MODEL_SHUTDOWN, FORMER_OPENAI_MODEL, OPENAI_MODEL, Endpoint
from evalcore.judge.errors import CacheMiss
from evalcore.judge.prices import Price, Usage, tokens_in
from evalcore.judge.question import SHORT_REPLY_TOKENS
from evalcore.metrics.base import MetricConfig
from evalcore.metrics.scorer import Scorer, quoted
from evalcore.scoring.job import Job
from evalcore.scoring.tasks import tasks_of
from evalcore.test_case import LLMTestCase
from evalcore.wording import counted, dollars, listed

INSTRUCTION_TOKENS = 220  # Of a prompt that cannot be written yet, with its schema and without the case.


@dataclass
class MetricEstimate:
    """`needed` leaves out retries, and counts every step that follows a missing answer."""

    metric: str
    judge: str
    price: Price | None  # None if it asks no chat model.
    needed: int = 0
    cached: int = 0
    under_fallback: int = 0  # Of the cached answers.
    in_batches: int = 0  # Sent by an earlier run, and not counted as needed.
    incomplete_cases: int = 0  # They lack a field that the metric reads.
    usage: Usage = field(default_factory=Usage)

    @property
    def cost(self) -> str:
        return "unknown" if self.usage.unpriced_calls else dollars(self.usage.cost)


@dataclass(frozen=True)
class Estimate:
    """The commands and the app show its sentences as they are."""

    job: Job
    metrics: list[MetricEstimate]
    change_of_default: str = ""

    @property
    def needed(self) -> int:
        return sum(each.needed for each in self.metrics)

    @property
    def cached(self) -> int:
        return sum(each.cached for each in self.metrics)

    @property
    def is_all_cached(self) -> bool:
        return not any(each.needed or each.in_batches for each in self.metrics)

    @property
    def cost(self) -> float:
        return sum(each.usage.cost for each in self.metrics)

    @property
    def sentences(self) -> list[str]:
        paid = [(each, each.price.source) for each in self.metrics if each.price and each.needed]
        sentences = []
        if sources := list(dict.fromkeys(source for _, source in paid if source)):
            how = " for batches" if self.job.batch else ""
            sentences.append(f"That costs about {dollars(self.cost)}, at {listed(sources)}{how}.")
        if unpriced := [each for each, source in paid if not source]:
            tokens = sum(each.usage.input_tokens + each.usage.output_tokens for each in unpriced)
            judges = listed(list(dict.fromkeys(each.judge for each in unpriced)))
            sentences.append(
                f"The price of {judges} is unknown; expect about {round(tokens, -2) or tokens:,} tokens."
            )
        if sent := sum(each.in_batches for each in self.metrics):
            sentences.append(f"{sent:,} more were sent in an earlier batch, which is picked up.")
        if doubtful := sum(each.under_fallback for each in self.metrics):
            sentences.append(
                f"{doubtful:,} of the cached answers came after the server refused a setting. They are asked "
                "again if it takes that setting now."
            )
        return sentences

    @property
    def warnings(self) -> list[str]:
        warnings = [self.change_of_default] if self.change_of_default else []
        if (limit := self.job.budget.max_cost) is not None and self.cost > limit:
            warnings.append(
                f"The estimate is over the cost limit of {dollars(limit)}, so expect an early stop."
            )
        return warnings + [
            f"{each.name}: {doubt}" for each in self.job.metrics for doubt in each.scorer.doubts
        ]


async def estimate(job: Job) -> Estimate:
    return Estimate(job, await _by_metric(job), await change_of_default(job))


async def change_of_default(job: Job) -> str:
    """A warning for someone who is about to pay the default judge for what the former one has answered."""
    metrics = [each for each in job.metrics if each.scorer.asks_judge and each.model is None]
    endpoint = job.endpoint or Endpoint.from_environment() if metrics else None
    if not (endpoint and endpoint.model_is_default and endpoint.model == OPENAI_MODEL):
        return ""
    former = replace(endpoint, model=FORMER_OPENAI_MODEL, reasoning_effort="")
    kept = sum(each.cached for each in await _by_metric(replace(job, metrics=metrics, endpoint=former)))
    if not (kept and any(each.needed for each in await _by_metric(replace(job, metrics=metrics)))):
        return ""
    return (
        f"The default judge has changed from {FORMER_OPENAI_MODEL} to {OPENAI_MODEL}. It does not use the "
        f"{counted(kept, 'answer')} that the old one gave for these cases, and may score them differently. "
        f"To keep them, set JUDGE_MODEL={FORMER_OPENAI_MODEL}; OpenAI serves that model until "
        f"{FORMER_MODEL_SHUTDOWN}."
    )


async def _by_metric(job: Job) -> list[MetricEstimate]:
    seen: set[str] = set()  # A question that two cases or metrics share is paid for once.
    async with job.pool(cache_only=True) as pool:
        estimates = [await _estimate_metric(job, metric, pool, seen) for metric in job.metrics]
    job.budget.check()  # What would stop the run, such as a missing extra, is said now.
    return estimates


async def _estimate_metric(job: Job, metric: MetricConfig, pool: JudgePool, seen: set[str]) -> MetricEstimate:
    client = metric.client(pool)
    found = MetricEstimate(metric.name, metric.judge_name(pool), client.judge.price if client.judge else None)

    def count_missing(calls: int, input_tokens: int, output_tokens: int) -> None:
        found.needed += calls
        if price := found.price:
            found.usage = sum(
                [price.expected_usage(input_tokens, output_tokens, job.batch)] * calls, found.usage
            )

    def count(client: JudgeClient, missing: CacheMiss | None = None) -> None:
        new = len(set(client.keys) - seen)
        found.cached += new
        found.under_fallback += new * bool(client.fallbacks)
        seen.update(client.keys)
        if missing and missing.key not in seen:
            seen.add(missing.key)
            question = missing.question
            if pool.cache and pool.cache.is_in_a_batch(missing.key):
                found.in_batches += 1
            else:
                count_missing(1, *((question.input_tokens, question.reply_tokens) if question else (0, 0)))

    scorer = metric.scorer
    ready = True
    try:
        scorer = await scorer.prepared(client)
        count(client)
    except CacheMiss as missing:
        count(client, missing)
        ready = False
    tasks = tasks_of(metric, scorer, job.repeats)
    for row, case in enumerate(job.test_cases()):
        if not job.covers(metric, row):
            continue
        try:
            scorer.require_fields(case)
        except MissingTestCaseParamsError:
            found.incomplete_cases += 1
            continue
        if not ready:
            count_missing(
                scorer.calls(case) * len(tasks), _tokens_of_a_step(scorer, case), SHORT_REPLY_TOKENS
            )
        elif found.judge:
            for task in tasks:
                client = metric.client(pool, task.repeat)
                try:
                    await task.outcome(case, client)
                    count(client)
                except CacheMiss as missing:
                    count(client, missing)
                    if (later := scorer.calls(case) - len(client.keys) - 1) > 0 and missing.question:
                        count_missing(later, _tokens_of_a_step(scorer, case), missing.question.reply_tokens)
    return found


def _tokens_of_a_step(scorer: Scorer, case: LLMTestCase) -> int:
    """For a prompt that depends on a missing answer. The steps after a first share the case's texts."""
    texts = tokens_in(quoted(**scorer.fields_of(case)))
    return INSTRUCTION_TOKENS + texts // max(scorer.calls(case) - 1, 1)
