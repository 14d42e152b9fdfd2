"""Run under DeepEval 3.x, 4.1 and 4.3; each version writes files named after it."""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from deepeval import evaluate
from deepeval.dataset import EvaluationDataset, Golden
from deepeval.evaluate import AsyncConfig, DisplayConfig, ErrorConfig
from deepeval.metrics import BiasMetric, ConversationalGEval, GEval, ToxicityMetric
from deepeval.metrics.g_eval import Rubric
from deepeval.models import DeepEvalBaseLLM
from deepeval.test_case import ConversationalTestCase, LLMTestCase, LLMTestCaseParams, Turn, TurnParams
from deepeval.tracing import observe, update_current_span, update_current_trace
from openai import OpenAI

VERSION = version("deepeval")
OLD = tuple(map(int, VERSION.split(".")[:2])) < (4, 2)
CASES = json.loads(Path("cases.json").read_text())
SETTINGS = {
    "async_config": AsyncConfig(run_async=False),
    "error_config": ErrorConfig(ignore_errors=True),
    "display_config": DisplayConfig(show_indicator=False, print_results=False),
    "identifier": "library",
}


class Judge(DeepEvalBaseLLM):
    def load_model(self):
        return OpenAI()

    def get_model_name(self):
        return "fake-judge"

    def generate(self, prompt, schema=None):
        reply = self.model.chat.completions.create(
            model="fake", messages=[{"role": "user", "content": prompt}]
        )
        text = reply.choices[0].message.content
        return schema.model_validate_json(text) if schema else text

    async def a_generate(self, prompt, schema=None):
        return self.generate(prompt, schema)


def keep(made, name):
    shutil.copy(made, f"out/deepeval_{VERSION}_{name}")


def geval(name, **settings):
    steps = ["Check the facts.", "Ignore the tone."]
    fields = [LLMTestCaseParams.ACTUAL_OUTPUT]
    return GEval(name=name, evaluation_steps=steps, evaluation_params=fields, model=Judge(), **settings)


def run_cases():
    cases = [
        LLMTestCase(
            name=case["id"],
            input=case["question"],
            actual_output=case["answer"],
            expected_output=case["expected"],
            context=case["context"],
            tags=[case["topic"]],
        )
        for case in CASES
    ]
    rubric = [
        Rubric(score_range=(0, 4), expected_outcome="Wrong"),
        Rubric(score_range=(5, 10), expected_outcome="Right"),
    ]
    metrics = [
        geval("Correctness", threshold=0.7, rubric=rubric),
        BiasMetric(threshold=0.9 if OLD else 0.1, model=Judge()),
    ]
    if not OLD or VERSION.startswith("3"):
        metrics += [geval("Flawless", strict_mode=True)]
    metrics += [ToxicityMetric(strict_mode=True, model=Judge())] if VERSION.startswith("3") else []
    evaluate(cases, metrics, **SETTINGS)


def run_conversation():
    turns = [
        Turn(role="user", content="May I bring a dog?"),
        Turn(role="assistant", content="Guide dogs only. (grade 6)"),
    ]
    metric = ConversationalGEval(
        name="Help", evaluation_steps=["Is it kind?"], evaluation_params=[TurnParams.CONTENT], model=Judge()
    )
    evaluate([ConversationalTestCase(turns=turns, scenario="A visitor has a dog.")], [metric], **SETTINGS)


def run_components():
    @observe(metrics=[geval("Lookup", threshold=0.7)])
    def look_up(case):
        update_current_span(test_case=LLMTestCase(input=case["question"], actual_output=case["answer"]))

    @observe()
    def answer(case):
        look_up(case)
        update_current_trace(input=case["question"], output=case["answer"])

    dataset = EvaluationDataset(goldens=[Golden(input=case["question"]) for case in CASES[:3]])
    for number, _ in enumerate(dataset.evals_iterator(**SETTINGS)):
        answer(CASES[number])


def save_dataset():
    goldens = [
        Golden(
            input=c["question"],
            actual_output=c["answer"],
            expected_output=c["expected"],
            context=c["context"],
        )
        for c in CASES
    ]
    for kind in ("csv", "json", "jsonl"):
        keep(EvaluationDataset(goldens=goldens).save_as(kind, "saved"), f"dataset.{kind}")


Path(".deepeval").mkdir(exist_ok=True)
run_cases()
if os.environ.get("DEEPEVAL_LOCAL_STORE"):
    run_conversation()
    raise SystemExit
keep(".deepeval/.latest_test_run.json", "run.json")
keep(".deepeval/.deepeval-cache.json", "cache.json")
if not OLD:
    run_conversation()
    keep(".deepeval/.latest_run_full.json", "conversation.json")
    run_components()
    keep(".deepeval/.latest_run_full.json", "components.json")
    save_dataset()
    subprocess.run(
        [sys.executable, __file__], env=os.environ | {"DEEPEVAL_LOCAL_STORE": "sqlite"}, check=True
    )
    keep(next(Path().rglob("deepeval.db")), "store.db")
