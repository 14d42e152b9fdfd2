"""A real server. The model is tiny, so this checks the protocol and never a verdict."""

import os

import numpy as np

from evalcore import load
from tests.scoring.given import SUITE, write_inputs
from tests.support.command import evalcore
from tests.support.needs import skip_outside_ci

MODEL = "smollm2-135m-instruct"


def test_graded_strict_and_weighted_through_ollama(tmp_path, monkeypatch):
    if not (url := os.environ.get("EVALCORE_TEST_OLLAMA")):
        skip_outside_ci(f"EVALCORE_TEST_OLLAMA does not name an Ollama that serves {MODEL}")
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    monkeypatch.setenv("JUDGE_MODEL", MODEL)
    arguments = [*write_inputs(tmp_path, 2, SUITE), "--concurrency=1"]
    ran = evalcore(*arguments)
    assert ran.code == 0, ran.err
    metric = load(tmp_path / "results.jsonl").metrics["Correctness"]
    assert (metric.info.judge, metric.info.method) == (MODEL, "weighted")
    assert ((metric.scores > 0) & (metric.scores < 1)).all()
    assert (metric.scores != np.round(metric.scores, 1)).all()
    assert set(metric.strict_answers) <= {0, 1}
    assert "Spent 0 judge calls" in evalcore(*arguments).out

    monkeypatch.setenv("JUDGE_MODEL", "not-installed")
    assert "does not serve the model 'not-installed'" in evalcore(*arguments).err
