"""evalcore's statistics against MAPIE, scikit-learn, ppi-python and judgy, on the same seeded draws.

    python benchmarks/calibration.py [--only PART]... [--effort 1.0] SCORES.csv...

Each file stands for a whole population, and is drawn from with replacement. It needs `score.<metric>`
columns (0 to 1, or 1 to 5) and `label`. Simulated judges are always added. Needs evalcore's dependencies and
`mapie scikit-learn ppi-python judgy`. Prints Markdown, and exits with 1 if a target is missed.
"""

import argparse
import sys
import warnings
from time import process_time

import calibration_peers as peers
import numpy as np
import pandas as pd
from calibration_populations import from_file, simulated
from scipy.stats import binom

from evalcore.calibration.recommendation import recommend
from evalcore.run import OVERALL, Labels, MetricInfo, MetricScores, Run
from evalcore.stats import best_threshold, certify_threshold, estimate_pass_rate
from evalcore.stats.certificate import FalsePassBound
from evalcore.stats.intervals import confidence_in_groups, wilson
from evalcore.stats.joint_gate import Chain, certify_gate

LIMIT = 0.2


def draws(population, trials, *sizes):
    rng = np.random.default_rng(0)
    return (population.draw(rng, *sizes) for _ in range(trials))


def table(title, populations, measure):
    """Print a row a population, then the mean of each family; return the rows in percent."""
    index = pd.MultiIndex.from_tuples([(each.family, each.name) for each in populations])
    rows = pd.DataFrame([measure(each) for each in populations], index) * 100
    print(f"\n### {title}\n\n| Population | {' | '.join(rows)} |\n|{'---|' * (rows.shape[1] + 1)}")
    means = rows.groupby(level=0, sort=False).mean()
    for name, row in [
        *((": ".join(key), row) for key, row in rows.iterrows()),
        *means.add_prefix("mean of ", axis=0).iterrows(),
    ]:
        print(f"| {name} | {' | '.join(f'{value:.1f}' for value in row)} |", flush=True)
    return rows


def held(broken, trials):
    """Whether the worst population is within simulation error of 5%, allowing for how many there are."""
    most = binom.ppf(1 - 0.05 / broken.size, trials, 0.05) / trials * 100
    worst = broken.to_numpy().max()
    return worst <= most, f"at worst {worst:.1f}%, where simulation error reaches {most:.1f}%"


def outcomes(population, thresholds):
    false_pass, kept = np.array([population.rates(threshold) for threshold in thresholds]).T
    return (false_pass > LIMIT).mean(), kept.mean()


def certificates(singles, gates, scaled):
    trials, peer_trials = scaled(2000), scaled(200)

    def measure(population):
        samples = list(draws(population, trials, 100))
        ours = [certify_threshold(*sample, LIMIT).threshold for sample in samples]
        row = dict(zip(("Broken", "Kept"), outcomes(population, ours), strict=True))
        row["Kept, on MAPIE's draws"] = outcomes(population, ours[:peer_trials])[1]
        for method in peers.MAPIE_METHODS:
            theirs = [peers.mapie_threshold(*sample, LIMIT, method) for sample in samples[:peer_trials]]
            row[f"MAPIE {method}"] = outcomes(population, theirs)[1]
        return row

    rows = table(
        f"A limit of 20%, 100 fixed labels (%; {trials} trials, {peer_trials} for MAPIE)", singles, measure
    )
    yield "Fixed labels: broken in at most 5%", *held(rows["Broken"], trials)
    lead = rows["Kept, on MAPIE's draws"] - rows.filter(regex="^MAPIE").max(axis=1)
    yield (
        "Keeps as many good answers as MAPIE's best",
        lead.min() >= 0,
        f"{lead.min():+.1f} to {lead.max():+.1f} points",
    )


