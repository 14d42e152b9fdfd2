"""The pass rate that is proposed, and `tune --min-pass-rate auto`."""

from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom

from evalcore.analysis.proposed_rate import propose_pass_rate
from evalcore.analysis.record import recorded_status
from evalcore.policy.decision import read_policy
from evalcore.policy.verdicts import apply_policy
from tests.support.command import evalcore
from tests.support.runs import make_run

SAMPLE = Path(__file__).parents[2] / "sample_cases" / "technest_v1.jsonl"


def proposed(passed, total, **fields):
    proposal = propose_pass_rate(
        apply_policy(make_run({"a": [1] * passed + [0] * (total - passed)}, **fields))
    )
    return proposal.rate if proposal else 0


@pytest.mark.parametrize("cases", [10, 40, 110])
def test_an_unchanged_system_reaches_it_19_times_in_20(cases):
    counts = np.arange(cases + 1)
    needed = np.ceil(np.array([proposed(passed, cases) for passed in counts]) * cases - 1e-9)
    misses = [binom.pmf(counts, cases, p) @ binom.cdf(needed - 1, cases, p) for p in np.arange(1, 100) / 100]
    assert 0.01 < max(misses) <= 0.05


def test_groups_leave_more_room_and_more_cases_less():
    groups = [f"g{row // 10}" for row in range(200)]
    assert proposed(140, 200, groups=groups) < proposed(140, 200) < proposed(14_000, 20_000) < 0.7


def test_auto_writes_a_policy_that_its_own_run_meets(tmp_path):
    policy = tmp_path / "policy.toml"
    plain = evalcore("tune", SAMPLE, "-o", policy)
    assert (read_policy(policy).policy.min_pass_rate, evalcore("check", SAMPLE, "--policy", policy).code) == (
        1,
        1,
    )
    found = evalcore("tune", SAMPLE, "--min-pass-rate", "auto", "-o", policy, "--json").json
    decision = read_policy(policy)
    rate = decision.policy.min_pass_rate
    assert 0 < rate == found["min_pass_rate"] == found["proposed_pass_rate"]["rate"]
    assert f"--min-pass-rate auto writes {rate:.0%}." in plain.out
    assert decision.evidence.proposed_pass_rate == rate
    assert recorded_status(decision)[0].words == "The gate holds"
    assert evalcore("check", SAMPLE, "--policy", policy).code == 0


def test_any_other_word_is_refused():
    ran = evalcore("tune", SAMPLE, "--min-pass-rate", "most")
    assert (ran.code, "from 0 to 1, or auto" in ran.err) == (2, True)
