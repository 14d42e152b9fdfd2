from pathlib import Path

import pytest

from evalcore import check, compare, load, recommend
from evalcore.importers import read_cases
from evalcore.metrics import ExactMatchMetric, WordOverlapMetric
from evalcore.policy.decision import read_policy
from evalcore.run import OVERALL
from evalcore.scoring.runs import cases_of
from evalcore.scoring.suite import read_suite

SAMPLE = Path(__file__).parents[1] / "sample_cases"


def scored(version):
    return load(SAMPLE / f"technest_v{version}.jsonl")


@pytest.mark.parametrize("version", [1, 2, 3])
def test_the_scores_are_of_these_cases_and_this_suite(version):
    run, given = scored(version), read_cases(SAMPLE / f"cases_v{version}.csv")
    assert list(cases_of(run)) == list(cases_of(given))
    assert run.labels[OVERALL].source == "model-labelled"
    for metric in read_suite(SAMPLE / "suite.toml"):
        info = run.metrics[metric.name].info
        assert (info.definition, info.threshold) == (metric.scorer.definition, metric.threshold)
    for metric in (ExactMatchMetric(), WordOverlapMetric()):
        assert run.metrics[metric.name].scores.tolist() == pytest.approx(
            [*map(metric.measure, cases_of(run))]
        )
    assert run.metrics["Correctness"].strict_kind == "asked"
    assert check(run).to_dict()["unscored"] == 0


def test_the_second_version_is_better_overall_and_worse_on_shipping():
    comparison = compare(scored(1), scored(2))
    by_topic = comparison.by_tag("topic")
    assert comparison.difference.low > 0
    assert by_topic["value"][by_topic["lead"] < 0].tolist() == ["shipping"]


def test_the_third_version_mends_shipping():
    by_topic = compare(scored(2), scored(3)).by_tag("topic").set_index("value")
    assert by_topic["lead"].idxmax() == "shipping"


def test_the_second_judge_scored_the_answers_of_the_third_version():
    second = scored("3_second_judge")
    assert list(cases_of(second)) == list(cases_of(scored(3)))
    assert {metric.info.judge for metric in second.metrics.values()} == {"cross-encoder/nli-deberta-v3-small"}
    for metric in read_suite(SAMPLE / "second_judge.toml"):
        assert second.metrics[metric.name].info.definition == metric.scorer.definition
    assert (check(scored(3)).counts.passed, check(second).counts.passed) == (84, 58)
    stale = check(second, SAMPLE / "blend.toml").to_dict()["stale"]
    assert [sentence.endswith("is now cross-encoder/nli-deberta-v3-small.") for sentence in stale] == [
        True
    ] * 2


def test_the_blend_is_the_one_that_the_labels_of_the_second_version_give():
    kept, tuned = read_policy(SAMPLE / "blend.toml"), recommend(scored(2), blend=True).policy
    gate = check(scored(2), kept)
    assert gate.policy.blends == check(scored(2), tuned).policy.blends
    assert gate.counts == check(scored(2), tuned).counts
    assert (gate.counts.passed, gate.warnings) == (kept.evidence.passed, [])
