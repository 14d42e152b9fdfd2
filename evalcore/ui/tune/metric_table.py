"""How good each metric is, in one table that sorts by any column."""

import streamlit as st

from evalcore.calibration.judge_quality import AUROC_MEANING, metric_table
from evalcore.charts.names import short_names
from evalcore.run import OVERALL
from evalcore.ui import session

ROW_HEIGHT = 35
MOST_ROWS = 12
NAME_LETTERS = 34


def show_metric_table() -> None:
    table = metric_table(session.run(), session.policy())
    if table.empty:
        st.write("Rating a metric takes both good and bad answers with a label and a score.")
        return
    more = f", and scroll for all {len(table):,}" if len(table) > MOST_ROWS else ""
    labels = session.run().labels
    mixed = (
        " This goes by the overall labels, and the board by a metric's own."
        if OVERALL in labels and len(labels) > 1
        else ""
    )
    st.caption(f"{AUROC_MEANING}{mixed} Click a heading to sort{more}.")
    table["metric"] = table["metric"].map(short_names(table["metric"], NAME_LETTERS))
    table[["false_pass", "false_block"]] *= 100
    table["full_marks"] = 100 * table["bad_with_full_marks"] / table["bad"]
    table["labels"] = table["good"] + table["bad"]
    column = st.column_config
    alone = "answers that this metric blocks and no other does."
    columns = {
        "metric": column.TextColumn("Metric", pinned=True),
        "auroc": column.ProgressColumn("AUROC", format="%.2f", min_value=0, max_value=1, width=130),
        "low": column.NumberColumn("Likely from", format="%.2f", help="The 95% interval of the AUROC."),
        "high": column.NumberColumn("To", format="%.2f"),
        "rating": column.TextColumn("Tells good from bad"),
        "rule": column.TextColumn("Threshold"),
        "false_pass": column.NumberColumn(
            "Bad passed", format="%.0f%%", help="By this metric alone, at its threshold."
        ),
        "false_block": column.NumberColumn(
            "Good blocked", format="%.0f%%", help="By this metric alone, at its threshold."
        ),
        "full_marks": column.NumberColumn(
            "Bad at full marks", format="%.0f%%", help="No threshold can block these bad answers."
        ),
        "alone_bad": column.NumberColumn(
            "Alone blocks: bad", format="%d", help=f"Bad {alone} At 0 it adds nothing to the gate."
        ),
        "alone_good": column.NumberColumn("Alone blocks: good", format="%d", help=f"Good {alone}"),
        "labels": column.NumberColumn("Labels", format="%d", help="The labelled answers that it scored."),
        "judge": column.TextColumn("Judge"),
    }
    shown = [name for name in columns if (table[name].notna() & (table[name] != "")).any()]
    if table["labels"].nunique() == 1:
        shown.remove("labels")
    st.dataframe(
        table[shown],
        column_config=columns,
        hide_index=True,
        placeholder="–",
        height=ROW_HEIGHT * (min(len(table), MOST_ROWS) + 1) + 3,
        key="metric table",
    )
