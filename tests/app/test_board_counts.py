"""The browser's arithmetic against Python's."""

import random
from dataclasses import replace

import numpy as np
import pandas as pd

from evalcore.analysis.gate import summarize_metrics
from evalcore.analysis.held_out import held_out, seen_digests
from evalcore.analysis.rates import current_points, rates_by_tag, threshold_curves
from evalcore.board import board_layout, board_policy, board_scores, board_script
from evalcore.calibration.confusion import bad_share, confusion
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import apply_policy, billionths
from evalcore.run import OVERALL, TAG_LIST, TAG_SEPARATOR, MetricInfo, MetricScores
from evalcore.wording import percent
from tests.support.runs import make_run
from tests.support.strategies import GRID, NAMES, NOISY, random_run

COUNT_EACH = """([bytes, layout, policies]) => {
    const tally = new Tally(new Uint8Array(bytes).buffer, layout);
    const counts = (of) => [PASS, FAIL, UNSCORED].map((state) => of.count(state));
    const figures = (rate) => [rate.count, rate.of, ...wilson(rate)];
    const errors = (part) => errorsOf(part).map(figures);
    return policies.map(({ rules, gap }, step) => {
        if (step % 10 === 0) tally.setTag(tally.tags[(step / 10) % tally.tags.length]?.name);
        tally.setRules(rules, gap);
        return {
            counts: [tally, ...tally.metrics].map(counts),
            aloneBlocks: [...tally.aloneBlocks],
            errors: [tally, ...tally.metrics].map(errors),
            badShare: Object.values(badShareOf(tally)).map(figures),
            blend: [...tally.metrics.at(-1).graded],
            tag: tally.tag?.name,
            byTag: Object.fromEntries(tally.byTag().map(({ value, counts }) => [value, counts])),
            curves: tally.metrics.map((metric) => metric.curve),
            points: tally.metrics.flatMap(({ point }) => (point ? [[point.threshold, point.rate]] : [])),
        };
    });
}"""


def wandering_policies(run, chance):
    """Mostly one threshold at a time, as in a drag, which the browser counts by another path."""
    policy = Policy.of(run).with_blend("blend", {"b": 1, "a": 1})
    for _ in range(150):
        if chance.random() < 0.25:
            parts = chance.sample(NAMES, chance.randint(1, 4))
            weights = [chance.choice([0.05, 0.1, 0.35, 1 / 3, 1, 2, 1e300, chance.random()]) for _ in parts]
            policy = policy.with_blend("blend", {"d": 0} | dict(zip(parts, weights, strict=True)))
        name = chance.choice([*NAMES, "blend", "blend"])
        tie = float(np.nan_to_num(chance.choice(apply_policy(run, policy).run.metrics[name].scores)))
        changes = [
            {"threshold": line} for line in (tie, chance.choice(GRID), chance.choice(NOISY), chance.random())
        ]
        changes += [{"threshold": None}, {"strict": chance.random() < 0.3}, {"flaky": chance.random() < 0.3}]
        policy = policy.with_rule(name, **chance.choice(changes))
        yield policy.with_rule("missing", threshold=0.5) if chance.random() < 0.05 else policy


def assert_same_rates(counted, *rates):
    for figures, rate in zip(counted, rates, strict=True):
        assert figures[:2] == [rate.count, rate.total]
        assert not rate.total or np.allclose(figures[2:], [rate.low, rate.high])


def with_tags(run, seed):
    """Gaps, several values to a case, two spellings of one value, and too many values for one byte."""
    chance = np.random.default_rng(seed)
    lists = ["x", f"x{TAG_SEPARATOR}y", f"Y{TAG_SEPARATOR}z", None]
    more = {TAG_LIST: chance.choice(lists, len(run)), "user": [f"u{row % 280}" for row in range(len(run))]}
    return replace(run, tags=run.tags.assign(**more).astype("category"))


