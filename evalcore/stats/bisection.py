"""Root finding by halving. scipy.optimize is slow to import, and every command would wait for it."""

from collections.abc import Callable


def boundary(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """The furthest point from `inside` towards `outside` at which a condition still holds."""
    for _ in range(40):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside
