"""How good each metric is, as `evalcore tune` prints it."""

from math import isnan

from evalcore.calibration.judge_quality import AUROC_MEANING, metric_table
from evalcore.cli.terminal import print_table, say
from evalcore.policy.rules import Policy
from evalcore.run import OVERALL, Run
from evalcore.wording import percent

# In two lines, which leaves the width to the metrics' names.
HEADINGS = ["Metric", "Tells them\napart", "AUROC", "Likely", "Bad at\nfull marks"]
AT_THE_RULE = ["Threshold", "Bad\npassed", "Good\nblocked"]


def print_metric_table(run: Run, policy: Policy, scope: str = OVERALL) -> None:
    """The errors are each metric's alone, at its rule in `policy`. Nothing is printed without labels."""
    table = metric_table(run, policy, scope)
    if table.empty:
        return
    headings = HEADINGS + AT_THE_RULE if table["false_pass"].notna().any() else HEADINGS
    rows = [
        [
            row["metric"],
            row["rating"],
            f"{row['auroc']:.2f}",
            f"{row['low']:.2f}–{row['high']:.2f}",
            f"{row['bad_with_full_marks']:,} of {row['bad']:,}",
            row["rule"],
            *("–" if isnan(row[error]) else percent(row[error]) for error in ("false_pass", "false_block")),
        ][: len(headings)]
        for row in table.to_dict("records")
    ]
    say(f"{AUROC_MEANING} No threshold can block a bad answer at full marks.")
    print_table(headings, rows, 2)
