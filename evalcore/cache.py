"""Caching that lasts as long as the thing it describes."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

Subject = TypeVar("Subject")
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def cache_per_object(
    compute: Callable[Concatenate[Subject, Arguments], Result],
) -> Callable[Concatenate[Subject, Arguments], Result]:
    """Cache a function's results for as long as its first argument, such as a run, is alive.

    That argument must be immutable, the others hashable, and the result must not refer back to it.
    """
    results_of: WeakKeyDictionary[Subject, dict[object, Result]] = WeakKeyDictionary()

    @wraps(compute)
    def cached(subject: Subject, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        results = results_of.setdefault(subject, {})
        key = (arguments, tuple(named.items()))
        if key not in results:
            results[key] = compute(subject, *arguments, **named)
        return results[key]

    return cached