def watching(singles, gates, scaled):
    trials, most = scaled(2000), 150
    allowed = {
        name: np.array(
            [FalsePassBound(LIMIT, anytime=anytime).misses_allowed(bad) for bad in range(1, most + 1)]
        )
        for name, anytime in (("Fixed rule", False), ("Anytime rule", True))
    }

    def measure(population):
        bad = np.sort(population.scores[~population.good])
        # A threshold breaks the promise exactly when it lets this score pass.
        critical = bad[-1 - int(LIMIT * len(bad))]
        misses = (np.random.default_rng(0).choice(bad, (trials, most)) >= critical).cumsum(axis=1)
        return {name: (misses <= line).any(axis=1).mean() for name, line in allowed.items()}

    rows = table(
        f"Broken at any look, after each of {most} bad answers (%; {trials} trials)", singles, measure
    )
    yield "A watching user: broken in at most 5%", *held(rows["Anytime rule"], trials)


def joint(singles, gates, scaled):
    trials = scaled(400)

    def fixed(scores, labels):
        return certify_gate(Chain.of(scores), labels, None, FalsePassBound(LIMIT)).thresholds

    def each_alone(scores, labels):
        lines = [certify_threshold(column, labels, LIMIT).threshold or 0 for column in scores.T]
        return lines if any(lines) else None

    def watched(scores, labels):
        chain, bound, rows = Chain.of(scores), FalsePassBound(LIMIT, anytime=True), np.arange(len(labels))
        looks = (np.where(rows < count, labels, np.nan) for count in range(40, 401, 40))
        return [certify_gate(chain, so_far, None, bound).thresholds for so_far in looks]

    def measure(population):
        def tried(method, count):
            return outcomes(population, [method(*sample) for sample in draws(population, trials, count)])

        row = {}
        for count in (100, 600):
            row[f"Broken, {count} labels"], row[f"Kept, {count}"] = tried(fixed, count)
        row["Kept, 600, each metric certified alone"] = tried(each_alone, 600)[1]
        ever = [outcomes(population, watched(*sample))[0] > 0 for sample in draws(population, trials, 400)]
        return row | {"Broken, watched to 400": np.mean(ever)}

    rows = table(f"All metrics as one gate, a limit of 20% (%; {trials} trials)", gates, measure)
    yield "The joint gate: broken in at most 5%", *held(rows.filter(like="Broken"), trials)


def groups(singles, gates, scaled):
    """No target: the certificate assumes independent cases, and this is what it loses without them."""
    trials = scaled(1000)

    def measure(population):
        rng, thresholds, warned = np.random.default_rng(0), [], []
        for _ in range(trials):
            scores, labels, group = population.draw_groups(rng, 300)
            thresholds.append(line := certify_threshold(scores, labels, LIMIT).threshold)
            if line is not None:
                bad = labels == 0
                warned.append(1 - confidence_in_groups(0.95, (scores[bad] >= line) * 1.0, group[bad]))
        return {"Broken": outcomes(population, thresholds)[0], "Risk stated": np.mean(warned or np.nan)}

    if grouped := [each for each in singles if each.groups]:
        table(f"A limit of 20%, 300 labels drawn as whole groups (%; {trials} trials)", grouped, measure)
    return ()


def pass_rates(singles, gates, scaled):
    trials, peer_trials = scaled(4000), scaled(20)

    def ours(scores, labels):
        rate = estimate_pass_rate(scores, labels)
        return rate.low, rate.high

    methods = {
        "evalcore": (ours, trials),
        "Labels alone": (lambda _, labels: wilson(np.nansum(labels), 100), trials),
        "ppi-python": (peers.ppi_interval, 25 * peer_trials),
        "judgy": (peers.judgy_interval, peer_trials),
    }

    def measure(population):
        row, truth = {}, population.good.mean()
        for name, (interval, count) in methods.items():
            low, high = np.array([interval(*sample) for sample in draws(population, count, 100, 1900)]).T
            row[f"{name} covers"], row[f"{name} width"] = (
                ((low <= truth) & (truth <= high)).mean(),
                (high - low).mean(),
            )
        return row | {"Narrower than labels alone": 1 - row["evalcore width"] / row["Labels alone width"]}

    counts = ", ".join(f"{name} {count}" for name, (_, count) in methods.items())
    rows = table(f"The true pass rate, 100 labels in 2,000 scores (%; trials: {counts})", singles, measure)
    covers = rows["evalcore covers"]
    yield (
        "Covers in at least 94%",
        covers.min() >= 94,
        f"at worst {covers.min():.1f}%, on {covers.idxmin()[1]}",
    )
    for (family, name), gain in rows["Narrower than labels alone"].items():
        if family.startswith(("nq301", "mtrag")):
            yield f"15% narrower on {family}, {name}", gain >= 15, f"{gain:.1f}%"


