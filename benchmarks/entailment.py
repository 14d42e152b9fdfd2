"""The entailment judge against people's labels, beside the judges whose scores each file already holds.

    python benchmarks/entailment.py [--answers NQ301.csv] [--faithfulness MTRAG.csv] [--selection]

Both files need `group` and `label`. The first lists accepted answers, separated by " | ". The method was
chosen on every other group of it, in sorted order from the first; the rest is reported, unless --selection
is given. Needs the `entailment` extra; --model names another model. Answers are cached in the workspace.
Prints Markdown, and exits with 1 unless GPT-4 is beaten by more than the noise.
"""

import argparse
import sys
from time import process_time

import numpy as np

import evalcore
from evalcore.judge.entailment import DEFAULT_MODEL
from evalcore.metrics import ContextSupportMetric, ExpectedFactsMetric
from evalcore.run import OVERALL
from evalcore.scoring.runs import cases_of
from evalcore.stats.agreement import auroc

RESAMPLES = 2000


def scored(run, rows, metric):
    cases = list(cases_of(run))
    started = process_time()
    result = evalcore.evaluate([cases[row] for row in rows], [metric], print_results=False)
    print(f"{metric.name}: {process_time() - started:.0f} CPU seconds.", file=sys.stderr)
    if errors := [each.metrics_data[0].error for each in result.test_results if each.metrics_data[0].error]:
        sys.exit(f"{len(errors)} cases have no score. {errors[0]}")
    # An output that states nothing has nothing unsupported in it.
    return np.nan_to_num(result.run.metric(metric.name).scores, nan=1)


def table(title, run, rows, judges):
    """Print how far the first judge is ahead of each other, over resampled groups; return those it beats."""
    good = run.labels[OVERALL].values[rows] == 1
    groups = run.group_codes[rows]
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    picks = np.random.default_rng(0).integers(len(members), size=(RESAMPLES, len(members)))
    draws = [np.concatenate([members[group] for group in pick]) for pick in picks]
    print(f"\n### {title}: {len(rows)} answers in {len(members)} groups, {(~good).sum()} bad\n")
    print("| Judge | AUROC | 95% interval | First row minus this | 95% interval |\n|---|---|---|---|---|")
    beaten = set()
    first = None
    for name, scores in judges.items():
        area = auroc(scores, good).value
        resampled = np.array([auroc(scores[draw], good[draw]).value for draw in draws])
        lead = " | "
        if first is None:
            first = area, resampled
        else:
            leads = first[1] - resampled
            lead = f"{first[0] - area:+.3f} | {interval(leads, '+.3f')}"
            if np.quantile(leads, 0.025) > 0:
                beaten.add(name)
        print(f"| {name} | {area:.3f} | {interval(resampled, '.3f')} | {lead} |")
    return beaten


def interval(values, form):
    return " to ".join(format(end, form) for end in np.quantile(values, [0.025, 0.975]))


def answers(path, model, selection):
    run = evalcore.load(path)
    chosen_on = run.groups.isin(sorted(run.groups.unique())[::2]).to_numpy()
    rows = np.flatnonzero(chosen_on == selection)
    metric = ExpectedFactsMetric(entailment_model=model, answer_separator=" | ")
    judges = {
        f"Expected Facts, {model}": scored(run, rows, metric),
        "GPT-4, yes or no": run.metric("correctness").scores[rows],
        "BEM": run.metric("correctness_bem").scores[rows],
    }
    beaten = table("Answers, selection half" if selection else "Answers, held-out half", run, rows, judges)
    return "GPT-4, yes or no" in beaten


def faithfulness(path, model):
    run = evalcore.load(path)
    rows = np.flatnonzero([bool(case.context) for case in cases_of(run)])
    judges = {
        f"Context Support, {model}": scored(run, rows, ContextSupportMetric(entailment_model=model)),
        "RAGAS faithfulness": run.metric("faithfulness").scores[rows],
    }
    table(f"Faithfulness, without the {len(run) - len(rows)} rows that have no context", run, rows, judges)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--answers")
    parser.add_argument("--faithfulness")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--selection", action="store_true")
    options = parser.parse_args()
    if not (options.answers or options.faithfulness):
        parser.error("give --answers, --faithfulness or both")
    ahead = not options.answers or answers(options.answers, options.model, options.selection)
    if options.faithfulness:
        faithfulness(options.faithfulness, options.model)
    return int(not ahead)


if __name__ == "__main__":
    sys.exit(main())
