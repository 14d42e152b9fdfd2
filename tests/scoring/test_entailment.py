"""The judge with no key, on a real small model."""

import json
import sys
from pathlib import Path

import pytest

from evalcore import EvalcoreError, evaluate, load
from evalcore.judge.entailment import sentences
from evalcore.metrics import ContextSupportMetric, ExpectedFactsMetric
from evalcore.test_case import LLMTestCase
from tests.scoring.given import write_inputs
from tests.support.command import evalcore
from tests.support.needs import skip_outside_ci

MODEL = "cross-encoder/nli-deberta-v3-small"
CHARGE = "The earbuds play for 8 hours on a charge."
CASE = "The case adds a further 24 hours."
WARRANTY = "The laptop has a two-year warranty."


@pytest.fixture(scope="module")
def extra():
    try:
        import sentencex  # noqa: F401
        import torch  # noqa: F401
        import transformers  # noqa: F401
    except ImportError as error:
        skip_outside_ci(f"the entailment extra is not installed: {error}")


@pytest.fixture(scope="module")
def model(extra):
    from huggingface_hub import snapshot_download

    try:
        return snapshot_download(MODEL, allow_patterns=["*.json", "*.model", "model.safetensors"])
    except OSError as error:
        return skip_outside_ci(f"{MODEL} cannot be fetched: {error}")


def answer(output, **fields):
    return LLMTestCase(input="How long does the battery last?", actual_output=output, **fields)


def verdicts(metric):
    return [claim.verdict for claim in metric.claims]


def test_the_command_scores_quietly_with_no_key_and_pays_once(model, tmp_path):
    from evalcore.judge.entailment_model import load as load_model

    load_model.cache_clear()
    rows = [
        {"input": "How long does the battery last?", "actual_output": output}
        | {"expected_output": f"{CHARGE} {CASE}"}
        for output in (f"{CHARGE} {CASE}", CHARGE)
    ]
    (tmp_path / "cases.json").write_text(json.dumps(rows))
    suite = tmp_path / "suite.toml"
    results = tmp_path / "results.jsonl"
    suite.write_text(f"[[metric]]\ntype = 'expected_facts'\nentailment_model = '{model}'")
    arguments = ["score", tmp_path / "cases.json", "--suite", suite, "-o", results]
    assert "2 judge calls needed" in evalcore(*arguments, "--dry-run").out
    ran = evalcore(*arguments, "--repeats", 3)
    assert (ran.code, ran.err) == (0, "")
    assert "1 of 2 pass" in ran.out
    assert "Spent 2 judge calls" in ran.out
    assert "Spent 0 judge calls" in evalcore(*arguments).out
    assert load(results).metrics["Expected Facts"].strict_answers.tolist() == [1, 0]
    assert str(Path(model).parent) not in results.read_text()


def test_each_expected_fact_gets_its_verdict(model):
    metric = ExpectedFactsMetric(entailment_model=model)
    expected = f"{CHARGE} {CASE}"
    whole = metric.measure(answer(expected, expected_output=expected))
    assert (verdicts(metric), metric.success) == (["stated", "stated"], True)
    half = metric.measure(answer(CHARGE, expected_output=expected))
    assert ([claim.good for claim in metric.claims], metric.success) == ([True, False], False)
    assert CASE in metric.reason
    wrong = metric.measure(answer("The earbuds play for 2 hours on a charge.", expected_output=CHARGE))
    assert verdicts(metric) == ["contradicted"]
    assert wrong < 0.2 < half < 0.7 < whole


def test_the_nearest_of_several_accepted_answers_counts(model):
    case = LLMTestCase(
        input="Which city hosts the fair?", actual_output="Paris", expected_output="Rome | Paris"
    )
    metric = ExpectedFactsMetric(entailment_model=model, answer_separator=" | ")
    assert metric.measure(case) > 0.9
    assert [claim.text for claim in metric.claims] == ["Paris"]


def test_an_unsupported_sentence_costs_its_share_and_the_strict_answer(model):
    case = answer(f"{CHARGE} They are made of solid gold. Can I help further?", context=[WARRANTY, CHARGE])
    metric = ContextSupportMetric(entailment_model=model)
    assert metric.measure(case) == pytest.approx(0.5, abs=0.1)
    assert verdicts(metric) == ["supported", "unsupported"]
    assert "by passage 2" in metric.claims[0].reason
    metric.strict_mode = True
    assert (metric.measure(case), metric.measure(answer(CHARGE, context=[CHARGE]))) == (0, 1)


def test_a_fact_beyond_the_length_of_the_model_is_found(model):
    filler = " ".join(f"Aisle {number} holds cables and adapters." for number in range(80))
    metric = ContextSupportMetric(entailment_model=model)
    metric.measure(answer(f"{WARRANTY} {CHARGE}", retrieval_context=[f"{filler} {WARRANTY}"]))
    assert verdicts(metric) == ["supported", "unsupported"]


def test_cases_with_nothing_to_check_need_no_model(extra, tmp_path):
    cases = [answer(CHARGE, context=[" "]), answer("Which model is it?", context=[CHARGE]), answer(CHARGE)]
    empty, question, lacking = evaluate(
        cases, [ContextSupportMetric(entailment_model=str(tmp_path))]
    ).test_results
    assert (empty.metrics_data[0].score, question.metrics_data) == (0, [])
    assert "no retrieval_context or context" in lacking.metrics_data[0].error


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({}, "could not be loaded"),
        ({"model_type": "bert", "id2label": {"0": "sad", "1": "glad"}}, "its labels are sad, glad"),
    ],
)
def test_a_folder_without_an_entailment_model_stops_the_run(extra, tmp_path, config, message):
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(EvalcoreError, match=message):
        evaluate([answer(CHARGE, context=[CHARGE])], [ContextSupportMetric(entailment_model=str(tmp_path))])


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_without_the_extra_the_message_says_what_to_install(monkeypatch, tmp_path, options):
    monkeypatch.setitem(sys.modules, "sentencex", None)
    arguments = write_inputs(tmp_path, 1, "[[metric]]\ntype = 'expected_facts'")
    arguments[1].write_text(json.dumps({"input": "q", "actual_output": "a", "expected_output": "e"}))
    ran = evalcore(*arguments, *options)
    assert (ran.code, ran.err.count("\n"), "add evalcore's entailment extra" in ran.err) == (2, 1, True)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("It costs $4.50 today. Dr. Lee agrees.", ["It costs $4.50 today.", "Dr. Lee agrees."]),
        ("No. It is not covered. Sorry!", ["No. It is not covered. Sorry!"]),
        ("Order by 2 p.m. Eastern on Friday.", ["Order by 2 p.m. Eastern on Friday."]),
        ("- Turn it off\n2. Hold the button", ["Turn it off", "Hold the button"]),
        ("Half an emoji \ud83d", ["Half an emoji ?"]),
        (" \n", []),
    ],
)
def test_sentences(extra, text, found):
    assert sentences(text) == found
