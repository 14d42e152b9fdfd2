import pytest

import evalcore as library
from evalcore.errors import InputError
from tests.support.command import evalcore
from tests.support.runs import make_run


def by_input(scores, inputs, name="run"):
    return make_run({"a": scores}, name=name, texts={"input": list(inputs)}, real_ids=False)


def test_cases_are_paired_by_id_whatever_their_order():
    base = make_run({"a": [0, 1, 1, 1]}, ids=list("wxyz"))
    new = make_run({"a": [1, 0, 1, 1]}, ids=list("yxwv"))
    counts = library.compare(base, new).counts
    assert counts == {"matched": 3, "fixed": 1, "broken": 1, "undecided": 0, "added": 1, "removed": 1}


def test_ids_that_are_positions_give_way_to_the_input():
    comparison = library.compare(by_input([0, 1], "pq"), by_input([1, 0], "qp"))
    assert (comparison.pairs.by, comparison.counts["fixed"], comparison.counts["broken"]) == ("input", 0, 0)


def test_a_repeated_input_is_not_paired_by_its_position():
    comparison = library.compare(by_input([0, 1, 1], "ppq"), by_input([1, 0, 1], "ppq"))
    assert comparison.counts["matched"] == 1
    assert "4 cases share their input" in comparison.warnings[0]


def test_runs_with_nothing_to_pair_by_are_refused():
    run = make_run({"a": [0, 1]}, real_ids=False)
    with pytest.raises(InputError, match="Give each case an id"):
        library.compare(run, run)


def test_an_error_in_place_of_a_failure_is_no_improvement():
    comparison = library.compare(make_run({"a": [1, 0]}), make_run({"a": [1, None]}))
    assert (comparison.difference.estimate, comparison.counts["fixed"], comparison.counts["undecided"]) == (
        0,
        0,
        1,
    )


@pytest.mark.parametrize(
    ("fixed", "words"), [(2, "could be noise"), (12, "unlikely to be noise: new is better")]
)
def test_a_sentence_says_whether_it_could_be_noise(fixed, words):
    new = make_run({"a": [1] * fixed + [0] * (26 - fixed)}, name="new")
    assert words in library.compare(make_run({"a": [0] * 26}), new).finding


def test_it_shows_when_the_winner_depends_on_the_line():
    comparison = library.compare(
        make_run({"a": [0.1, 0.9]}, name="old"), make_run({"a": [0.5, 0.5]}, name="new")
    )
    curve = comparison.lead_curve("a")
    assert curve["lead"][[5, 30, 70, 95]].tolist() == [0, 0.5, -0.5, 0]
    assert "depends on the line" in comparison.lead_sentence("a", curve)


def test_a_tag_that_got_worse_is_named():
    tags = {"topic": ["prices", "prices", "refunds"]}
    comparison = library.compare(
        make_run({"a": [0, 0, 1]}, tags=tags), make_run({"a": [1, 1, 0]}, name="new", tags=tags)
    )
    assert (
        comparison.tag_sentence("topic", comparison.by_tag("topic"))
        == "new is worse on refunds (100% to 0% of 1)."
    )


def test_the_command_compares_two_values_of_a_tag_by_group(tmp_path):
    rows = ["1,q1,old,0", "2,q2,old,1", "3,q2,new,1", "4,q1,new,1", "5,q1,other,0"]
    (file := tmp_path / "systems.csv").write_text("\n".join(["id,group,system,score.a", *rows]))
    result = evalcore("compare", file, "--between", "old", "new", "--json").json
    assert (result["matched"], result["fixed"], result["broken"], result["fixed_ids"]) == (2, 1, 0, ["4"])
    assert "passes 2 of 2 matched cases" in evalcore("compare", file, "--between", "old", "new").out
    unclear = evalcore("compare", file)
    assert (unclear.code, "Choose two with --between" in unclear.err) == (2, True)


def test_the_command_refuses_runs_with_no_metric_in_common(tmp_path):
    for metric in "ab":
        (tmp_path / f"{metric}.csv").write_text(f"id,score.{metric}\nx,1")
    ran = evalcore("compare", tmp_path / "a.csv", tmp_path / "b.csv")
    assert (ran.code, "no metric in common" in ran.err) == (2, True)


@pytest.mark.parametrize("swapped", [False, True])
def test_judge_errors_on_one_side_do_not_make_the_other_better(swapped):
    tags = {"topic": ["prices"] * 10 + ["refunds"] * 20}
    runs = [make_run({"a": start + [1, 0] * 10}, tags=tags) for start in ([None] * 10, [1] * 10)]
    comparison = library.compare(*(runs[::-1] if swapped else runs))
    assert (comparison.difference.estimate, comparison.counts["undecided"]) == (0, 10)
    assert "could be noise" in comparison.finding
    assert "passes 10 of 20 cases scored in both" in comparison.headline
    assert "leave out 10 matched cases" in comparison.warnings[0]
    assert not comparison.lead_curve("a")["lead"].any()
    assert not comparison.by_tag("topic")["lead"].any()


def test_no_winner_is_named_while_unscored_cases_could_reverse_it():
    base = make_run({"a": [0] * 12 + [1] * 20})
    assert "could reverse" in library.compare(base, make_run({"a": [1] * 12 + [None] * 20})).finding


def test_a_run_with_only_errors_shows_nothing():
    assert "No matched case has a verdict" in repr(
        library.compare(make_run({"a": [1]}), make_run({"a": [None]}))
    )


def test_a_metric_that_only_one_side_has_is_named():
    both = make_run({"a": [1, 1], "b": [0, 1]})
    one = make_run({"a": [1, 1]})
    for comparison in (library.compare(both, one), library.compare(one, both)):
        assert comparison.warnings == ["Left out, as only one of the two has it: b."]
