import random
import subprocess
import sys

import numpy as np
import pytest

from evalcore.calibration.labelling import Labelling, Queue, next_goal
from evalcore.calibration.labels import random_values
from evalcore.policy.rules import Policy
from evalcore.run import OVERALL
from evalcore.store.labels import add_labels, labels_revision, latest_labels, with_workspace_labels
from evalcore.store.workspace import Workspace
from tests.support.runs import make_run


def answers(texts, labels=None):
    return make_run({"m": np.linspace(0, 1, len(texts))}, texts={"actual_output": list(texts)}, labels=labels)


def numbered(size=30, labels=None):
    return answers([f"answer {number}" for number in range(size)], labels)


def view(run, who="Ana", scope=OVERALL):
    merged = with_workspace_labels(Workspace(), run)
    return Labelling(run, merged, latest_labels(Workspace(), run), scope, who)


def give(run, verdict, queue=Queue.RANDOM, who="Ana", row=None, note=""):
    labelling = view(run, who)
    row = labelling.waiting(queue, Policy.of(run))[0] if row is None else row
    add_labels(Workspace(), [labelling.label(row, verdict, queue, note)])
    return row


def merged(run):
    return view(run).run.labels[OVERALL]


def certifying(run):
    return set(np.flatnonzero(~np.isnan(random_values(merged(run)))))


def test_a_label_follows_its_answer_and_not_its_position():
    before = labels_revision(Workspace())
    give(answers("abc"), "fail", row=0)
    assert labels_revision(Workspace()) != before
    np.testing.assert_equal(merged(answers("xbca")).values, [np.nan, np.nan, np.nan, 0])
    assert not view(answers("xyz")).run.labels


def test_undo_goes_back_a_step_at_a_time():
    run = numbered()
    first, second = give(run, "pass"), give(run, "fail")
    give(run, "fail", Queue.DOUBTFUL, row=first)
    for expected in ([1, 0], [1, np.nan]):
        add_labels(Workspace(), [view(run).undo()])
        np.testing.assert_equal(merged(run).values[[first, second]], expected)
    add_labels(Workspace(), [view(run).undo()])
    assert view(run).undo() is None
    assert give(run, "pass") == first


def test_random_labels_grow_and_certify_and_a_skip_leaves_no_gap():
    run = numbered()
    rows = [give(run, verdict) for verdict in ("pass", "skip", "fail")]
    assert certifying(run) == {rows[0], rows[2]}
    assert merged(run).growing


def test_picking_cases_does_not_change_which_are_drawn(tmp_path, monkeypatch):
    run = numbered()
    drawn = [give(run, "pass") for _ in range(8)]
    monkeypatch.setenv("EVALCORE_HOME", str(tmp_path / "other"))
    for row in (drawn[2], drawn[7]):
        give(run, "fail", Queue.DOUBTFUL, row=row)
    assert certifying(run) == set()
    assert [give(run, "pass") for _ in range(3)] == [drawn[0], drawn[1], drawn[3]]
    assert certifying(run) == set(drawn[:4])


def test_in_a_later_run_old_labels_wait_for_the_changed_cases():
    old = numbered()
    for _ in range(12):
        give(old, "pass")
    new = answers([f"answer {number}" + "!" * (number % 2) for number in range(30)])
    carried = set(np.flatnonzero(merged(new).values == 1))
    assert certifying(new) < carried
    while not carried <= certifying(new):
        assert give(new, "fail") % 2 == 1


def test_copies_share_a_label_but_are_one_draw():
    run = answers(["the same"] * 20 + [f"other {number}" for number in range(20)])
    while give(run, "fail") >= 20:
        pass
    assert (merged(run).values[:20] == 0).all()
    assert 1 <= len(certifying(run) & set(range(20))) < 5


def test_two_labellers_agreement_and_conflicts():
    run = numbered()
    rows = [give(run, verdict) for verdict in ("pass", "pass", "fail", "fail")]
    assert [give(run, said, Queue.SECOND_OPINION, "Ben") for said in ("pass", "fail", "fail", "fail")] == rows
    assert view(run).agreement.sentences == ("Ana and Ben agree on 3 of 4 cases.",)
    assert merged(run).values[rows[1]] == 0
    assert "disagree on 1 of" in view(run).run.notes[0]
    assert give(run, "pass", Queue.CONFLICTS, "Ben") == rows[1]
    assert view(run).agreement.conflicts.empty
    assert certifying(run) == set(rows)