def assert_same_charts(counted, verdicts):
    run = verdicts.run
    names = list(run.metrics)
    by_tag = rates_by_tag(verdicts, counted["tag"]).itertuples()
    assert counted["byTag"] == {row.value: [row.passed, row.failed, row.unscored] for row in by_tag}
    assert np.allclose(np.ravel(counted["curves"]), threshold_curves(run, names)["rate"], atol=1e-12)
    points = current_points(run, verdicts.policy, names)[["threshold", "rate"]].to_numpy(float)
    assert np.allclose(np.reshape(counted["points"], (-1, 2)), points, atol=1e-12)


def test_the_browser_counts_what_python_counts(page):
    page.add_script_tag(content=board_script())
    for seed in range(4):
        run = with_tags(random_run(seed, size=301), seed)
        picked = np.random.default_rng(seed).random(301) < 0.3 if seed % 2 else None
        run = replace(run, labels={OVERALL: replace(run.labels[OVERALL], picked=picked)})
        if seed >= 2:
            alike = [f"{label} {row // 20}" for row, label in enumerate(run.labels[OVERALL].values)]
            run = replace(run, groups=pd.Series(alike, dtype="str"))
            assert confusion(run, Policy.of(run)).effect > 2
        scores, policies = board_scores(run), list(wandering_policies(run, random.Random(seed)))
        given = [
            list(scores.content),
            board_layout(scores, apply_policy(run, policies[0]).run),
            [board_policy(apply_policy(run, policy)) for policy in policies],
        ]
        for policy, counted in zip(policies, page.evaluate(COUNT_EACH, given), strict=True):
            verdicts = apply_policy(run, policy)
            metrics = summarize_metrics(verdicts)
            assert counted["counts"][0] == list(vars(verdicts.counts).values())
            assert counted["aloneBlocks"] == [metric.alone_blocks for metric in metrics]
            assert_same_charts(counted, verdicts)
            blend = billionths(verdicts.run.metrics["blend"].scores)
            assert np.array_equal(np.maximum(counted["blend"], -1), np.nan_to_num(blend, nan=-1))
            if share := bad_share(run, policy):
                assert_same_rates(counted["badShare"], share.passing, share.ungated)
            for metric, counts in zip(metrics, counted["counts"][1:], strict=True):
                assert counts == (
                    [0, 0, 0]
                    if metric.rule.effective_threshold is None
                    else list(vars(metric.counts).values())
                )
            for name, errors in zip([None, *NAMES, "blend"], counted["errors"], strict=True):
                if cells := confusion(run, policy, name):
                    assert_same_rates(errors, cells.false_pass, cells.false_block)


def test_the_browser_leaves_the_labels_that_shaped_a_rubric_out_of_the_bad_share(page):
    rows = np.arange(100)
    texts = {"input": [f"question {row}" for row in rows], "actual_output": list(map(str, rows))}
    run = make_run({"m": rows / 100}, labels=rows % 3 > 0, texts=texts)
    hidden = held_out(run, rows)
    revised = {"type": "geval", "revision": {"seen": seen_digests(run, rows[~hidden]), "tries": 1}}
    run = replace(run, metrics={"m": MetricScores(MetricInfo("m", definition=revised), rows / 100)})
    scores = board_scores(run)
    verdicts = apply_policy(run, Policy().with_rule("m", threshold=0.5))
    page.add_script_tag(content=board_script())
    [counted] = page.evaluate(COUNT_EACH, [list(scores.content), scores.layout, [board_policy(verdicts)]])
    assert [figures[:2] for figures in counted["badShare"]] == [
        [(among & (rows % 3 == 0)).sum(), among.sum()] for among in (hidden & (rows >= 50), hidden)
    ]
    assert counted["errors"][0][0][:2] == [17, 34]  # The error rates still count every label.


def test_the_browser_rounds_a_share_as_python_does(page):
    page.add_script_tag(content=board_script())
    shares = [part / whole for whole in (8, 40, 110, 200, 1000) for part in range(whole + 1)]
    assert page.evaluate("(shares) => shares.map(percent)", shares) == list(map(percent, shares))
    assert (percent(25 / 40), percent(29 / 200)) == ("63%", "15%")
