"""The library in a notebook: what a check shows, the tuner as Python sees it, and saved runs."""

import copy
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import evalcore
from evalcore.calibration.recorded import describes_policy
from evalcore.errors import InputError
from evalcore.files import workspace_path
from evalcore.notebook import results
from evalcore.policy.decision import Decision, ScoringSetup, read_policy
from evalcore.policy.rules import Policy, Rule, TagNeed
from evalcore.reading import Reading
from evalcore.run import MetricInfo, MetricScores
from evalcore.store.runs import save_run
from evalcore.store.workspace import Workspace
from tests.support.judges import GOOD, GRADES
from tests.support.labelling import give, numbered
from tests.support.runs import floats, make_run

BLEND = Decision(Policy({"Blend": Rule(0.5)}, blends={"Blend": {"a": 3, "b": 1}}))


def graded():
    return make_run(dict.fromkeys("ab", floats(GRADES) / 10), labels=GOOD)


def test_a_check_shows_the_weights_and_the_bad_share(monkeypatch):
    shown = []
    monkeypatch.setattr(results, "_display", shown.append)
    results._show_check(evalcore.check(graded(), BLEND))
    assert "is 75% a and 25% b." in shown[0]["text/html"]
    assert "2 of 21" in shown[0]["text/plain"]


def test_importing_evalcore_loads_no_widget():
    code = "import sys, evalcore; evalcore.tuner; print({'anywidget', 'ipywidgets'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def drag(tuner, row, threshold, **request):
    """Send what a view sends when the user lets go."""
    shown = tuner.get_state()["_shown"]
    rules = copy.deepcopy(shown["policy"]["rules"])
    rules[row]["threshold"] = threshold
    rows = [metric["name"] for metric in shown["layout"]["metrics"]]
    tuner.set_state({"_edit": {"id": f"after {shown['heard']}", "rows": rows, "rules": rules, **request}})


def sliders(tuner):
    return [rule["threshold"] for rule in tuner.get_state()["_shown"]["policy"]["rules"]]


def test_each_observer_hears_a_change_once_and_sees_both_attributes_new():
    tuner = evalcore.tuner(graded())
    heard = []

    def note(change):
        heard.append((change.name, tuner.thresholds["a"], tuner.policy.policy.rule("a").threshold))

    tuner.observe(note, ["policy", "thresholds"])
    drag(tuner, 0, 0.8)
    tuner.thresholds = {"A": np.float64(0.6)}
    tuner.policy = Decision(Policy({"a": Rule(0.2)}))
    tuner.thresholds = tuner.thresholds
    expected = [(name, value, value) for name in ("policy", "thresholds") for value in (0.2, 0.6, 0.8)]
    assert sorted(heard) == expected
    assert sliders(tuner) == [0.2, None]


def test_setting_one_threshold_leaves_the_other_rules():
    tuner = evalcore.tuner(
        graded(), Decision(Policy({"a": Rule(0.3, strict=True), "b": Rule(0.4, flaky=True)}))
    )
    tuner.thresholds |= {"b": 0.9}
    assert tuner.thresholds == {"a": 1, "b": 0.9}
    assert tuner.policy.policy.rules == {"a": Rule(0.3, strict=True), "b": Rule(0.9, flaky=True)}
    tuner.thresholds = {"a": None}
    assert tuner.policy.policy.rule("a") == Rule()


@pytest.mark.parametrize(
    ("attribute", "value", "message"),
    [
        ("thresholds", {"a": 0.9, "c": 0.5}, "no metric named 'c'"),
        *(("thresholds", {"a": 0.9, "b": bad}, "That of b is") for bad in (7, -1, "0.7", True, float("nan"))),
        *(("thresholds", bad, "by the name of their metric") for bad in (0.7, None)),
        ("policy", None, "says why in .reason"),
        ("policy", {"a": 0.9}, "not a dict"),
        ("policy", "nowhere.toml", "cannot be read"),
        ("policy", Decision(Policy({"c": Rule(0.5)})), "needs c, which run does not have"),
    ],
)
def test_a_bad_value_changes_nothing(attribute, value, message):
    tuner = evalcore.tuner(graded())
    before = tuner.policy
    with pytest.raises(InputError, match=message):
        setattr(tuner, attribute, value)
    assert (tuner.policy, tuner.thresholds, sliders(tuner)) == (before, {"a": 0.5, "b": 0.5}, [0.5, 0.5])


def test_thresholds_refuse_a_change_in_place_but_their_copies_do_not():
    thresholds = evalcore.tuner(graded()).thresholds
    with pytest.raises(InputError, match="Assign them"):
        thresholds["a"] = 0.9
    with pytest.raises(InputError, match="Assign them"):
        thresholds.update(a=0.9)
    for mine in (thresholds.copy(), copy.deepcopy(thresholds), json.loads(json.dumps(thresholds))):
        mine["a"] = 0.9
    assert thresholds == {"a": 0.5, "b": 0.5}


def test_evidence_lasts_as_long_as_its_thresholds():
    run = graded()
    recommended = evalcore.recommend(run, "a").policy
    tuner = evalcore.tuner(run, recommended)
    assert tuner.policy == recommended
    assert recommended.evidence.expected
    drag(tuner, 0, 0.95)
    assert tuner.policy.evidence.expected is None
    assert not tuner.policy.evidence.tuning
    assert describes_policy(tuner.policy)
    assert tuner.policy.evidence.passed == sum(grade == 10 for grade in GRADES)
    drag(tuner, 0, recommended.policy.rule("a").threshold)
    assert tuner.policy == recommended


