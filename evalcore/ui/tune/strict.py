"""What strict mode would cost each metric. It is folded away until someone asks."""

import pandas as pd
import streamlit as st

from evalcore.analysis import rates
from evalcore.ui import session
from evalcore.ui.elements import plain, show_chart
from evalcore.ui.view import kept


def show_graded_against_strict() -> None:
    title = "What would strict mode cost?" if session.presenting() else "Graded against strict"
    with st.expander(title, **kept("graded against strict", False)) as fold:
        if not fold.open:
            return
        from evalcore.charts.rates import strict_chart

        run = session.run()
        policy = session.policy()
        names = rates.charted_metrics(run, policy) if session.presenting() else list(run.metrics)
        modes = rates.graded_against_strict(run, policy, names)
        st.markdown(plain(_finding(modes)))
        show_chart(strict_chart(modes), "Each metric's pass rate at its threshold and in strict mode")


def _finding(modes: pd.DataFrame) -> str:
    passes = {(row.metric, row.mode): row.passed for row in modes.itertuples()}
    policy = session.policy()
    costs = {
        str(name): int(passed) - int(passes[name, "strict"])  # type: ignore[arg-type]
        for (name, mode), passed in passes.items()
        if mode == "graded" and policy.rule(str(name)).threshold is not None
    }
    if not costs or max(costs.values()) <= 0:
        return "Strict mode would cost no metric any passes."
    name = max(costs, key=costs.__getitem__)
    return f"Strict costs {name} the most: {costs[name]:,} fewer pass."