def test_the_files_labels_count_as_a_labellers_and_ten_in_common_give_a_kappa():
    run = numbered(10, labels=[1] * 5 + [0] * 5)
    for row in range(10):
        give(run, "pass" if row < 6 else "fail", Queue.SECOND_OPINION, row=row)
    assert "agree on 9 of 10 cases. They agree almost fully (kappa 0.80" in view(run).agreement.sentences[0]
    assert view(run).agreement.conflicts.index.tolist() == [5]


def test_the_doubtful_queue_offers_disagreements_then_the_line_and_corrects_the_file():
    run = numbered(11, labels=[1, 0] + [None] * 9)
    assert [give(run, "fail", Queue.DOUBTFUL), give(run, "pass", Queue.DOUBTFUL)] == [0, 5]
    assert merged(run).values[0] == 0
    assert "second look changed 1" in view(run).run.notes[0]
    assert (certifying(run), merged(run).growing) == ({0, 1}, False)


def test_changing_a_random_label_that_the_judge_disputes_is_noted():
    run = numbered()
    row = give(run, "fail")
    give(run, "fail", Queue.DOUBTFUL, row=row)
    assert not view(run).run.notes
    give(run, "pass", Queue.DOUBTFUL, row=row)
    assert view(run).run.notes[0].startswith("A second look changed 1 of the random labels.")


def test_a_label_for_one_metric_leaves_the_overall_queue_alone():
    run = numbered()
    add_labels(Workspace(), [view(run, scope="m").label(3, "fail", Queue.RANDOM)])
    assert list(view(run).run.labels) == ["m"]
    assert len(view(run).waiting(Queue.RANDOM, Policy.of(run))) == 30
    assert 3 not in view(run, scope="m").waiting(Queue.RANDOM, Policy.of(run))


def test_skipping_a_second_look_keeps_the_label_and_its_note():
    run = numbered()
    row = give(run, "pass", note="terse")
    give(run, "skip", Queue.DOUBTFUL, row=row)
    assert view(run).mine[["verdict", "note", "draw"]].to_numpy().tolist() == [["pass", "terse", "queue"]]


@pytest.mark.parametrize(
    ("labels", "goal"),
    [
        (None, "10 more labels to get a first recommendation"),
        ([1] * 20 + [0] + [None] * 79, "2 more bad answers to get a first"),
        (
            [1] * 27 + [0] * 27 + [None] * 46,
            "At least 11 more bad answers to certify 10%. At the rate so far that is about 22 more labels.",
        ),
    ],
)
def test_what_the_next_labels_buy(labels, goal):
    assert next_goal(numbered(100, labels), OVERALL)[1].startswith(goal)


# Forks come from a fresh interpreter, which has imported everything and has no threads of pytest's.
LABEL_UNTIL_KILLED = """
import itertools, os, signal, sys, time
from evalcore.store.labels import Label, add_labels
from evalcore.store.workspace import Workspace

for life, delay in enumerate(sys.argv[1:]):
    started, tell = os.pipe()
    if (child := os.fork()) == 0:
        for key in itertools.count(life * 10**6):
            add_labels(Workspace(), [Label(key, "", "Ana", "pass", "queue")])
            os.write(1, b"%d " % key)
            os.write(tell, b".")
    os.close(tell)
    os.read(started, 1)  # However busy the machine, each kill lands among writes.
    time.sleep(float(delay))
    os.kill(child, signal.SIGKILL)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
    os.close(started)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_every_acknowledged_label_survives_fifty_kills():
    rng = random.Random(0)
    delays = [str(rng.uniform(0, 0.03)) for _ in range(50)]
    done = subprocess.run(
        [sys.executable, "-c", LABEL_UNTIL_KILLED, *delays], capture_output=True, check=True
    )
    acknowledged = set(map(int, done.stdout.split()))
    with Workspace().connect() as db:
        saved = {key for (key,) in db.execute("SELECT case_key FROM labels")}
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    assert len(acknowledged) >= 50
    assert acknowledged <= saved
    assert len(saved - acknowledged) <= 50  # At most the one in flight at each kill.
