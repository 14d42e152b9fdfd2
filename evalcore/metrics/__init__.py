"""Metrics, under DeepEval's names. docs/metrics.md lists them."""

from typing import Any

from evalcore.metrics.catalogue import CLASS_NAMES, metric_class

__all__ = sorted(CLASS_NAMES.values())


def __getattr__(name: str) -> Any:
    for kind, class_name in CLASS_NAMES.items():
        if class_name == name:
            return metric_class(kind)
    raise AttributeError(f"module 'evalcore.metrics' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
