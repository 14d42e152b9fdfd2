"""A policy file's evidence: kept as numbers, read from earlier formats, and shown only where it applies."""

import html
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import evalcore as library
from evalcore.analysis.gate import Check, decide
from evalcore.analysis.record import recorded_status
from evalcore.calibration import recorded
from evalcore.calibration.applied import earlier_grounds
from evalcore.calibration.evidence import UNCHECKED, findings_on
from evalcore.errors import InputError
from evalcore.policy.decision import parse_policy, policy_text
from evalcore.policy.rules import Policy, Rule, TagNeed
from evalcore.policy.verdicts import apply_policy
from evalcore.run import OVERALL
from evalcore.store.decisions import Grounds, list_decisions, rename_decision, save_decision
from evalcore.store.workspace import Workspace
from tests.support.command import evalcore
from tests.support.runs import make_run

PROMISE = "at most 20% of bad answers pass, with 95% confidence."
# As `evalcore tune steps.csv --max-false-pass 0.2` wrote it before format 3, less two of its caveats.
IN_SENTENCES = """\
# An evalcore policy. Scores run from 0 to 1, and 1 is best.
# A threshold is a minimum; "none" is score-only.
version = 1
name = "s"
min_pass_rate = 1.0

[metrics.a]
threshold = 0.54

[evidence]
run = "steps"
passed = 46
failed = 54
unscored = 0
findings = [
    "The gate fails. 46 of 100 cases pass (46%), and 100% must.",
    "With a at 0.54, at most 20% of bad answers pass, with 95% confidence.",
    "On new answers, expect it to pass about 12% of bad ones and block 1% of good ones (cross-validated).",
    "On the labels it passes 6 of 60 bad answers and blocks 0 of 40 good ones (0%, likely 0% to 9%).",
    "It is for a finished set of labels: adding labels until the result looks good voids it.",
]
checksum = 3490850054

[evidence.expected]
false_pass = 0.123333
false_block = 0.012195
bad_share = 0.157741
"""


def steps(**fields):
    return make_run({"a": np.arange(100) / 100}, labels=np.arange(100) >= 60, name="steps", **fields)


def parsed(text):
    return parse_policy(text.encode(), "policy.toml")


@pytest.fixture(scope="module")
def in_numbers():
    return policy_text(library.recommend(steps(), max_false_pass=0.2).policy)


@pytest.fixture(params=["numbers", "sentences"])
def either(request, in_numbers):
    return in_numbers if request.param == "numbers" else IN_SENTENCES


@pytest.fixture
def report(tmp_path, monkeypatch):
    """The text of the report on `steps`, under a policy file with this text."""
    monkeypatch.chdir(tmp_path)

    def written(policy, *flags, labelled=True):
        labels = [("pass" if row >= 60 else "fail") * labelled for row in range(100)]
        rows = [f"c{row},{row / 100},{label}" for row, label in enumerate(labels)]
        Path("steps.csv").write_text("\n".join(["id,score.a,label", *rows]))
        Path("policy.toml").write_text(policy)
        assert evalcore("report", "steps.csv", "--policy", "policy.toml", *flags, "-o", "r.html").code == 0
        return html.unescape(
            Path("r.html").read_text("utf-8").partition("<body>")[2].partition("<footer>")[0]
        )

    return written


def test_the_evidence_is_numbers_under_named_keys(in_numbers):
    file = tomllib.loads(in_numbers)
    evidence = file["evidence"]
    assert (file["version"], evidence["run"], evidence["passed"]) == (3, "steps", 46)
    assert "findings" not in evidence
    assert (evidence["labels"]["good"], evidence["labels"]["bad"]) == (40, 60)
    wilson = {"count": 6, "total": 60, "low": 0.0466, "high": 0.2015}
    assert evidence["labels"]["false_pass"] == pytest.approx(wilson, abs=1e-4)
    certificate = {"max_false_pass": 0.2, "confidence": 0.95, "labels": 60}
    assert evidence["tuning"] == [{"metrics": ["a"], "aim": "certificate", "certificate": certificate}]


