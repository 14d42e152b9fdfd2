import os

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.browser"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

MOST_WORKERS = 8  # Each can run a server and a browser.
JUDGE_VARIABLES = ("OPENAI_API_KEY", "OPENAI_BASE_URL", "GROQ_API_KEY")
JUDGE_VARIABLES += ("JUDGE_MODEL", "JUDGE_TIMEOUT", "JUDGE_PRICE", "JUDGE_REASONING_EFFORT")


@pytest.fixture(autouse=True)
def own_workspace_and_no_key(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_HOME", str(tmp_path / "home"))
    for name in JUDGE_VARIABLES:
        monkeypatch.delenv(name, raising=False)


def pytest_configure(config):
    # Where Python keeps no bytecode, each new process would spend seconds compiling pandas.
    if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):
        os.environ["PYTHONPYCACHEPREFIX"] = str(config.cache.mkdir("bytecode"))
    # The tests keep every core busy as it is, and NumPy's idle threads spin.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_xdist_auto_num_workers(config):
    """One more than there are cores, since browser tests spend time waiting. One file needs no workers."""
    if len({argument.partition("::")[0] for argument in config.args}) == 1 and ".py" in config.args[0]:
        return 0
    return min((os.cpu_count() or 1) + 1, MOST_WORKERS)
