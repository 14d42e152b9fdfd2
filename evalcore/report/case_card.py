"""One case in full, as HTML."""

import numpy as np
from markupsafe import Markup

from evalcore.analysis.cases import Case
from evalcore.report.rendering import render
from evalcore.run import OVERALL, Run


def case_card(run: Run, case: Case, *, scores: bool = True, title: str = "") -> Markup:
    """Without `scores`, nothing hints at a verdict: that is how a labeller must see a case."""
    tags = {tag: value for tag in run.tags.columns if isinstance(value := run.tags[tag].iloc[case.row], str)}
    given = {scope: labels.values[case.row] for scope, labels in run.labels.items()}
    labels = [
        f"labelled {'good' if value else 'bad'}" + (f" for {scope}" if scope else "")
        for scope, value in given.items()
        if not np.isnan(value) and (scope == OVERALL or value != given.get(OVERALL))
    ]
    return render("case.html", case=case, tags=tags, labels=labels, scores=scores, title=title)
