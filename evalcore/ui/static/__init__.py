"""The app's own styles, scripts and images."""

from pathlib import Path

STATIC = Path(__file__).parent


def static_text(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")
