import random
import subprocess
import sys
from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalcore import recommend
from evalcore.calibration.labelling import Queue
from evalcore.calibration.labels import label_caveats, random_values
from evalcore.calibration.open_cases import OpenCases
from evalcore.calibration.progress import team
from evalcore.errors import InputError
from evalcore.policy.rules import Policy
from evalcore.run import OVERALL, Opinion
from evalcore.store.keys import content_keys
from evalcore.store.labels import Label, add_labels
from evalcore.store.run_labels import CaseKeys, RunLabels
from evalcore.store.workspace import Workspace
from tests.support.labelling import answers, give, labelled, numbered, view


def merged(run):
    return labelled(run).labels[OVERALL]


def conflicts(run):
    return view(run).labels.conflicts(OVERALL).tolist()


def agreement(run):
    return team(view(run).labels, OVERALL).agreement


def certifying(run):
    return set(np.flatnonzero(~np.isnan(random_values(merged(run)))))


def test_a_label_follows_its_answer_and_not_its_position():
    give(answers("abc"), "fail", row=0)
    np.testing.assert_equal(merged(answers("xbca")).values, [np.nan, np.nan, np.nan, 0])
    assert not labelled(answers("xyz")).labels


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
    assert agreement(run) == ("Ana and Ben agree on 3 of 4 cases.",)
    assert merged(run).values[rows[1]] == 0
    assert "disagree on 1 of" in merged(run).caveats[0]
    assert give(run, "pass", Queue.CONFLICTS, "Ben") == rows[1]
    assert conflicts(run) == []
    assert agreement(run) == ("Ana and Ben agree on 3 of 4 cases.",)  # Talking it over does not raise it.
    assert certifying(run) == set(rows)


def test_the_files_labels_count_as_a_labellers_and_ten_in_common_give_a_kappa():
    run = numbered(10, labels=[1] * 5 + [0] * 5)
    for row in range(10):
        give(run, "pass" if row < 6 else "fail", Queue.SECOND_OPINION, row=row)
    assert "agree on 9 of 10 cases. They agree almost fully (kappa 0.80" in agreement(run)[0]
    assert conflicts(run) == [5]


def test_the_doubtful_queue_offers_disagreements_then_the_line_and_corrects_the_file():
    run = numbered(11, labels=[1, 0] + [None] * 9)
    assert [give(run, "fail", Queue.DOUBTFUL), give(run, "pass", Queue.DOUBTFUL)] == [0, 5]
    assert merged(run).values[0] == 0
    assert "second look changed 1" in merged(run).caveats[1]
    assert (certifying(run), merged(run).growing) == ({0, 1}, False)


def test_changing_a_random_label_that_the_judge_disputes_is_noted():
    run = numbered()
    row = give(run, "fail")
    give(run, "fail", Queue.DOUBTFUL, row=row)
    assert not merged(run).caveats
    give(run, "pass", Queue.DOUBTFUL, row=row)
    assert merged(run).caveats[0].startswith("A second look changed 1 of the random labels.")


def test_skipping_a_second_look_keeps_the_label_and_its_note():
    run = numbered()
    row = give(run, "pass", note="terse")
    give(run, "skip", Queue.DOUBTFUL, row=row)
    (label,) = view(run).labels.standing
    assert (label.verdict, label.note, label.draw) == ("pass", "terse", "queue")


def test_a_skip_of_a_doubtful_case_takes_nothing_out_of_the_random_draw():
    run = numbered()
    first = view(run).turn(Queue.RANDOM, Policy.of(run), OpenCases()).row
    give(run, "skip", Queue.DOUBTFUL, row=first)
    assert give(run, "fail") == first


def test_a_skipped_case_goes_to_the_others_and_is_noted_until_then():
    run = numbered()
    skipped = give(run, "skip")
    give(run, "pass")
    assert "includes 1 skipped case" in merged(run).caveats[0]
    assert give(run, "fail", who="Ben") == skipped
    assert not merged(run).caveats


@pytest.mark.parametrize(
    ("in_file", "verdicts", "final", "counts_as"),
    [
        (0, ["pass"], None, 1),
        (1, ["fail"], None, 0),
        (1, ["skip"], None, 1),
        (1, ["pass", "fail"], None, 0),
        (0, ["pass", "fail", "pass"], None, 1),
        (0, ["fail", "pass", "fail"], "pass", 1),
    ],
)
def test_one_rule_gives_a_case_its_label(in_file, verdicts, final, counts_as):
    run = numbered(3, labels=[in_file, None, None])
    for who, verdict in zip(["Ana", "Ben", "Cleo"], verdicts, strict=False):
        give(run, verdict, Queue.SECOND_OPINION, who, row=0)
    if final:
        add_labels(Workspace(), [view(run).settle(0, final, "We talked.")])
    assert merged(run).values[0] == counts_as


