"""The rubric loop, once, with the environment's judge: `python benchmarks/rubric.py CASES.csv`.

The file has the columns id, group, input, actual_output, expected_output and label. Answers are cached in the
workspace, so a second run costs nothing and counts no new try.
"""

import argparse
from dataclasses import replace

import pandas as pd

from evalcore import load
from evalcore.judge.budget import judge_calls_made
from evalcore.judge.threads import run_sync
from evalcore.metrics.g_eval import GradedEval
from evalcore.scoring.estimates import estimate
from evalcore.scoring.job import Job
from evalcore.scoring.rubrics import RubricEditor, draft_question, draft_steps, result_of
from evalcore.scoring.suite import metric_from
from evalcore.store.workspace import Workspace

COLUMNS = ["id", "group", "input", "actual_output", "expected_output", "label"]
METRIC = {  # The sample's.
    "type": "geval",
    "name": "Correctness",
    "ask_strict": False,
    "evaluation_params": ["input", "actual_output", "expected_output"],
    "evaluation_steps": [
        "Check that the actual output states the same facts as the expected output.",
        "Wrong or missing facts lower the score; different wording does not.",
    ],
}
GROUPS = 45
ANSWERS_PER_GROUP = 2
EXAMPLES_OF_A_KIND = 2


def drawn_cases(path, count):
    table = pd.read_csv(path).sample(frac=1, random_state=0).groupby("group").head(ANSWERS_PER_GROUP)
    table = table[table["group"].isin(table["group"].drop_duplicates().head(GROUPS))].sort_index().head(count)
    return load(table[COLUMNS].assign(**{"score.none": 0.0}))  # `load` wants a score, which scoring drops.


def try_version(editor, title, settings):
    scorer = GradedEval(**settings)
    job = editor.job(scorer, concurrency=1)
    print(f"\n{title}: {run_sync(estimate(job)).needed} calls needed", flush=True)
    for step in settings["evaluation_steps"]:
        print(f"- {step}")
    scored = run_sync(job.run())
    job.budget.check()
    version = editor.keep(scorer, scored)
    print(f"Try {version.number}.", *result_of(version).sentences, version.result, sep="\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases")
    parser.add_argument("--count", type=int, default=80, help="of the drawn cases, the first so many")
    parser.add_argument("--draft-model", help="for the draft, if the judge's replies are cut short")
    given = parser.parse_args()

    run = run_sync(Job(drawn_cases(given.cases, given.count), [metric_from(METRIC)], concurrency=1).run())
    editor = RubricEditor.open(Workspace(), run, METRIC["name"])
    rule, cases = editor.visible()
    wrong = [[case for case in cases if case.good == good != case.passed] for good in (False, True)]
    print(
        f"{len(cases)} of {len(editor.halves.rows)} labels are in sight. At {rule}, the judge passes "
        f"{len(wrong[0])} bad answers among them and blocks {len(wrong[1])} good ones."
    )

    job = editor.job(editor.scorer)
    drafting = replace(job, metrics=[replace(editor.metric, model=given.draft_model)])
    steps = run_sync(draft_steps(drafting, draft_question(editor.scorer, cases)))
    try_version(editor, "The judge's draft", editor.base | {"evaluation_steps": steps})

    worst = [case for kind in wrong for case in kind[:EXAMPLES_OF_A_KIND]]
    examples = [case.as_example(editor.scorer.reads) for case in worst]
    try_version(editor, f"{len(examples)} examples", editor.base | {"examples": examples})
    print(f"\n{judge_calls_made()} judge calls")


if __name__ == "__main__":
    main()
