"""Caching that lasts as long as the thing it describes."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

Subject = TypeVar("Subject")
Result = TypeVar("Result")


def once_per_object(compute: Callable[[Subject], Result]) -> Callable[[Subject], Result]:
    """For immutable subjects, such as a run. The result must not refer back to its subject."""
    results: WeakKeyDictionary[Subject, Result] = WeakKeyDictionary()

    @wraps(compute)
    def cached(subject: Subject) -> Result:
        if subject not in results:
            results[subject] = compute(subject)
        return results[subject]

    return cached
