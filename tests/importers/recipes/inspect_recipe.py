"""Two epochs, with letter grades, a map of numbers and category words."""

import json
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import Score, mean, model_graded_qa, scorer
from inspect_ai.solver import solver

CASES = {case["id"]: case for case in json.loads(Path("cases.json").read_text())}


@solver
def recite():
    async def solve(state, generate):
        if state.sample_id == "room":
            raise ValueError("The catalogue is offline.")
        changes_its_mind = state.sample_id == "fine" and state.epoch == 2
        answer = "20 cents a day. (grade 9)" if changes_its_mind else CASES[state.sample_id]["answer"]
        state.output = ModelOutput.from_content("fake-bot", answer)
        return state

    return solve


@scorer(metrics={"*": [mean()]})
def form():
    async def score(state, target):
        return Score(value={"short": len(state.output.completion) < 30, "stars": len(state.sample_id)})

    return score


@scorer(metrics=[])
def tone():
    async def score(state, target):
        return Score(value="curt" if "Never" in state.output.completion else "polite")

    return score


samples = [
    Sample(id=c["id"], input=c["question"], target=c["expected"], metadata={"topic": c["topic"]})
    for c in CASES.values()
]
judge = "openai-api/openai/fake-judge"
for name, scorers in {
    "graded": [model_graded_qa(partial_credit=True, model=judge)],
    "mixed": [form(), tone()],
}.items():
    task = Task(
        samples,
        solver=recite(),
        scorer=scorers,
        epochs=2 if name == "graded" else 1,
        name="library",
        fail_on_error=False,
    )
    (log,) = eval(task, model="mockllm/model", display="none")
    log = read_eval_log(log.location)
    # Transcripts are most of a log's size, and tracebacks name this machine's folders.
    for sample in log.samples:
        sample.events = []
        if sample.error:
            sample.error = sample.error.model_copy(update={"traceback": "", "traceback_ansi": ""})
    for suffix in ("eval", "json") if name == "graded" else ("eval",):
        write_eval_log(log, f"out/inspect_{name}.{suffix}")
