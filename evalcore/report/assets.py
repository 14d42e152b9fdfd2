"""The templates, scripts and styles that the app and the report share."""

from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from evalcore.charts.theme import VERDICT_COLORS

BOARD_SCRIPTS = ("tally.js", "words.js", "histogram.js", "row.js", "board.js")
VERDICT_VARIABLES = "".join(f"--{word}: {color};" for word, color in VERDICT_COLORS.items())


def asset(path: str) -> str:
    return files("evalcore.report").joinpath(path).read_text(encoding="utf-8")


def board_script() -> str:
    """Plain files in one scope: nothing to build, and nothing to fetch."""
    return "\n".join(asset(f"board/{name}") for name in BOARD_SCRIPTS)


@cache
def _templates() -> Environment:
    return Environment(
        loader=PackageLoader("evalcore.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(template: str, **values: Any) -> Markup:
    """Every value is escaped, unless it is Markup."""
    return Markup(_templates().get_template(template).render(values))
