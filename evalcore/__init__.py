"""Judge once, then decide for free: pass/fail thresholds for LLM evaluations."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that `evalcore --help` and `evalcore.metrics` do not wait for pandas or openai.
_HOMES = {
    "EvalcoreError": "evalcore.errors",
    "Run": "evalcore.run",
    "assert_test": "evalcore.scoring.evaluation",
    "evaluate": "evalcore.scoring.evaluation",
    "load": "evalcore.importers",
    "recommend": "evalcore.analysis.calibration",
}


def __getattr__(name: str) -> Any:
    if name == "stats":
        return import_module("evalcore.stats")
    if name not in _HOMES:
        raise AttributeError(f"module 'evalcore' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
