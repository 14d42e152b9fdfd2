from dataclasses import replace

import numpy as np
import pytest

from evalcore import recommend
from evalcore.calibration.evidence import label_count
from evalcore.calibration.labelling import Queue
from evalcore.calibration.labels import label_caveats
from evalcore.policy.rules import Policy
from evalcore.run import OVERALL, Labels
from evalcore.store.labels import add_labels
from evalcore.store.workspace import Workspace
from tests.support.labelling import give, labelled, numbered, view


def test_a_label_for_one_metric_leaves_the_overall_queue_alone():
    run = numbered()
    add_labels(Workspace(), [view(run, scope="m").label(3, "fail", Queue.RANDOM)])
    assert list(labelled(run).labels) == ["m"]
    assert view(run).wanted(Queue.RANDOM, Policy.of(run)).all()
    assert not view(run, scope="m").wanted(Queue.RANDOM, Policy.of(run))[3]


def test_a_label_for_a_metric_adds_to_the_overall_labels_that_stand_in():
    run = numbered(100, labels=[0] * 31 + [1] * 31 + [None] * 38)
    before = recommend(run, "m", max_false_pass=0.2)
    give(run, "pass", Queue.DOUBTFUL, row=99, scope="m")
    give(run, "fail", Queue.DOUBTFUL, row=40, scope="m")
    after = labelled(run)
    assert (label_count(after, "m").good, label_count(after, "m").bad) == (32, 31)
    assert "overall labels stand in on 61 other cases" in " ".join(label_caveats(after, "m"))
    assert recommend(after, "m", max_false_pass=0.2).threshold == pytest.approx(before.threshold, abs=0.02)
    assert label_count(after, OVERALL).bad == 31
    assert "1 good and 1 bad" in recommend(after, "m", own_labels=True).reason


def test_picked_labels_for_a_metric_do_not_loosen_its_certificate():
    run = numbered(100, labels=[0] * 40 + [1, 0] * 10 + [1] * 40)
    before = recommend(run, "m", max_false_pass=0.1)
    for row in range(41, 60, 2):
        give(run, "pass", Queue.DOUBTFUL, row=row, scope="m")
    after = recommend(labelled(run), "m", max_false_pass=0.1)
    assert after.threshold == before.threshold > 0.5
    assert "Not counted: 10 of the metric's own labels" in " ".join(after.caveats)


def test_a_metrics_random_queue_that_changes_a_finished_set_makes_it_a_growing_one():
    run = numbered(100, labels=[0] * 100)
    give(run, "fail", scope="m")
    assert not labelled(run).labels_for("m").growing
    give(run, "pass", scope="m")
    assert labelled(run).labels_for("m").growing


def test_a_few_labels_for_the_only_metric_leave_the_gate_on_the_overall_ones():
    run = numbered(100, labels=[0] * 31 + [1] * 31 + [None] * 38)
    own = np.where(np.isin(range(100), [29, 30, 99]), 1, np.nan)
    both = replace(run, labels={**run.labels, "m": Labels(own)})
    assert recommend(both).confusion.false_pass.total == 31


def test_one_overall_label_does_not_displace_those_of_the_only_metric():
    run = numbered(100, labels=[0] * 31 + [1] * 31 + [None] * 38)
    run = replace(run, labels={"m": run.labels[OVERALL]})
    give(run, "pass", row=99)
    assert recommend(labelled(run)).confusion.false_pass.total == 31
