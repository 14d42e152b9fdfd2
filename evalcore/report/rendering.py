"""The templates and styles that the app and the report share, and the card that shows one case."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from evalcore.analysis.cases import CaseResult
from evalcore.charts.theme import VERDICT_COLORS
from evalcore.run import OVERALL, Run

VERDICT_VARIABLES = "".join(f"--{word}: {color};" for word, color in VERDICT_COLORS.items())


def asset(path: str) -> str:
    return files("evalcore.report").joinpath(path).read_text(encoding="utf-8")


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


def case_card(
    run: Run, case: CaseResult, *, scores: bool = True, opinions: bool = True, title: str = ""
) -> Markup:
    """Without `scores` and `opinions`, nothing hints at a verdict: that is how a labeller must see a case."""
    tags = {tag: value for tag in run.tags.columns if isinstance(value := run.tags[tag].iloc[case.row], str)}
    given = {scope: labels.values[case.row] for scope, labels in run.labels.items()}
    labels = [
        f"labelled {'good' if value else 'bad'}" + (f" for {scope}" if scope else "")
        for scope, value in given.items()
        if not np.isnan(value) and (scope == OVERALL or value != given.get(OVERALL))
    ]
    said = run.opinions.at(case.row) if opinions and run.opinions else []
    return render("case.html", case=case, tags=tags, labels=labels, said=said, scores=scores, title=title)