def test_a_conflict_stays_until_it_is_settled_and_can_be_opened_again():
    run = numbered()
    rows = sorted(give(run, "pass") for _ in range(3))
    for row in rows:
        give(run, "fail", Queue.SECOND_OPINION, "Ben", row=row, note="Wrong price")
    give(run, "pass", Queue.CONFLICTS, row=rows[0])
    open_cases, ana, offered = OpenCases(), view(run), []
    for _ in range(4):
        offered.append(ana.turn(Queue.CONFLICTS, Policy.of(run), open_cases).row)
        open_cases.hold(ana.seat(Queue.CONFLICTS), None, 0)
    assert offered == [*rows, rows[0]]

    with pytest.raises(InputError, match="reason"):
        ana.settle(rows[1], "pass", " ")
    add_labels(Workspace(), [ana.settle(rows[1], "pass", "The price changed in May")])
    give(run, "fail", who="Cleo", row=rows[1])
    assert (conflicts(run), merged(run).values[rows[1]]) == ([rows[0], rows[2]], 1)
    assert labelled(run).opinions.search("IN MAY").tolist() == [rows[1]]
    assert labelled(run).opinions.search("price").tolist() == rows
    assert not any("second look" in caveat for caveat in merged(run).caveats)
    add_labels(Workspace(), [ana.reopen(rows[1])])
    assert (conflicts(run), merged(run).values[rows[1]]) == (rows, 0)


def test_names_that_differ_in_case_or_spacing_are_one_person():
    run = numbered()
    give(run, "pass", who="Ana Díaz", row=0)
    give(run, "fail", who=" ana  DI\u0301AZ", row=0)
    assert (conflicts(run), merged(run).source, merged(run).values[0]) == ([], "Ana Díaz", 0)


def test_a_note_needs_no_verdict_and_outlasts_an_undo():
    run = numbered()
    row = give(run, "pass", note="terse")
    add_labels(Workspace(), [view(run).undo()])
    assert (view(run).opinions(row), labelled(run).labels) == ([Opinion("Ana", OVERALL, "", "terse")], {})
    add_labels(Workspace(), [view(run).note(row, " ")])
    assert (view(run).opinions(row), view(run).labels.standing) == ([], [])


def test_a_case_that_is_skipped_again_when_picked_is_exported_as_part_of_the_draw():
    run = numbered()
    give(run, "skip", Queue.DOUBTFUL, row=give(run, "skip"))
    assert [(label.verdict, label.draw) for label in view(run).labels.standing] == [("skip", "queue")]


def test_a_conflict_is_named_also_when_there_is_no_recommendation():
    run = numbered()
    give(run, "fail", who="Ben", row=give(run, "pass"))
    assert "Labellers disagree on 1 of the cases" in " ".join(recommend(labelled(run)).caveats)


VOTES = st.tuples(
    st.integers(0, 3),
    st.sampled_from([OVERALL, "m"]),
    st.sampled_from(["Ana", "ana", "Ben"]),
    st.sampled_from(["pass", "fail", "skip", "none", "note"]),
    st.sampled_from(["queue", "random", "picked"]),
    st.sampled_from(["", "one", "two"]),
)


@given(st.lists(VOTES, max_size=25))
def test_labels_taken_one_at_a_time_equal_those_read_at_once(votes):
    run = answers("abcda", labels=[1, None, 0, None, 1])
    keys = CaseKeys(content_keys(run))
    log = [Label(int(keys.of_row[row]), *rest, id=number) for number, (row, *rest) in enumerate(votes)]
    stepwise = reduce(lambda labels, label: labels.after([label]), log, RunLabels(run, keys))
    at_once = RunLabels(run, keys).after(log)
    assert stepwise.standing == at_once.standing
    np.testing.assert_equal(
        *([vars(it) for _, it in sorted(each.run.labels.items())] for each in (stepwise, at_once))
    )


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


def test_a_random_label_beyond_an_open_case_is_said_to_be_waiting():
    run = numbered()
    first, second = np.argsort(view(run).labels.keys.places)[:2]
    give(run, "pass", row=second)
    assert "Waiting for an earlier case in the draw: 1 of" in " ".join(label_caveats(labelled(run), OVERALL))
    give(run, "pass", row=first)
    assert label_caveats(labelled(run), OVERALL) == ()
