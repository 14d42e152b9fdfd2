"""Made-up people who come and go on the real random queue, with a clock of their own."""

import heapq
from dataclasses import dataclass

from evalcore.calibration.labelling import Labelling, Queue
from evalcore.calibration.open_cases import OpenCases
from evalcore.policy.rules import Policy
from evalcore.store.keys import content_keys
from evalcore.store.labels import LabelSettings
from evalcore.store.run_labels import CaseKeys, RunLabels

SIGN_SECONDS = 6


@dataclass(frozen=True)
class Habits:
    """What people do when they meet a hard case."""

    slower: float = 1  # So many times as long.
    leave: float = 0  # The chance that they close the tab, and come back minutes later.
    skippers: int = 0  # So many of them skip it.


def label_together(run, good, hard, habits, rng, people=5, double_share=0.1):
    """Yields the run's labels after each verdict, with the rows that anyone has walked away from."""
    labels = RunLabels(run, CaseKeys(content_keys(run)))
    open_cases = OpenCases()
    settings = LabelSettings(double_share)
    left_open = set()
    # When, who, the row on their screen, and when they will be done with it.
    events = [(rng.uniform(0, 120), person, None, 0) for person in range(people)]
    heapq.heapify(events)
    while events:
        now, person, row, done = heapq.heappop(events)
        view = Labelling(labels, f"Person {person}", settings=settings)
        seat = view.seat(Queue.RANDOM)
        if row is not None and now < done:
            open_cases.keep(seat, row, now)
        elif row is not None:
            verdict = "skip" if hard[row] and person < habits.skippers else "pass" if good[row] else "fail"
            labels = labels.after([view.label(row, verdict, Queue.RANDOM)])
            open_cases.hold(seat, None, now)
            yield labels, left_open
            heapq.heappush(events, (now, person, None, 0))
            continue
        else:
            turn = view.turn(Queue.RANDOM, Policy(), open_cases, now)
            if (row := turn.row) is None:
                if turn.waiting:
                    heapq.heappush(events, (now + SIGN_SECONDS, person, None, 0))
                continue
            if rng.random() < (max(habits.leave, 0.02) if hard[row] else 0.02):
                left_open.add(row)
                heapq.heappush(events, (now + rng.uniform(30, 600), person, None, 0))
                continue
            done = now + rng.exponential(10) * (habits.slower if hard[row] else 1)
        heapq.heappush(events, (min(now + SIGN_SECONDS, done), person, row, done))
