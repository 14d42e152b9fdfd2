"""Scoring against a bare `openai` client and DeepEval, with one judge on loopback that takes 50 ms a call.

    python -m benchmarks.scoring [--deepeval PYTHON] [--rounds 3] [--only speed|calls|imports]...

Run it from a checkout. PYTHON is the interpreter of an environment that has DeepEval; without it, DeepEval's
rows and the import target are left out. Prints Markdown, and exits with 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from evalcore.metrics.catalogue import CLASS_NAMES, metric_class
from tests.support.fake_judge import FakeJudge

CONTENDERS = Path(__file__).absolute().with_name("scoring_contenders.py")
LATENCY = 0.05
SMALL, LARGE = 500, 5000
MOST_OVER_BARE = 1.25
MOST_GROWTH = 1.1  # Of the time a case, from the small run to the large.
MOST_OF_IMPORT = 0.25
TITLES = {
    "evalcore": "evalcore, cache writes included",
    "bare": "Bare `openai` client",
    "deepeval": "DeepEval, cache on",
    "deepeval-uncached": "DeepEval, cache off",
}


def run_python(python, *arguments, **variables):
    """In an empty folder, so that no cache is warm, and with no key or telemetry."""
    kept = {name: value for name, value in os.environ.items() if name in ("PATH", "HOME", "SYSTEMROOT")}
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
    wall, cpu = map(float, printed.split()[-2:])
    return wall, cpu, [request.body for request in judge.requests]


def one_round(cases, deepeval):
    ours = contend(sys.executable, "evalcore", cases)
    yield "evalcore", ours
    with TemporaryDirectory() as folder:
        bodies = Path(folder, "bodies.json")
        bodies.write_text(json.dumps(ours[2]))
        yield "bare", contend(sys.executable, "bare", bodies)
    if deepeval and cases == SMALL:  # With its cache on, the large run would take most of an hour.
        for name in ("deepeval", "deepeval-uncached"):
            yield name, contend(deepeval, name, cases)


def speed(deepeval, rounds):
    walls, cpus = defaultdict(list), defaultdict(list)
    for cases in [SMALL, LARGE] * rounds:
        for name, (wall, cpu, requests) in one_round(cases, deepeval):
            if len(requests) != cases:
                sys.exit(f"{name} made {len(requests)} calls for {cases} cases.")
            walls[name, cases].append(wall)
            cpus[name, cases].append(cpu)
    wall = {key: median(times) for key, times in walls.items()}
    print(f"\n### G-Eval, one call a case, 20 at a time; medians of {rounds}\n")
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
    yield f"Time a case at {LARGE:,} over that at {SMALL}", growth, MOST_GROWTH


def calls(deepeval, _rounds):
    print("\n### Calls for one case with three passages\n\n| Metric | evalcore | DeepEval |\n|---|---|---|")
    for kind, class_name in CLASS_NAMES.items():
        if (scorer := metric_class(kind).scorer_type).asks_judge:
            ours = len(contend(sys.executable, "evalcore", 1, class_name)[2])
            theirs = len(contend(deepeval, "deepeval", 1, class_name)[2]) if deepeval else ""
            print(f"| {scorer.title} | {ours} | {theirs} |", flush=True)
    return []


def imports(deepeval, rounds):
    if not deepeval:
        return
    pythons = {
        "import deepeval": deepeval,
        "import evalcore.metrics": sys.executable,
        "from evalcore.metrics import GEval": sys.executable,
    }
    times = defaultdict(list)
    for statement, python in [*pythons.items()] * (rounds + 1):
        start = time.perf_counter()
        run_python(python, "-c", statement)
        times[statement].append(time.perf_counter() - start)
    # The first round compiles the bytecode.
    seconds = {statement: median(each[1:]) for statement, each in times.items()}
    print("\n### Imports, in a new process\n\n| Statement | Wall s |\n|---|---|")
    for statement, taken in seconds.items():
        print(f"| `{statement}` | {taken:.2f} |")
    theirs = seconds.pop("import deepeval")
    for statement, taken in seconds.items():
        yield f"`{statement}` over `import deepeval`", taken / theirs, MOST_OF_IMPORT


def main():
    parts = {part.__name__: part for part in (speed, calls, imports)}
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