@pytest.mark.parametrize(
    "aim", [{}, {"cost": 3}, {"max_false_pass": 0.2}, {"max_bad_share": 0.3}, {"blend": True}]
)
def test_the_numbers_give_back_what_the_recommendation_said(aim):
    scores = {"a": np.arange(100) / 100, "b": (np.arange(100) + np.arange(100) % 7 * 9) / 160}
    run = make_run(scores, labels=np.arange(100) >= 60, groups=[str(row % 50) for row in range(100)])
    advice = library.recommend(run, **aim)
    decision = parsed(policy_text(advice.policy))
    assert decision == advice.policy
    assert recorded.is_chosen_here(library.check(run, decision))
    told = " ".join(recorded.details(decision))
    assert all(caveat in told for caveat in advice.caveats if "groups" not in caveat)
    assert "50 groups" in told
    assert next(sentence for sentence in advice.sentences if "(cross-validated)" in sentence) in told
    assert advice.confusion.false_pass.text("bad answer") in told
    promises = [guarantee.partition(", at most")[2] for guarantee in recorded.guarantees(decision)]
    assert promises == ([advice.sentences[0].partition(", at most")[2]] if advice.bound else [])


@pytest.mark.parametrize(
    "needs",
    [
        {"min_pass_rate": 0.4},
        {"min_pass_rate": 0.6},
        {"min_cases": 200},
        {"min_pass_rate": 0.4, "tag_needs": (TagNeed("half", "odd", 0.9),)},
        {"min_pass_rate": 0.4, "tag_needs": (TagNeed("half", "neither"),)},
    ],
)
def test_the_gates_answer_is_told_again_from_the_counts(needs):
    run = steps(tags={"half": ["even", "odd"] * 50})
    policy = Policy({"a": Rule(0.5)}, **needs)
    check = Check(apply_policy(run, policy))
    assert recorded_status(parsed(policy_text(decide(run, policy)))) == (check.status, check.reason)


def test_either_format_is_saved_again_as_it_was(either):
    assert policy_text(parsed(either)) == either
    save_decision(Workspace(), "fingerprint", parsed(either), Grounds())
    rename_decision(Workspace(), *list_decisions(Workspace()), "Renamed")
    (entry,) = list_decisions(Workspace())
    assert entry.decision == replace(parsed(either), name="Renamed")
    assert recorded_status(entry.decision)[1] == "46 of 100 cases pass (46%), and 100% must."
    assert [guarantee.endswith(PROMISE) for guarantee in recorded.guarantees(entry.decision)] == [True]
    assert "6 of 60 bad answers" in " ".join(recorded.details(entry.decision))


@pytest.mark.parametrize("labelled", [True, False])
def test_either_format_is_shown_in_the_report(either, report, labelled):
    text = report(either, labelled=labelled)
    assert "<strong>16%</strong> of new answers that pass are bad" in text
    assert [text.count(words) for words in (PROMISE, "6 of 60", "finished set of labels")] == [1, 1, 1]
    assert ("This run has no labels, so these figures are from steps" in text) != labelled


def test_a_guarantee_is_carried_into_a_new_decision_with_its_run(either):
    other = replace(steps(), name="later", labels={})
    carried = saved_again(other, parsed(either))
    (guarantee,) = recorded.guarantees(carried)
    assert guarantee.startswith("When it was chosen, on steps: With")
    found = findings_on(library.check(other, carried))
    assert (found.guarantees, found.tuning[0]) == ([], guarantee)


def saved_again(run, earlier):
    grounds = earlier_grounds(run, earlier.policy, earlier)
    return parsed(policy_text(recorded.with_grounds(decide(run, earlier.policy), run, grounds)))


def test_saving_an_edited_file_in_sentences_does_not_certify_it():
    edited = parsed(IN_SENTENCES.replace("threshold = 0.54", "threshold = 0.54\nflaky = true"))
    found = findings_on(library.check(steps(), saved_again(steps(), edited)))
    assert (found.guarantees, found.tuning[-1]) == ([], UNCHECKED)


