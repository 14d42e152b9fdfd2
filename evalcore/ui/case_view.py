"""One case in full."""

import numpy as np
import streamlit as st

from evalcore.analysis.cases import describe_cases
from evalcore.report.case_card import case_card
from evalcore.ui import session


def show_case(row: int, *, scores: bool = True) -> None:
    """A case of the open run. Without `scores`, nothing hints at what the judge or a labeller said."""
    run = session.run()
    (case,) = describe_cases(run, session.policy(), session.verdicts(), np.array([row]))
    st.html(str(case_card(run, case, scores=scores)))
