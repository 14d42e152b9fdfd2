"""Forty answers with grades from 0 to 10, and a second judge that adds two points to each."""

import pandas as pd

_BAD = [5, 6, 3, 3, 4, 4, 4, 3, 0, 1, 2, 2]
_GOOD = [2, 3, 3, 4, 4, 4, 4, 3, 4, 5, 6, 6, 7, 7, 7, 8, 8, 8, 8, 7, 6, 8, 9, 9, 10, 8, 7, 9]
GRADES = _BAD + _GOOD
GOOD = [0] * len(_BAD) + [1] * len(_GOOD)
LENIENT = [min(grade + 2, 10) for grade in GRADES]


def write_judged(path, grades, good=None, answer="answer"):
    rows = [
        (f"c{row}", f"question {row}", f"{answer} {row}", grade / 10, f"{path.stem} gave {grade}")
        for row, grade in enumerate(grades)
    ]
    table = pd.DataFrame(
        rows, columns=["id", "input", "actual_output", "score.Correctness", "reason.Correctness"]
    )
    if good:
        table["label"] = ["pass" if value else "fail" for value in good]
    table.to_csv(path, index=False)
    return path
