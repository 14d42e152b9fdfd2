"""One case in full, as HTML."""

import numpy as np
from markupsafe import Markup

from evalcore.analysis.cases import Case
from evalcore.report.assets import render
from evalcore.run import Run


def case_card(run: Run, case: Case, *, scores: bool = True, texts: bool = True, title: str = "") -> Markup:
    """Without `scores`, nothing hints at a verdict: that is how a labeller must see a case."""
    tags = {tag: value for tag in run.tags.columns if isinstance(value := run.tags[tag].iloc[case.row], str)}
    labels = [
        f"labelled {'good' if value else 'bad'}" + (f" for {scope}" if scope else "")
        for scope, given in run.labels.items()
        if not np.isnan(value := given.values[case.row])
    ]
    return render("case.html", case=case, tags=tags, labels=labels, scores=scores, texts=texts, title=title)
