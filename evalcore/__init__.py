"""Judge once, then decide for free: pass/fail thresholds for LLM evaluations.

PYTEST_DONT_REWRITE: pytest would warn that it cannot rewrite a plugin's package that is imported already.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from evalcore import deepeval_paths
from evalcore.deepeval_only import refuse

if TYPE_CHECKING:
    from evalcore import dataset as dataset
    from evalcore import metrics as metrics
    from evalcore import models as models
    from evalcore import stats
    from evalcore import test_case as test_case
    from evalcore.api import check, compare, load, open_run, recommend, tuner
    from evalcore.deepeval_hooks import log_hyperparameters as log_hyperparameters
    from evalcore.deepeval_hooks import on_test_run_end as on_test_run_end
    from evalcore.errors import EvalcoreError
    from evalcore.run import Run
    from evalcore.scoring.assertion import assert_test
    from evalcore.scoring.evaluation import evaluate

__all__ = [
    "EvalcoreError",
    "Run",
    "assert_test",
    "check",
    "compare",
    "evaluate",
    "load",
    "open_run",
    "recommend",
    "stats",
    "tuner",
]

# Loaded on first use, so that `evalcore --help` and `evalcore.metrics` do not wait for pandas or openai.
_HOMES = {
    "EvalcoreError": "errors",
    "Run": "run",
    "assert_test": "scoring.assertion",
    "evaluate": "scoring.evaluation",
    **dict.fromkeys(["log_hyperparameters", "on_test_run_end"], "deepeval_hooks"),
    **dict.fromkeys(["check", "compare", "load", "open_run", "recommend", "tuner"], "api"),
}
_PUBLIC_MODULES = ("dataset", "metrics", "models", "stats", "test_case")


def __getattr__(name: str) -> Any:
    if name in _PUBLIC_MODULES:
        return import_module(f"evalcore.{name}")
    if name not in _HOMES:
        refuse(__name__, name)
    return getattr(import_module(f"evalcore.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*__all__, *_PUBLIC_MODULES})


deepeval_paths.install()
if "ipykernel" in sys.modules:
    import_module("evalcore.notebook.results").teach_ipython()
