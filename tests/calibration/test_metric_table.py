import numpy as np

from evalcore.calibration.confusion import confusion
from evalcore.calibration.judge_quality import metric_table
from evalcore.cli.metric_table import print_metric_table
from evalcore.policy.rules import Policy, Rule
from tests.support.judges import GOOD, GRADES
from tests.support.runs import make_run

SCORES = np.divide(GRADES, 10)
RUN = make_run({"turned": 1 - SCORES, "flat": [1] * 40, "fair": SCORES}, labels=GOOD)
POLICY = Policy({"fair": Rule(0.5), "flat": Rule(1.0)})


def test_each_metric_has_a_row_and_the_best_is_first():
    table = metric_table(RUN, POLICY).set_index("metric")
    assert table["rating"].to_dict() == {"fair": "well", "flat": "maybe not", "turned": "backwards"}
    assert list(table.index) == ["fair", "flat", "turned"]
    cells = confusion(RUN, POLICY, "fair")
    fair = table.loc["fair", ["false_pass", "false_block", "alone_bad", "alone_good"]]
    assert fair.tolist() == [cells.false_pass.share, cells.false_block.share, 10, 9]
    assert table.loc["flat", ["rule", "bad_with_full_marks", "alone_bad"]].tolist() == ["1.00", 12, 0]
    assert np.isnan(table.loc["turned", "false_pass"])


def test_a_blend_has_a_row_too():
    policy = Policy({"Blend": Rule(0.75)}, blends={"Blend": {"fair": 1, "flat": 1}})
    assert metric_table(RUN, policy).set_index("metric").loc["Blend", "false_pass"] == 2 / 12


def test_thirty_judges_print_a_line_each_and_no_labels_print_nothing(capsys):
    rng = np.random.default_rng(0)
    judges = {f"judge-{number}": (SCORES + rng.normal(0, 0.1, 40)).clip(0, 1) for number in range(30)}
    print_metric_table(make_run(judges), Policy())
    assert not capsys.readouterr().out
    run = make_run(judges, labels=GOOD)
    print_metric_table(run, Policy.of(run))
    lines = [line for line in capsys.readouterr().out.splitlines() if "judge-" in line]
    assert [line.count("%") for line in lines] == [2] * 30
