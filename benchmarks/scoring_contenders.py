"""One contender of scoring.py, in a process of its own, against the judge at OPENAI_BASE_URL.

    python scoring_contenders.py bare BODIES.json
    python scoring_contenders.py evalcore|deepeval|deepeval-uncached CASES [METRIC]

Its last line is the wall and CPU seconds of the work, without imports. It runs in DeepEval's environment too.
"""

import asyncio
import json
import os
import sys
import time
import warnings
from importlib import import_module
from pathlib import Path

import openai
import openai.resources.chat

AT_A_TIME = 20


def client():
    return openai.AsyncOpenAI(base_url=os.environ["OPENAI_BASE_URL"])


def bare(path):
    bodies = iter(json.loads(Path(path).read_text()))

    async def work(chat):
        for body in bodies:
            await chat.completions.create(**body)

    async def send():
        async with client() as server:
            await asyncio.gather(*(work(server.chat) for _ in range(AT_A_TIME)))

    return lambda: asyncio.run(send())


def inputs(library, count, metric, model=None):
    """The same cases and metric, from either library."""
    metrics, test_case = (import_module(f"{library}.{part}") for part in ("metrics", "test_case"))
    passages = ["Devices have a 2-year warranty.", "Refunds take 5 days.", "Shipping is free over $50."]
    cases = [
        test_case.LLMTestCase(
            input=f"How long is the warranty on order {number}?",
            actual_output=f"Order {number} is covered for two years from delivery.",
            expected_output="Two years.",
            context=passages,
            retrieval_context=passages,
        )
        for number in range(int(count))
    ]
    if metric != "GEval":
        return cases, [getattr(metrics, metric)(model=model)]
    shown = [test_case.SingleTurnParams(name) for name in ("input", "actual_output", "expected_output")]
    return cases, [metrics.GEval("Correctness", shown, evaluation_steps=["Check the facts."], model=model)]


def ours(count, metric="GEval"):
    from evalcore import evaluate

    cases, metrics = inputs("evalcore", count, metric)
    return lambda: evaluate(cases, metrics, max_concurrent=AT_A_TIME, print_results=False)


def theirs(count, metric="GEval", cached=True):
    from deepeval import evaluate
    from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig
    from deepeval.models import DeepEvalBaseLLM

    warnings.simplefilter("ignore")  # Its notices about a change of direction.

    class Judge(DeepEvalBaseLLM):
        def load_model(self):
            return client()

        def get_model_name(self):
            return os.environ["JUDGE_MODEL"]

        def generate(self, prompt, schema=None):
            raise NotImplementedError

        async def a_generate(self, prompt, schema=None):
            shape = {"name": schema.__name__, "schema": schema.model_json_schema()}
            reply = await self.model.chat.completions.create(
                model=self.get_model_name(),
                messages=[{"role": "user", "content": prompt}],
                response_format={"type": "json_schema", "json_schema": shape},
            )
            return reply.choices[0].message.content

    cases, metrics = inputs("deepeval", count, metric, Judge())
    return lambda: evaluate(
        cases,
        metrics,
        async_config=AsyncConfig(max_concurrent=AT_A_TIME),
        cache_config=CacheConfig(write_cache=cached),
        display_config=DisplayConfig(show_indicator=False, print_results=False),
    )


CONTENDERS = {
    "bare": bare,
    "evalcore": ours,
    "deepeval": theirs,
    "deepeval-uncached": lambda *arguments: theirs(*arguments, cached=False),
}

if __name__ == "__main__":
    run = CONTENDERS[sys.argv[1]](*sys.argv[2:])
    wall, cpu = time.perf_counter(), time.process_time()
    run()
    print(f"\n{time.perf_counter() - wall} {time.process_time() - cpu}")
