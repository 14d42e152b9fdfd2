"""How far labellers agree, and where they do not."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from evalcore.analysis.calibration.mistakes import FEWEST_LABELS, agreement_words
from evalcore.run import Rows, Run
from evalcore.stats.separation import kappa
from evalcore.store.keys import content_keys
from evalcore.store.labels import THE_FILE
from evalcore.wording import counted


@dataclass(frozen=True, eq=False)
class Agreement:
    sentences: tuple[str, ...]  # One for each pair with cases in common.
    conflicts: pd.DataFrame  # Indexed by the run's row; a column a labeller, holding pass, fail or nothing.


def first_rows(run: Run, keys: "pd.Series[int] | pd.Index[int]") -> Rows:
    """For each content key, the first row of the run that has it."""
    rows = np.flatnonzero(pd.Index(content_keys(run)).isin(keys))
    found, first = np.unique(content_keys(run)[rows], return_index=True)
    return rows[first][np.searchsorted(found, keys)]


def agreement(from_file: Run, given: pd.DataFrame, scope: str) -> Agreement:
    """`from_file` is the run without the workspace's labels: its own count as one more labeller's."""
    given = given[given["verdict"] != "skip"]
    votes = given.assign(row=first_rows(from_file, given["case_key"]))
    table = votes.pivot(index="row", columns="labeller", values="verdict").rename_axis(columns=None)
    if scope in from_file.labels and THE_FILE not in table:
        table[THE_FILE] = pd.Series(from_file.labels[scope].values[table.index], table.index).map(
            {1.0: "pass", 0.0: "fail"}
        )
    passes, fails = table == "pass", table == "fail"
    sentences = []
    for first, second in combinations(table.columns, 2):
        cells = [int((a[first] & b[second]).sum()) for a in (passes, fails) for b in (passes, fails)]
        if shared := sum(cells):
            same, beyond_chance = cells[0] + cells[3], kappa(*cells) if shared >= FEWEST_LABELS else None
            text = f"{first} and {second} agree on {same:,} of {counted(shared, 'case')}"
            if beyond_chance is not None:
                text += f". They agree {agreement_words(beyond_chance)}"
            sentences.append(f"{text}.")
    return Agreement(tuple(sentences), table[passes.any(axis=1) & fails.any(axis=1)])
