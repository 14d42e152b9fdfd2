import pytest

from evalcore import recommend
from evalcore.calibration.progress import next_goal
from evalcore.run import OVERALL
from tests.support.labelling import numbered
from tests.support.runs import make_run


@pytest.mark.parametrize(
    ("labels", "goal"),
    [
        (None, "10 more labels to get a first recommendation"),
        ([1] * 20 + [0] + [None] * 79, "2 more bad answers to get a first"),
        ([1] * 100, "A recommendation takes 10 labels, with 3 of each kind. The run has too few cases left"),
        (
            [0] * 27 + [None] * 46 + [1] * 27,
            "There are enough bad answers to limit false passes to 20%. At least 11 more bad answers to"
            " certify 10%. At the rate so far that is about 22 more labels.",
        ),
        (
            [0] * 27 + [None] * 10 + [1] * 63,
            "There are enough bad answers to limit false passes to 20%. A limit of 10% is out of reach"
            " at the rate so far, because the run has too few cases left.",
        ),
        ([1] * 27 + [None] * 46 + [0] * 27, "The judge does no better than chance"),
    ],
)
def test_what_the_next_labels_buy(labels, goal):
    assert next_goal(numbered(100, labels), OVERALL, ("m",)).sentence.startswith(goal)


@pytest.mark.parametrize(("unlabelled", "offered"), [(0, False), (100, False), (5000, True)])
def test_no_goal_is_offered_that_bad_answers_with_full_marks_rule_out(unlabelled, offered):
    scores = [1.0] * 9 + [0.3] * 65 + [0.9] * 403 + [0.9] * unlabelled
    run = make_run({"m": scores}, labels=[0] * 74 + [1] * 403 + [None] * unlabelled)
    goal = next_goal(run, OVERALL, ("m",))
    assert (goal.progress is not None) == offered
    assert ("to certify 20%" if offered else "full marks to 9 of 74 bad answers") in goal.sentence
    assert recommend(run, "m", max_false_pass=0.3).policy
    assert goal.sentence.startswith("There are enough bad answers to limit false passes to 30%.")
