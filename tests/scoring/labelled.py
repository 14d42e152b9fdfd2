"""A labelled run whose judge is fooled by "polite" answers until its steps or examples warn it of them."""

import json
import re

from tests.scoring.given import GRADED_ONLY
from tests.support.command import evalcore

CASES = 120
BETTER_STEP = "Do not be fooled by courtesy."


def is_good(number):
    return number % 2 == 0


def answer(number):
    polite = number % 4 == 1 or number % 8 == 0
    return f"answer {number}{', politely' if polite else ''}"


def grade(request):
    if "Revise the steps" in request.prompt:
        return {"steps": ["Check the facts.", BETTER_STEP]}
    number = int(re.findall(r"answer (\d+)", request.prompt)[-1])
    warned = BETTER_STEP in request.prompt or "labelled already" in request.prompt
    if "politely" in answer(number) and not warned:
        return {"score": 10, "reason": "It is polite."}
    return {"score": 6 * is_good(number) + number % 3, "reason": f"About case {number}."}


def score_labelled_cases(judge, folder, suite=GRADED_ONLY, results="results.jsonl", first=0):
    """Two answers to each question. Returns the results file."""
    judge.respond = grade
    rows = [
        {
            "id": f"c{number}",
            "group": f"g{number // 2}",
            "input": f"question {number // 2}",
            "actual_output": answer(number),
            "label": "pass" if is_good(number) else "fail",
        }
        for number in range(first, first + CASES)
    ]
    (folder / "cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (folder / "suite.toml").write_text(suite, encoding="utf-8")
    ran = evalcore("score", folder / "cases.jsonl", "--suite", folder / "suite.toml", "-o", folder / results)
    assert ran.code == 0, ran.err
    return folder / results
