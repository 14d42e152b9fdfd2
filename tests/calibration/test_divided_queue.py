"""The random queue among several people."""

from collections import Counter
from itertools import islice

import numpy as np
import pytest

from evalcore.calibration.labelling import Labelling, Queue
from evalcore.calibration.open_cases import GONE_AFTER_SECONDS, IDLE_AFTER_SECONDS, OpenCases
from evalcore.calibration.progress import credit, team
from evalcore.policy.rules import Policy
from evalcore.run import OVERALL
from evalcore.store.keys import content_keys
from evalcore.store.labels import LabelSettings
from evalcore.store.run_labels import CaseKeys, RunLabels
from tests.support.runs import make_run
from tests.support.simulated_team import Habits, label_together


class Room:
    def __init__(self, cases=1000, double_share=0.0):
        run = make_run({"m": np.linspace(0, 1, cases)})
        self.labels = RunLabels(run, CaseKeys(content_keys(run)))
        self.settings = LabelSettings(double_share)
        self.open_cases = OpenCases()

    def view(self, who):
        return Labelling(self.labels, who, settings=self.settings)

    def case(self, who, now=0):
        return self.view(who).turn(Queue.RANDOM, Policy(), self.open_cases, now).row

    def label(self, who, verdict="pass", now=0):
        row = self.case(who, now)
        self.labels = self.labels.after([self.view(who).label(row, verdict, Queue.RANDOM)])
        self.open_cases.hold(self.view(who).seat(Queue.RANDOM), None, now)
        self.case(who, now)
        return row

    @property
    def certifying(self):
        return set(np.flatnonzero(self.labels.run.labels[OVERALL].at_random))


@pytest.mark.parametrize(("double_share", "fewest", "most"), [(0, 0, 0), (0.2, 0.15, 0.25), (1, 0.99, 1)])
def test_three_people_share_the_cases_and_a_set_share_goes_to_two(double_share, fewest, most):
    room = Room(double_share=double_share)
    times = Counter(room.label(who) for _ in range(200) for who in ("Ana", "Ben", "Cleo"))
    assert max(times.values()) <= 2
    assert fewest <= (times.total() - len(times)) / len(times) <= most
    assert len(room.certifying) >= len(times) - 2
    assert credit(room.labels) == "Ana (200), Ben (200) and Cleo (200)"


def test_one_person_is_never_given_a_case_twice():
    room = Room(20, double_share=1)
    assert len({room.label("Ana") for _ in range(20)}) == len(room.certifying) == 20
    assert room.case("Ana") is None


def test_a_case_that_is_left_open_holds_up_the_sample_and_then_goes_to_another():
    room = Room()
    left = room.case("Ana")
    later = {room.label("Ben", now=GONE_AFTER_SECONDS - 1) for _ in range(3)}
    assert (left in later, room.certifying) == (False, set())
    later.add(room.label("Ben", now=GONE_AFTER_SECONDS))
    assert room.label("Ben", now=GONE_AFTER_SECONDS) == left
    assert room.certifying == {left, *later}
    assert room.case("Ana", now=GONE_AFTER_SECONDS + 1) not in room.certifying


def test_a_slow_reader_keeps_her_case_though_it_also_goes_to_another():
    room = Room()
    slow = room.case("Ana")
    for now in range(0, IDLE_AFTER_SECONDS + 1, 5):
        room.open_cases.keep(room.view("Ana").seat(Queue.RANDOM), slow, now)
    assert room.case("Ben", now - 1) != slow
    assert room.label("Cleo", "pass", now) == slow
    assert room.label("Ana", "fail", now) == slow
    assert room.labels.conflicts(OVERALL).tolist() == [slow]


def test_agreement_is_pooled_for_a_larger_team():
    room = Room(double_share=1)
    for turn in range(61):
        room.label(who := "ABCDE"[turn * turn % 7 % 5], "fail" if who == "A" else "pass", now=turn * 100)
    people = team(room.labels, OVERALL)
    shared = sum(each.compared for each in people.labellers) // 2
    agreed = shared - len(room.labels.conflicts(OVERALL))
    assert 0 < agreed < shared
    assert people.agreement[0].startswith(f"Pairs of labellers agree on {agreed} of {shared} cases.")


@pytest.mark.parametrize("seed", range(5))
def test_however_people_come_and_go_the_sample_is_a_start_of_one_fixed_order(seed):
    """That is all that a certificate needs. benchmarks/team/validity.py counts how often one breaks."""
    rng = np.random.default_rng(seed)
    run = make_run({"m": rng.random(150)})
    good = rng.random(150) < 0.5
    session = label_together(run, good, ~good, Habits(slower=20, leave=0.5), rng)
    waited = 0
    for labels, _ in islice(session, 400):
        given = labels.run.labels[OVERALL]
        in_order = given.at_random[labels.keys.places.argsort()]
        assert in_order[: in_order.sum()].all()
        waited += given.picked.any()
    assert waited
    assert given.at_random.all()
