"""Scoring against a bare `openai` client and DeepEval, with one judge on loopback that takes 50 ms a call.

    python -m benchmarks.scoring [--deepeval PYTHON] [--rounds 3] [--only speed|calls]...

Run it from a checkout. PYTHON is the interpreter of an environment that has DeepEval; without it, DeepEval's
figures are left out. Prints Markdown, and exits with 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.scoring_contenders import AT_A_TIME
from tests.support.fake_judge import FakeJudge

CONTENDERS = Path(__file__).absolute().with_name("scoring_contenders.py")
LATENCY = 0.05
SMALL, LARGE = 500, 5000
MOST_OVER_BARE = 1.25
MOST_GROWTH = 1.1  # Of the time per case, from the small run to the large.
CLAIM_METRICS = (
    "AnswerRelevancyMetric",
    "FaithfulnessMetric",
    "HallucinationMetric",
    "ContextualPrecisionMetric",
    "ContextualRecallMetric",
    "ContextualRelevancyMetric",
    "BiasMetric",
    "ToxicityMetric",
)
TITLES = {
    "evalcore": "evalcore, cache writes included",
    "bare": "Bare `openai` client",
    "deepeval": "DeepEval, cache on",
    "deepeval-uncached": "DeepEval, cache off",
}


def run_python(python, *arguments, **variables):
    """In an empty folder, so that no cache is warm, and with no key or telemetry."""
    kept = {
        name: os.environ[name] for name in ("PATH", "PYTHONPATH", "HOME", "SYSTEMROOT") if name in os.environ
    }
    with TemporaryDirectory() as folder:
        return subprocess.check_output(
            [python, *map(str, arguments)],
            cwd=folder,
            env=kept | {"DEEPEVAL_TELEMETRY_OPT_OUT": "1"} | variables,
            text=True,
        )


def contend(python, *arguments):
    """Wall seconds, CPU seconds, and the requests that the judge received."""
    with FakeJudge(latency=LATENCY) as judge:
        printed = run_python(python, CONTENDERS, *arguments, **judge.environment)
    if judge.most_at_once > AT_A_TIME:
        sys.exit(f"{arguments[0]} made {judge.most_at_once} calls at a time.")
    wall, cpu = map(float, printed.split()[-2:])
    return wall, cpu, [request.body for request in judge.requests]


def one_round(cases, deepeval):
    ours = contend(sys.executable, "evalcore", cases)
    yield "evalcore", ours
    with TemporaryDirectory() as folder:
        bodies = Path(folder, "bodies.json")
        bodies.write_text(json.dumps(ours[2]))
        yield "bare", contend(sys.executable, "bare", bodies)
    if deepeval:
        yield "deepeval-uncached", contend(deepeval, "deepeval-uncached", cases)
    if deepeval and cases == SMALL:  # With its cache on, the large run would take most of an hour.
        yield "deepeval", contend(deepeval, "deepeval", cases)


def speed(deepeval, rounds):
    walls, cpus = defaultdict(list), defaultdict(list)
    for cases in [SMALL, LARGE] * rounds:
        for name, (wall, cpu, requests) in one_round(cases, deepeval):
            if len(requests) != cases:
                sys.exit(f"{name} made {len(requests)} calls for {cases} cases.")
            walls[name, cases].append(wall)
            cpus[name, cases].append(cpu)
    wall = {key: median(times) for key, times in walls.items()}
    print(f"\n### G-Eval, one call per case, {AT_A_TIME} at a time; medians of {rounds}\n")
    print("| Contender | Cases | Wall s | Range | CPU s | Wall over bare |\n|---|---|---|---|---|---|")
    for (name, cases), times in walls.items():
        print(
            f"| {TITLES[name]} | {cases:,} | {wall[name, cases]:.2f} | {min(times):.2f} to {max(times):.2f} "
            f"| {median(cpus[name, cases]):.2f} | {wall[name, cases] / wall['bare', cases]:.2f} |"
        )
    for cases in (SMALL, LARGE):
        over_bare = wall["evalcore", cases] / wall["bare", cases]
        yield f"Wall time over the bare client's, {cases:,} cases", over_bare, MOST_OVER_BARE
    growth = wall["evalcore", LARGE] / LARGE / (wall["evalcore", SMALL] / SMALL)
    yield f"Time per case at {LARGE:,} over that at {SMALL}", growth, MOST_GROWTH


def calls(deepeval, _rounds):
    def count(python, contender, metric):
        return len(contend(python, contender, 1, metric)[2]) if python else ""

    print("\n### Calls for one case with three passages\n")
    print("| Metric | evalcore | DeepEval | DeepEval, `include_reason=False` |\n|---|---|---|---|")
    for metric in ("GEval", *CLAIM_METRICS):
        ours, theirs = count(sys.executable, "evalcore", metric), count(deepeval, "deepeval", metric)
        fewest = count(deepeval, "deepeval-no-reason", metric) if metric in CLAIM_METRICS else theirs
        print(f"| {metric} | {ours} | {theirs} | {fewest} |", flush=True)
    return []


def main():
    parts = {part.__name__: part for part in (speed, calls)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--deepeval", metavar="PYTHON", type=os.path.abspath)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", action="append", choices=parts)
    options = parser.parse_args()
    targets = [
        target for name in options.only or parts for target in parts[name](options.deepeval, options.rounds)
    ]
    if targets:
        print("\n### Targets\n\n| Ratio | Measured | At most | |\n|---|---|---|---|")
    for name, measured, most in targets:
        print(f"| {name} | {measured:.2f} | {most} | {'met' if measured <= most else 'missed'} |")
    return int(any(measured > most for _, measured, most in targets))


if __name__ == "__main__":
    sys.exit(main())
