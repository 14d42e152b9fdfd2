"""The model classes, on servers on loopback."""

import asyncio
import json

import pytest
from pydantic import BaseModel

from evalcore import EvalcoreError, evaluate
from evalcore.metrics import GEval
from evalcore.models import AzureOpenAIModel, GPTModel, LocalModel, OllamaModel, OpenAIModel
from evalcore.store.workspace import Workspace
from evalcore.test_case import LLMTestCase
from tests.support.fake_judge import MODEL, FakeJudge, error

KEY = "my-own-key-4711"


@pytest.fixture
def judge(monkeypatch):
    monkeypatch.setattr("evalcore.judge.server.FIRST_BACKOFF_SECONDS", 0.005)
    with FakeJudge(lambda request: {"score": 7, "reason": "Fine."}).named_in_environment(
        monkeypatch
    ) as served:
        yield served


def graded(model):
    metric = GEval("G", evaluation_steps=["Read."], model=model)
    (result,) = evaluate([LLMTestCase(input="q", actual_output="a")], [metric]).test_results
    return result.metrics_data[0]


def test_generate_returns_text_or_the_schema_with_the_cost(judge):
    class Grade(BaseModel):
        score: int
        note: str | None = None

    model = GPTModel(cost_per_input_token=0.001, cost_per_output_token=0.01)
    assert model.get_model_name() == MODEL
    assert model.generate("Hello.") == ('{"score": 7, "reason": "Fine."}', pytest.approx(0.3))
    assert asyncio.run(model.a_generate("Grade.", schema=Grade))[0] == Grade(score=7)
    plain, shaped = (request.body for request in judge.requests)
    assert plain == {"model": MODEL, "messages": [{"role": "user", "content": "Hello."}], "temperature": 0}
    assert shaped["response_format"]["json_schema"]["strict"] is False


def test_generate_is_retried_and_its_errors_are_raised(judge):
    judge.respond = lambda request: error(503, "Busy.") if request.number < 3 else "Here."
    assert OpenAIModel().generate("Hello.") == ("Here.", 0)
    judge.respond = lambda request: error(401, "No.")
    with pytest.raises(EvalcoreError, match="refused the key"):
        OpenAIModel().generate("Hello.")


def test_a_model_is_asked_once_and_other_settings_make_another_judge(judge):
    settings = [{}, {}, {"temperature": 0.7}, *({"generation_kwargs": {"seed": seed}} for seed in (1, 2, 2))]
    results = [graded(OpenAIModel(MODEL, **each)) for each in settings]
    assert {result.score for result in results} == {0.7}
    sent = [(request.body["temperature"], request.body.get("seed")) for request in judge.requests]
    assert sent == [(0, None), (0.7, None), (0, 1), (0, 2)]
    assert len({result.evaluation_model for result in results}) == 4


def test_a_model_shares_answers_with_its_name_and_is_weighted(judge):
    models = [OpenAIModel(), MODEL, None, LocalModel(MODEL), OllamaModel(MODEL, judge.url)]
    assert [graded(model).score for model in models] == [0.7] * 5
    assert [request.body["logprobs"] for request in judge.requests] == [True]


def test_a_subclass_with_its_own_generate_is_not_bypassed(judge):
    class Harsh(OpenAIModel):
        async def a_generate(self, prompt, schema=None):
            reply, cost = await super().a_generate(prompt, schema)
            return {"score": reply.score - 5}, cost

    assert graded(Harsh()).score == 0.2


def test_each_class_reaches_its_own_server_with_its_own_key_only(judge):
    with FakeJudge() as other:
        root = other.url.removesuffix("/v1")
        LocalModel("m", base_url=other.url).generate("Hello.")
        with pytest.warns(UserWarning, match="not sent num_ctx"):
            OllamaModel("m", root, generation_kwargs={"num_ctx": 9, "num_predict": 5}).generate("Hello.")
        AzureOpenAIModel("m", KEY, root, deployment_name="d", api_version="2024-10-21").generate("Hello.")
    local, ollama, azure = other.requests
    assert judge.calls == 0
    assert "fake-key" not in json.dumps([request.headers for request in other.requests])
    assert (local.path, ollama.path, ollama.body["max_tokens"]) == (*["/v1/chat/completions"] * 2, 5)
    assert azure.path == "/openai/deployments/d/chat/completions?api-version=2024-10-21"
    assert azure.headers["api-key"] == KEY


def test_with_only_groqs_key_an_openai_model_has_none(monkeypatch):
    with FakeJudge() as openai, FakeJudge() as groq:
        monkeypatch.setattr("evalcore.judge.endpoint.OPENAI_URL", openai.url)
        monkeypatch.setattr("evalcore.judge.endpoint.GROQ_URL", groq.url)
        monkeypatch.setenv("GROQ_API_KEY", "groqs-key")
        with pytest.raises(EvalcoreError, match="OPENAI_API_KEY"):
            OpenAIModel("m").generate("Hello.")
        OpenAIModel("m", KEY).generate("Hello.")
    assert ([each.headers["authorization"] for each in openai.requests], groq.calls) == ([f"Bearer {KEY}"], 0)


def test_a_key_is_never_shown_or_stored(judge, capsys):
    judge.respond = lambda request: {"score": 7, "reason": f"Your key is {KEY}."}
    model = OpenAIModel(api_key=KEY, generation_kwargs={"extra_body": {"gateway_key": KEY}})
    shown = repr([model, vars(model), model.get_model_name(), model.generate("Hello."), graded(model)])
    stored = b"".join(file.read_bytes() for file in Workspace().path.parent.iterdir())
    assert "[secret]" in shown
    assert KEY not in f"{shown} {capsys.readouterr()} {stored}"


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: LocalModel(base_url="http://127.0.0.1:9/v1"), "Pass `model` .* LOCAL_MODEL_NAME"),
        (lambda: LocalModel("m"), "Pass `base_url`"),
        (lambda: OpenAIModel(base_url="localhost"), "base URL must look like"),
        (lambda: OpenAIModel(temperature=-1), "temperature must be"),
        (lambda: OpenAIModel(timeout=0), "timeout must be"),
        (lambda: OpenAIModel(cost_per_input_token=1), "Give both"),
        (lambda: OpenAIModel(default_headers={}), "takes no 'default_headers'"),
        (lambda: OpenAIModel(generation_kwargs={"stream": True}), "cannot send 'stream'"),
        (lambda: OpenAIModel(generation_kwargs={"seed": object()}), "only what JSON can"),
        (lambda: AzureOpenAIModel(azure_ad_token="t"), "only with `api_key`"),
    ],
)
def test_an_argument_that_cannot_be_used_is_named(build, message):
    with pytest.raises(EvalcoreError, match=message):
        build()
