"""What a notebook shows of a check."""

import evalcore
from evalcore.notebook import results
from evalcore.policy.decision import Decision
from evalcore.policy.rules import Policy, Rule
from tests.support.judges import GOOD, GRADES
from tests.support.runs import floats, make_run


def test_a_check_shows_the_weights_and_the_bad_share(monkeypatch):
    shown = []
    monkeypatch.setattr(results, "_display", shown.append)
    run = make_run(dict.fromkeys("ab", floats(GRADES) / 10), labels=GOOD)
    results._show_check(
        evalcore.check(run, Decision(Policy({"Blend": Rule(0.5)}, blends={"Blend": {"a": 3, "b": 1}})))
    )
    assert "is 75% a and 25% b." in shown[0]["text/html"]
    assert "2 of 21" in shown[0]["text/plain"]
