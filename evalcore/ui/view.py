"""What a tab is looking at on its screens: views, filters, searches, pages and open folds.

The address holds all of it, so a reload or a link brings it back. An address is the user's to edit, so a
value is checked each time that it is used, and one that does not fit gives way to the default.
"""

from collections.abc import Callable, Collection
from typing import Any, TypeVar, cast

import streamlit as st

Choice = str | bool | int | float | list[str] | None
Value = TypeVar("Value", bound=Choice)


def choices() -> dict[str, Choice]:
    """By key, those that the user has moved from their default."""
    chosen: dict[str, Choice] = st.session_state.setdefault("view", {})
    return chosen


def keep(key: str, chosen: Choice, default: Choice = None) -> None:
    if chosen == default:
        choices().pop(key, None)
    else:
        choices()[key] = chosen


def value(
    key: str,
    default: Value,
    options: Collection[Choice] | None = None,
    between: tuple[float, float] | None = None,
) -> Value:
    """What was kept, if it is among the `options` or else of the default's type, and within `between`."""
    given: dict[str, Any] = choices()
    chosen = given.get(key, default)
    same_type = type(chosen) is type(default)
    if isinstance(default, list) or isinstance(chosen, list):
        fits = same_type and all(options is None or each in options for each in chosen)
    elif options is not None:
        return cast(Value, next((option for option in options if option == chosen), default))
    else:
        fits = same_type and (between is None or between[0] <= chosen <= between[1])
    return cast(Value, chosen) if fits else default


def kept(
    key: str,
    default: Choice,
    options: Collection[Choice] | None = None,
    *,
    between: tuple[float, float] | None = None,
    on_change: Callable[[], None] | None = None,
) -> dict[str, Any]:
    """The arguments that tie a control to the address, as in `st.toggle("Sort", **kept("sort", False))`."""
    shown = value(key, default, options, between)
    # Setting it on every rerun would wipe out what is being typed.
    if key not in st.session_state or st.session_state[key] != shown:
        st.session_state[key] = shown

    def change() -> None:
        keep(key, st.session_state[key], default)
        if on_change:
            on_change()

    return {"key": key, "on_change": change}
