"""How labelling is going: who has done how many, how far they agree, and which goal is within reach."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations
from math import ceil

import numpy as np

from evalcore.cache import cache_per_object
from evalcore.calibration.confusion import FEWEST_LABELS, FEWEST_OF_A_KIND, agreement_words, enough_labels
from evalcore.calibration.judge_quality import judge_quality
from evalcore.calibration.labels import labelled_cases
from evalcore.calibration.refusals import BETTER_JUDGE
from evalcore.calibration.search import candidates
from evalcore.run import Floats, Rows, Run
from evalcore.stats.agreement import USEFUL_AUROC, kappa
from evalcore.stats.certificate import FalsePassBound
from evalcore.stats.scores import RankedLabels
from evalcore.store.labellers import THE_FILE, name_key
from evalcore.store.run_labels import RunLabels
from evalcore.wording import counted, exact_percent, listed

MOST_PAIRS_TOLD = 3
VerdictPairs = Counter[tuple[str, str]]  # How often two labellers gave each pair of verdicts.


@dataclass(frozen=True)
class Labeller:
    name: str
    labels: int
    agreed: int  # Of `compared`: the times that another person gave a verdict on one of their cases.
    compared: int


@dataclass(frozen=True)
class Team:
    labellers: tuple[Labeller, ...]
    agreement: tuple[str, ...]


@cache_per_object
def team(labels: RunLabels, scope: str) -> Team:
    """Agreement goes by first verdicts, since people agree more once they have talked."""
    votes = labels.scope(scope).votes
    done: Counter[str] = Counter()
    pairs: defaultdict[tuple[str, str], VerdictPairs] = defaultdict(Counter)
    from_file = labels.from_file(scope)[labels.keys.first_rows]
    for word, cases in [("pass", from_file == 1), ("fail", from_file == 0), ("", np.isnan(from_file))]:
        counts = np.bincount(votes.codes[cases])
        for code in np.flatnonzero(counts).tolist():
            first = {name: str(vote.verdict) for name, vote in votes.distinct[code].first.items()}
            done.update(dict.fromkeys(first, int(counts[code])))
            names = sorted(first, key=name_key) + [THE_FILE] * bool(word and THE_FILE not in first)
            for one, other in combinations(names, 2):
                pairs[one, other][first[one], first.get(other, word)] += int(counts[code])

    def labeller(name: str) -> Labeller:
        among = (verdicts for pair, verdicts in pairs.items() if name in pair and THE_FILE not in pair)
        met: VerdictPairs = sum(among, Counter())
        return Labeller(name, done[name], _same(met), met.total())

    told = {f"{one} and {other}": verdicts for (one, other), verdicts in sorted(pairs.items())}
    if len(told) > MOST_PAIRS_TOLD:
        told = defaultdict(Counter)
        for pair, verdicts in pairs.items():
            told[f"Labellers and {THE_FILE}" if THE_FILE in pair else "Pairs of labellers"] += verdicts
    ranked = sorted(done, key=lambda name: (-done[name], name_key(name)))
    return Team(tuple(map(labeller, ranked)), tuple(_agreement(*each) for each in told.items()))


def credit(labels: RunLabels) -> str:
    """Who labelled the run, in any scope, and how many labels each person gave."""
    done: Counter[str] = Counter()
    for scope in labels.scopes:
        done.update({each.name: each.labels for each in team(labels, scope).labellers})
    from_file = {given.source: None for given in labels.saved.labels.values() if given.known.any()}
    people = [f"{name} ({count:,})" for name, count in done.most_common()]
    return listed([*people, *(f"{THE_FILE} ({source})" if source else THE_FILE for source in from_file)])


def _same(verdicts: VerdictPairs) -> int:
    return verdicts["pass", "pass"] + verdicts["fail", "fail"]


def _agreement(who: str, verdicts: VerdictPairs) -> str:
    text = f"{who} agree on {_same(verdicts):,} of {counted(verdicts.total(), 'case')}"
    cells = [verdicts[one, other] for one in ("pass", "fail") for other in ("pass", "fail")]
    if verdicts.total() >= FEWEST_LABELS and (beyond_chance := kappa(*cells)) is not None:
        text += f". They agree {agreement_words(beyond_chance)}"
    return f"{text}."


LIMITS = (0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01)


@dataclass(frozen=True)
class NextGoal:
    sentence: str
    progress: float | None = None  # From 0 to 1. None if more labels would reach no goal.


@cache_per_object
def next_goal(run: Run, scope: str, metrics: tuple[str, ...]) -> NextGoal:
    """The next thing that more labels can buy for these metrics, if cases go on as they have so far."""
    labels = run.labels_for(scope)
    known = None if labels is None else labelled_cases(run, scope)
    good = 0 if known is None else int(known.good.sum())
    bad = 0 if known is None else len(known.rows) - good
    unlabelled = len(run) - good - bad
    if labels is None or known is None or not enough_labels(good, bad):
        return _first_recommendation(good, bad, unlabelled)
    judges = [judge_quality(run, name, scope) for name in metrics]
    if all(judge and judge.auroc.high < USEFUL_AUROC for judge in judges):
        return NextGoal(f"The judge does no better than chance on these labels, so {BETTER_JUDGE}.")

    scored = candidates(known.cases, metrics)
    certifying = (~known.good & ~known.picked)[scored.rows]
    bad = int(certifying.sum())
    full_marks = int((scored.scores[certifying].min(axis=1) >= 1).sum())
    drawn = int((~known.picked).sum())
    to_come = len(run) - int(labels.at_random.sum())
    # The next label from the app makes the set a growing one, whatever it is now.
    bounds = [FalsePassBound(limit, anytime=labels.growing or unlabelled > 0) for limit in LIMITS]
    effect = _design_effect(scored.scores.min(axis=1)[certifying], known.groups, scored.rows[certifying])
    enough = [bound for bound in bounds if bound.supported_by(full_marks, bad, effect)]
    so_far = f"There are enough bad answers to limit false passes to {_limit(enough[-1])}. " if enough else ""
    if len(enough) == len(bounds):
        return NextGoal(so_far.strip())
    bound = bounds[len(enough)]
    if not bad:
        needs = f"at least {counted(bound.cases_needed(), 'bad answer')} from the random queue"
        return NextGoal(f"A certificate takes {needs}.", 0 if to_come else None)
    reachable = bad + to_come * bad // drawn
    needed = _bad_needed(bound, full_marks / bad, reachable, effect)
    if needed is not None and unlabelled:
        missing = max(needed - bad, 1)
        return NextGoal(
            f"{so_far}At least {counted(missing, 'more bad answer')} to certify {_limit(bound)}. At the rate"
            f" so far that is about {counted(ceil(missing * drawn / bad), 'more label')}.",
            bad / (bad + missing),
        )
    why = "the run has too few cases left" if unlabelled else "every case is labelled"
    if full_marks and bound.cases_needed(0, effect) <= reachable:
        why = f"the judge gives full marks to {full_marks:,} of {counted(bad, 'bad answer')}"
    as_it_goes = " at the rate so far" if unlabelled else ""
    return NextGoal(f"{so_far}A limit of {_limit(bound)} is out of reach{as_it_goes}, because {why}.")


def _limit(bound: FalsePassBound) -> str:
    return exact_percent(bound.limit)


def _design_effect(scores: Floats, groups: Rows | None, rows: Rows) -> float:
    """Of the labelled bad answers, for the usual limit."""
    return FalsePassBound(0.2).design_effect(
        RankedLabels.all_bad(scores, None if groups is None else groups[rows])
    )


def _bad_needed(bound: FalsePassBound, unblockable: float, most: int, effect: float) -> int | None:
    """If this share of them gets full marks. None if it takes more than `most`."""
    if unblockable >= bound.limit:
        return None
    misses = 0
    while (needed := bound.cases_needed(misses, effect)) <= most:
        if (expected := ceil(needed * unblockable - 1e-9)) <= misses:
            return needed
        misses = expected
    return None


def _first_recommendation(good: int, bad: int, unlabelled: int) -> NextGoal:
    short_of_bad = max(FEWEST_OF_A_KIND - bad, 0)
    missing = max(FEWEST_LABELS - good - bad, max(FEWEST_OF_A_KIND - good, 0) + short_of_bad)
    if missing > unlabelled:
        return NextGoal(
            f"A recommendation takes {FEWEST_LABELS} labels, with {FEWEST_OF_A_KIND} of each kind. The run"
            " has too few cases left for that."
        )
    noun = "more label"
    if good + bad >= FEWEST_LABELS:
        noun = "more bad answer" if short_of_bad else "more good answer"
    return NextGoal(f"{counted(missing, noun)} to get a first recommendation.", 1 - missing / FEWEST_LABELS)