def test_a_saved_policy_keeps_its_needs_scales_and_reading(tmp_path):
    table = tmp_path / "grades.csv"
    table.write_text("id,grade,topic\n" + "".join(f"q{row},{row % 5 + 1},t{row % 2}\n" for row in range(10)))
    run = evalcore.load(table, columns={"grade": "score", "topic": "tag"}, scale=(1, 5))
    tuner = evalcore.tuner(run)
    needs = {
        "min_pass_rate": 0.4,
        "min_cases": 8,
        "tag_needs": (TagNeed("topic", "t0", 0.2),),
        "max_drop": 0.1,
    }
    assert not tuner.policy.sets_pass_rate
    tuner.policy = replace(
        tuner.policy, policy=replace(tuner.policy.policy, **needs), reading=Reading(sheet="s")
    )
    drag(tuner, 0, 0.75)
    tuner.policy.save(tmp_path / "policy.toml")
    saved = read_policy(tmp_path / "policy.toml")
    assert {need: getattr(saved.policy, need) for need in needs} == needs
    assert saved.reading.sheet == "s"
    for policy in (tuner.policy, tmp_path / "policy.toml"):
        check = evalcore.check(evalcore.load(table, policy=policy), policy)
        assert (check.holds, check.counts.passed) == (True, 4)


def test_only_the_threshold_that_moved_stops_being_stale():
    run = make_run({name: MetricScores(MetricInfo(name, judge="new"), floats([0, 1])) for name in "ab"})
    start = Decision(
        Policy(dict.fromkeys("ab", Rule(0.5))), tuned_on=dict.fromkeys("ab", ScoringSetup("old"))
    )
    tuner = evalcore.tuner(run, start)
    tuner.thresholds = {"a": 0.6}
    stale = "The policy is stale. b: the judge was old and is now new."
    assert tuner.get_state()["_shown"]["warnings"] == evalcore.check(run, tuner.policy).warnings == [stale]


def test_a_blend_has_a_threshold_and_an_edit_for_other_rows_is_dropped():
    tuner = evalcore.tuner(graded(), BLEND)
    tuner.thresholds = {"Blend": 0.7}
    drag(tuner, 0, 0.1, rows=["a", "b"])
    assert tuner.thresholds == {"a": None, "b": None, "Blend": 0.7}
    assert tuner.get_state()["_shown"]["heard"] == tuner.get_state()["_edit"]["id"]


def test_a_viewer_with_no_kernel_gets_the_counts_the_rules_and_the_warnings():
    run = make_run({"a": [0.2, 0.9, None]}, incomplete="It crashed.")
    text = evalcore.tuner(run)._repr_mimebundle_()[0]["text/plain"]
    assert text.startswith("run: 1 of 3 pass, 1 fail, 1 unscored\n  a ≥ 0.50\nIt crashed.\n")


def test_strict_overrules_a_threshold_and_the_frame_has_each_verdict():
    run = make_run({"a": [1, 0.9, None], "b": [1, 1, 1]}, tags={"verdict": list("xyz")})
    for strict in ("A", ["a"]):
        frame = evalcore.check(run, thresholds={"a": 0.1, "b": None}, strict=strict).to_frame()
        assert list(frame) == ["id", "verdict", "tag.verdict", "score.a", "score.b", "verdict.a"]
        assert frame["verdict"].tolist() == frame["verdict.a"].tolist() == ["pass", "fail", "unscored"]
    for strict, message in [(True, "takes the names"), (["c"], "no metric named")]:
        with pytest.raises(InputError, match=message):
            evalcore.check(run, strict=strict)


def test_recommend_points_to_open_run_which_has_the_labels_of_the_app():
    run = numbered(40)
    for row in range(40):
        give(run, "pass" if row >= 20 else "fail", row=row)
    assert "`evalcore import FILE`" in evalcore.recommend(run).reason
    number = save_run(Workspace(), replace(run, name="night"))
    refusal = evalcore.recommend(run)
    assert refusal.policy is None
    pointer = "labels on 40 cases. To use them, open the run with evalcore.open_run('night')."
    assert pointer in refusal.reason
    assert pointer in repr(refusal)
    for name in ("night", "NIGHT", number, f"#{number}"):
        assert evalcore.open_run(name).to_frame()["label"].tolist() == [0] * 20 + [1] * 20
    saved = evalcore.open_run("night")
    assert evalcore.recommend(saved).policy
    assert "open_run" not in repr(evalcore.recommend(saved, max_false_pass=0.001))


def test_looking_for_a_run_or_its_labels_makes_no_workspace():
    with pytest.raises(InputError, match=r"There is no run .* set EVALCORE_HOME .* use evalcore\.load"):
        evalcore.open_run(__file__)
    assert "open_run" not in evalcore.recommend(numbered()).reason
    assert not workspace_path().exists()


def test_a_name_that_later_runs_took_too_is_refused():
    first, _ = (save_run(Workspace(), make_run({"a": [score]}, name="night")) for score in (1, 0))
    with pytest.raises(InputError, match=r"such as 'night \(2\)'"):
        evalcore.open_run("night")
    assert not evalcore.check(evalcore.open_run(first)).warnings