def balance(singles, gates, scaled):
    trials = scaled(50)

    def measure(population):
        def accuracy(threshold):
            false_pass, kept = population.rates(threshold)
            return (1 - false_pass + kept) / 2

        levels = np.unique(np.quantile(population.scores, np.linspace(0, 1, 2001), method="lower"))
        possible, found = max(map(accuracy, levels)), []
        for scores, labels in draws(population, trials, 50, 450):
            few = scores[:50], labels[:50]
            if 2 <= few[1].sum() <= 48:  # Cross-validation needs two of each kind.
                found.append(
                    {
                        "evalcore": best_threshold(*few).threshold,
                        "evalcore, with 450 unlabelled": best_threshold(scores, labels).threshold,
                        "scikit-learn, logistic": peers.sklearn_threshold(*few, levels, logistic=True),
                        "scikit-learn, raw score": peers.sklearn_threshold(*few, levels, logistic=False),
                    }
                )
        return {name: possible - np.mean([accuracy(row[name]) for row in found]) for name in found[0]}

    rows = table(
        f"Balanced accuracy lost to the best possible, 50 labels (points; {trials} trials)", singles, measure
    )
    real = rows.index.get_level_values(0) != "simulated"
    for name, part in (("the files", rows[real]), ("simulated judges", rows[~real])):
        if len(part):
            ours, theirs = part["evalcore"].mean(), part.filter(like="scikit").mean().min()
            figures = f"{ours:.2f} against {theirs:.2f} points"
            yield f"Loses no more than scikit-learn on {name}", ours <= theirs, figures
            yield f"Loses half as much on {name} (an aim)", ours <= theirs / 2, figures


def speed(singles, gates, scaled):
    scores, labels = simulated()[0][0].draw(np.random.default_rng(0), 10_000)
    ids = pd.Series(np.arange(len(scores)), dtype="str")

    def ours():
        metrics = {"judge": MetricScores(MetricInfo("judge"), scores)}
        assert recommend(Run("timed", ids, metrics, labels={OVERALL: Labels(labels)}), "judge").threshold

    def seconds(job):
        times = []
        for _ in range(5):
            start = process_time()
            job()
            times.append(process_time() - start)
        return np.median(times)

    mine, theirs = seconds(ours), seconds(lambda: peers.stock_sklearn(scores, labels))
    figures = f"{mine * 1000:.0f} ms against {theirs * 1000:.0f} ms, {theirs / mine:.0f} times"
    yield "From 10,000 labels, 10 times faster than scikit-learn", theirs >= 10 * mine, figures


def main():
    parts = {
        part.__name__: part for part in (certificates, watching, pass_rates, balance, joint, groups, speed)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--effort", type=float, default=1.0, help="multiplies every number of trials")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # The peers warn on every draw that supports no threshold.
    sources = [*map(from_file, options.files), simulated()]
    singles, gates = ([each for source in sources for each in source[kind]] for kind in (0, 1))
    targets = [
        target
        for name in options.only or parts
        for target in parts[name](singles, gates, lambda trials: max(6, round(trials * options.effort)))
    ]
    print("\n### Targets\n\n| Target | Result | Measured |\n|---|---|---|")
    for name, met, figures in targets:
        print(f"| {name} | {'met' if met else 'MISSED'} | {figures} |")
    return int(not all(met for _, met, _ in targets))


if __name__ == "__main__":
    sys.exit(main())
