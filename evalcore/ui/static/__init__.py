"""The app's own styles, scripts and images."""

from functools import cache
from pathlib import Path

STATIC = Path(__file__).parent


@cache
def static_text(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")
