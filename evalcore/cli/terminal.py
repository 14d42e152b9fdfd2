"""Printing to a terminal, where a case's text must not act as markup or as a control code."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from evalcore.wording import printable, shortened

if TYPE_CHECKING:
    import pandas as pd

PIPE_WIDTH = 120


def _console(stderr: bool) -> Console:
    console = Console(highlight=False, stderr=stderr)
    return console if console.is_terminal else Console(highlight=False, stderr=stderr, width=PIPE_WIDTH)


def say(line: str = "", style: str = "", *, stderr: bool = False) -> None:
    _console(stderr).print(Text(printable(line), style), soft_wrap=True)


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1, *, stderr: bool = False
) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(Text(heading), justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    _console(stderr).print(table)


def print_frame(table: "pd.DataFrame", text_columns: int = 1) -> None:
    print_table(list(table.columns), table.to_numpy().tolist(), text_columns)


def print_texts(captioned: Iterable[tuple[str, str | None]]) -> None:
    """Under a case's line: the start of each text that it has."""
    for caption, text in captioned:
        if text:
            say(f"      {caption}: {shortened(text, 200)}", "dim")


def print_warnings(warnings: Iterable[str], *, stderr: bool = False) -> None:
    for warning in warnings:
        say(f"Warning: {warning}", "yellow", stderr=stderr)
