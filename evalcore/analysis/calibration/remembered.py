"""Results that do not depend on the thresholds are worked out once a run, not on every move of a slider."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from evalcore.memo import once_per_object
from evalcore.run import Run

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def per_run(
    compute: Callable[Concatenate[Run, Arguments], Result],
) -> Callable[Concatenate[Run, Arguments], Result]:
    """The other arguments must be hashable, and the result must not refer back to the run."""
    results_of: Callable[[Run], dict[object, Result]] = once_per_object(lambda _: {})

    @wraps(compute)
    def cached(run: Run, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        results, key = results_of(run), (arguments, tuple(named.items()))
        if key not in results:
            results[key] = compute(run, *arguments, **named)
        return results[key]

    return cached
