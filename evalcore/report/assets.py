"""The scripts and styles that the app and the report share."""

from importlib.resources import files

from evalcore.charts.theme import VERDICT_COLORS

BOARD_SCRIPTS = ("tally.js", "words.js", "histogram.js", "row.js", "board.js")
VERDICT_VARIABLES = "".join(f"--{word}: {color};" for word, color in VERDICT_COLORS.items())


def asset(path: str) -> str:
    return files("evalcore.report").joinpath(path).read_text(encoding="utf-8")


def board_script() -> str:
    """Plain files in one scope: nothing to build, and nothing to fetch."""
    return "\n".join(asset(f"board/{name}") for name in BOARD_SCRIPTS)
