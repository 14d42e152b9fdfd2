"""The cost that `compare` reads is the one that `score` wrote."""

from tests.scoring.given import GRADED_ONLY, write_inputs
from tests.support.command import evalcore


def test_the_cost_of_a_scored_run_reaches_the_comparison(judge, tmp_path, monkeypatch):
    monkeypatch.setenv("JUDGE_PRICE", "50,250")  # A cent a call.
    assert evalcore(*write_inputs(tmp_path, 20, GRADED_ONLY)).code == 0
    results = tmp_path / "results.jsonl"
    (copy := tmp_path / "copy.jsonl").write_bytes(results.read_bytes())
    cost = evalcore("compare", results, copy, "--json").json["judges"]["cost"]
    assert (cost["base"]["dollars"], cost["new"]["dollars"]) == (0.2, 0.2)
