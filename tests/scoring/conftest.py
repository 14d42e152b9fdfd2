import pytest

from tests.support.fake_batches import FakeBatchJudge
from tests.support.fake_judge import FakeJudge


@pytest.fixture
def judge(monkeypatch):
    """A server on loopback, named by the environment. Retries come quickly."""
    monkeypatch.setattr("evalcore.judge.server.FIRST_BACKOFF_SECONDS", 0.005)
    with FakeJudge().named_in_environment(monkeypatch) as served:
        yield served


@pytest.fixture
def service(monkeypatch):
    """The same, with a batch service that is polled often."""
    monkeypatch.setattr("evalcore.judge.batch_api.FIRST_BACKOFF_SECONDS", 0.001)
    monkeypatch.setattr("evalcore.judge.batches.FIRST_POLL_SECONDS", 0.01)
    with FakeBatchJudge().named_in_environment(monkeypatch) as served:
        yield served


@pytest.fixture
def default_server(monkeypatch):
    """No judge is set up, and a server on loopback stands where OpenAI's would."""
    with FakeJudge() as served:
        monkeypatch.setattr("evalcore.judge.endpoint.OPENAI_URL", served.url)
        yield served
