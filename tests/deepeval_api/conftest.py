import pytest

from tests.scoring.given import grade_by_number
from tests.support.fake_judge import FakeJudge


@pytest.fixture
def judge(monkeypatch):
    """A server on loopback, named by the environment, that grades case n with n."""
    with FakeJudge(grade_by_number).named_in_environment(monkeypatch) as served:
        yield served