@pytest.mark.parametrize("setting", ["0.3", "0.541", '"none"', "0.54\nstrict = true"])
def test_evidence_for_other_thresholds_is_not_shown(either, report, setting):
    edited = either.replace("threshold = 0.54", f"threshold = {setting}")
    text = report(edited)
    assert "The policy has changed since the thresholds were chosen on steps" in text
    assert not any(words in text for words in (PROMISE, "of new answers that pass", "6 of 60"))
    assert earlier_grounds(steps(), parsed(edited).policy, parsed(edited)) == []
    assert not recorded.describes_policy(parsed(policy_text(parsed(edited))))


def test_nor_is_it_under_a_flag_that_moves_a_threshold(either, report):
    assert PROMISE not in report(either, "--threshold", "a=0.3")


@pytest.mark.parametrize(
    ("edit", "applies"),
    [
        ("lower_is_better = true", False),
        ('judge = "another"', False),
        ("[metrics.b]\nthreshold = 0.5", False),
        ('[metrics.b]\nthreshold = "none"', True),
        ('[[tag_needs]]\ntag = "topic"\nvalue = "prices"\nmin_pass_rate = 1.0', True),
    ],
)
def test_only_an_edit_that_can_change_a_cases_verdict_outdates_it(in_numbers, edit, applies):
    edited = parsed(in_numbers.replace("threshold = 0.54", f"threshold = 0.54\n{edit}"))
    assert recorded.describes_policy(edited) == applies


def test_the_checksums_of_a_stored_file_stay_the_same(in_numbers):
    assert parsed(in_numbers).evidence.rules_checksum == 1822459815
    sealed = 'version = 3\n[evidence]\nrun = "v1"\npassed = 1\nfailed = 2\nunscored = 0\nrules_checksum = 7'
    assert parsed(f"{sealed}\nseal = 3789358597").evidence.failed == 2


def test_a_guarantee_for_other_labels_is_not_put_beside_the_new_figures(in_numbers):
    relabelled = make_run({"a": np.arange(100) / 100}, labels=np.arange(100) >= 80, name="steps")
    found = findings_on(library.check(relabelled, parsed(in_numbers)))
    assert (found.guarantees, found.cards[1].small_print[:8]) == ((), "26 of 80")
    assert found.tuning[0].endswith(PROMISE)


def test_a_gate_chosen_on_a_metrics_own_labels_leads_with_the_errors_to_expect():
    run = replace(steps(), labels={"a": steps().labels[OVERALL]})
    decision = parsed(policy_text(library.recommend(run, max_false_pass=0.2).policy))
    for each in (decision, saved_again(run, decision)):
        assert [card.figure for card in findings_on(library.check(run, each)).cards] == ["16%", "12%", "1%"]


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("max_false_pass = 0.2", "max_false_pass = 0.02", "its evidence was changed after it was written"),
        ("passed = 46", "passed = 64", "its evidence was changed after it was written"),
        ("seal = ", "# seal = ", "its evidence was changed after it was written"),
        ("rules_checksum = ", "# rules_checksum = ", "its evidence was changed after it was written"),
        ("passed = 46", "passed = -1", "evidence.passed: input should be greater than or equal to 0"),
        ("passed = 46", "", "evidence.passed: field required"),
        ("good = 40", "good = 40\ngod = 4", "evidence.labels.god is not a setting"),
        ("count = 6\ntotal = 60", "count = 61\ntotal = 60", "false_pass: count cannot be above total"),
        (
            "confidence = 0.95",
            'confidence = "high"',
            "certificate.confidence: input should be a valid number",
        ),
        ("max_false_pass = 0.2", "", "it needs either max_false_pass or max_bad_share"),
    ],
)
def test_edited_or_damaged_evidence_is_refused_with_the_way_out(in_numbers, before, after, message):
    damaged = in_numbers.replace(before, after)
    with pytest.raises(InputError, match=r"^policy\.toml: .*delete its \[evidence\] tables") as refusal:
        parsed(damaged)
    assert message in str(refusal.value)
    assert parsed(damaged.partition("[evidence]")[0]).policy == parsed(in_numbers).policy


@pytest.mark.parametrize("value", ["3", '"good"', "[1]", "[[1]]", "{}"])
def test_evidence_that_is_no_table_of_counts_is_refused(value):
    with pytest.raises(InputError, match=r"^policy\.toml: evidence"):
        parsed(f"version = 3\nevidence = {value}")
