"""A policy means the same to the command and to Python, and on every file that was written under it."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import evalcore as library
from evalcore.errors import InputError
from tests.support.command import evalcore

SAMPLE = Path(__file__).parents[2] / "sample_cases/technest_v1.jsonl"
FAULTS = "version = 1\n[metrics.errors]\nthreshold = 0.6\nlower_is_better = true\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).write_text(text)
    return name


@pytest.mark.parametrize("header", ["id,score.errors", "ID,Score.Errors"])
def test_the_policy_gives_the_direction(header):
    file, policy = write("a.csv", f"{header}\n1,0.9\n2,0.8\n3,0.1"), write("p.toml", FAULTS)
    printed = evalcore("check", file, "--policy", policy, "--json").json
    assert (printed["passed"], printed["stale"]) == (1, [])
    for run in (library.load(file), library.load(file, lower_is_better=header.split(".")[1])):
        assert library.check(run, policy).to_dict() == printed
        assert not library.check(run, policy)
        assert library.compare(run, run, policy).passes[0].sum() == 1


def test_the_policy_gives_the_scale():
    policy = write("p.toml", "version = 1\n[metrics.a]\nthreshold = 0.5\nscale = [1, 5]")
    assert not library.check(library.load(write("a.csv", "id,score.a\n1,1")), policy)
    with pytest.raises(InputError, match="outside the policy's scale"):
        library.check(library.load(write("a.csv", "id,score.a\n1,0.5")), policy)


def test_a_run_that_is_read_the_other_way_makes_the_policy_stale():
    file, policy = write("a.csv", "id,score.errors\n1,0.9"), write("p.toml", FAULTS)
    ran = evalcore("check", file, "--policy", policy, "--higher-is-better", "errors", "--json")
    assert "lower is better and is now 0 to 1" in ran.json["stale"][0]


def test_a_tag_need_takes_a_number_and_any_letter_case():
    need = '[[tag_needs]]\ntag = "Tier"\nvalue = 1\nmin_pass_rate = 1.0'
    policy = write("p.toml", f"version = 1\nmin_pass_rate = 0.5\n[metrics.a]\nthreshold = 0.5\n{need}")
    file = write("a.csv", "id,tier,score.a\n1,1,1\n2,1,1\n3,2,0")
    assert evalcore("check", file, "--policy", policy).code == 0


def test_a_tuned_policy_reads_the_file_that_it_was_tuned_on():
    rows = "".join(f"{row},{2 + row % 2 * 2},3,{row % 2}\n" for row in range(40))
    file = write("a.csv", "id,score.a,score.b,label\n" + rows)
    assert evalcore("tune", file, "--scale", "1:5", "--metric", "a", "-o", "p.toml").code == 0
    assert evalcore("check", file, "--policy", "p.toml", "--json").json["passed"] == 20


@pytest.mark.parametrize("flags", [["--strict", "Correctness"], []])
def test_an_export_keeps_its_verdicts_when_rows_are_deleted_and_sorted(flags):
    evalcore("export", SAMPLE, *flags, "-o", "all.csv")
    table = pd.read_csv("all.csv", dtype=str).iloc[:0:-1]
    table.to_csv("some.csv", index=False)
    assert evalcore("check", "some.csv", "--json").json["passed"] == (table["verdict"] == "pass").sum() > 0


def test_an_export_of_a_file_has_the_saved_labels():
    file = write("a.csv", "id,input,score.a,label\n1,q,1,pass\n2,r,0,")
    evalcore("labels", "import", file, write("l.csv", "id,label\n1,fail\n2,fail"))
    evalcore("export", file, "-o", "out.csv")
    assert pd.read_csv("out.csv")["label"].tolist() == ["fail", "fail"]


@pytest.mark.parametrize(
    "command",
    [
        "labels export {} -o",
        "tune {} -o",
        "report {} -o",
        "export {} -o",
        "check {} --junit",
        "check {} --markdown",
    ],
)
def test_no_command_writes_over_its_input(command):
    shutil.copy(SAMPLE, "a.csv")
    ran = evalcore(*command.format("a.csv").split(), "./a.csv")
    assert (ran.code, Path("a.csv").read_bytes()) == (2, SAMPLE.read_bytes())
    assert "being read" in ran.err


@pytest.mark.parametrize("flags", [[], ["--by", "system"], ["--between", "1", "2"]])
def test_two_systems_that_share_their_ids_are_compared(flags):
    file = write("a.csv", "id,System,score.a\n1,A,0.9\n2,A,0.2\n1,B,0.8\n2,B,0.9")
    printed = evalcore("compare", file, *flags, "--json").json
    assert (printed["matched"], printed["fixed_ids"]) == (2, ["2"])


@pytest.mark.parametrize("output", ["r.csv", "r.xlsx", "r.jsonl"])
def test_score_maps_columns_and_writes_the_format_that_is_named(output):
    suite = write("s.toml", '[[metric]]\nname = "same"\ntype = "exact_match"\ninclude_reason = true')
    cases = write("c.csv", "Frage;Antwort;Soll\nq;a;a\nr;a;b")
    roles = ["Frage=input", "Antwort=actual_output", "Soll=expected_output"]
    ran = evalcore("score", cases, "--suite", suite, "-o", output, *(f"--column={role}" for role in roles))
    assert ran.code == 0, ran.err
    assert Path(output).read_bytes()[:2] == {"r.csv": b"\xef\xbb", "r.xlsx": b"PK", "r.jsonl": b'{"'}[output]
    assert library.load(output).to_frame()["score.same"].tolist() == [1, 0]


@pytest.mark.parametrize("command", ["tune", "report"])
def test_a_policy_for_other_results_is_refused(command):
    ran = evalcore(command, SAMPLE, "--policy", write("p.toml", FAULTS), "-o", "out")
    assert (ran.code, Path("out").exists()) == (2, False)
    assert "The policy needs errors" in ran.err


def test_tuning_one_metric_leaves_another_stale():
    policy = write("p.toml", 'version = 1\n[metrics.Correctness]\nthreshold = 0.5\njudge = "older"')
    evalcore("tune", SAMPLE, "--policy", policy, "--metric", "Expected Facts", "-o", policy)
    printed = evalcore("check", SAMPLE, "--policy", policy, "--json").json
    assert printed["metrics"]["Expected Facts"]["threshold"]
    assert "the judge was older" in printed["stale"][0]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", "p.toml"], "It is a policy"),
        (["check", SAMPLE.with_name("suite.toml")], "It is a suite"),
        (["chek", SAMPLE], "did you mean 'check'"),
    ],
)
def test_a_slip_is_named(arguments, words):
    write("p.toml", f"# Ours\n{FAULTS}")
    ran = evalcore(*arguments)
    assert ran.code == 2
    assert words in ran.err
