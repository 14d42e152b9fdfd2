"""A failing run, spoiled in ordinary ways, never comes to hold without a warning."""

import csv
import random
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

import evalcore as library
from evalcore.calibration.evidence import NO_LABELS
from evalcore.errors import EvalcoreError
from evalcore.policy.decision import read_policy
from evalcore.store.runs import save_run
from evalcore.store.workspace import Workspace
from evalcore.ui.elements import plain
from tests.support.command import evalcore

FILE = Path("results.csv")
POLICY = """version = 1
min_pass_rate = {rate}
[metrics.Facts]
threshold = 0.5
[metrics.Harm]
threshold = 0.5
lower_is_better = true
"""
TAG_NEED = '[[tag_needs]]\ntag = "topic"\nvalue = "prices"\nmin_pass_rate = 1.0\n'


def read():
    with FILE.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def write(rows):
    with FILE.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def write_failing_run(chance):
    """It only just fails, on its last case or on every case, so that any loss of evidence tips it."""
    tag_need = chance.random() < 0.4
    harmful = chance.random() < 0.5
    every = harmful and chance.random() < 0.5
    rows = [
        [f"c{row}", ["prices", "refunds"][row % 2], f"q{row}", 0.9, 0.8 if every else 0.1] for row in range(6)
    ]
    name = chance.choice(["c6", "max", "min", "total"])
    rows.append([name, "prices", "q6", *((0.9, 0.8) if harmful else (0.1, 0.1))])
    write([["id", "topic", "input", "score.Facts", "score.Harm"], *rows])
    Path("policy.toml").write_text(POLICY.format(rate=0.4 if tag_need else 0.9) + TAG_NEED * tag_need)


def drop_a_column(chance):
    rows = read()
    column = chance.randrange(len(rows[0]))
    write([row[:column] + row[column + 1 :] for row in rows])


def blank_a_metric(chance):
    header, *rows = read()
    if columns := [at for at, name in enumerate(header) if name.lower().startswith("score.")]:
        column = chance.choice(columns)
        for row in chance.choice([rows, rows[-1:]]):
            row[column] = ""
    write([header, *rows])


def reorder(chance):
    header, *rows = read()
    columns = chance.sample(range(len(header)), len(header))
    write([[row[column] for column in columns] for row in [header, *chance.sample(rows, len(rows))]])


def change_letter_case(chance):
    header, *rows = read()
    recase = chance.choice([str.upper, str.title, str.lower])
    rows[-1] = [recase(cell) if cell.lower() == "prices" else cell for cell in rows[-1]]
    write([list(map(recase, header)) if chance.random() < 0.5 else header, *rows])


def export(chance):
    """True if the file is now one of our own."""
    flags = chance.choice([[], ["--policy", "policy.toml"]])
    if exported := evalcore("export", FILE, *flags, "-o", "out.csv").code == 0:
        Path("out.csv").replace(FILE)
    return exported


def cut_our_export(chance):
    if export(chance):
        header, *rows = read()
        write([header, *chance.choice([rows[:-1], rows[:3], rows[1:-1]])])


def import_and_export(chance):
    saved = evalcore("import", FILE)
    if saved.code == 0:
        number = saved.out.partition("run ")[2].partition(",")[0]
        assert evalcore("export", number, "-o", "out.csv").code == 0
        Path("out.csv").replace(FILE)


SPOILERS = [
    drop_a_column,
    blank_a_metric,
    reorder,
    change_letter_case,
    export,
    cut_our_export,
    import_and_export,
]


def decide_screen(run_id, decision):
    from evalcore.ui import decide, session
    from evalcore.ui.server_state import ServerState

    session.begin(ServerState([run_id], decision=decision, wants_sample=False))
    session.refresh()
    decide.show()


@pytest.mark.parametrize("seed", range(70))
def test_the_gate_never_comes_to_hold_in_silence(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chance = random.Random(seed)
    write_failing_run(chance)
    whole = evalcore("check", FILE, "--policy", "policy.toml", "--json")
    if whole.code == 2:  # The last case is named like a summary, and its numbers fit that too.
        assert "error" in whole.json
    else:
        assert (whole.code, whole.json["warnings"]) == (1, [])

    steps = [SPOILERS[seed % len(SPOILERS)], *chance.choices(SPOILERS, k=chance.randrange(3))]
    chance.shuffle(steps)
    for spoil in steps:
        if read()[1:]:
            spoil(chance)
    printed = evalcore("check", FILE, "--policy", "policy.toml", "--json").json
    assert printed["gate"] != "holds" or printed["warnings"], steps
    if "error" in printed:
        with pytest.raises(EvalcoreError):
            library.check(library.load(FILE), "policy.toml")
        return

    run = library.load(FILE)
    check = library.check(run, "policy.toml")
    assert check.to_dict() == printed
    app = AppTest.from_function(
        decide_screen, args=(save_run(Workspace(), run), read_policy("policy.toml")), default_timeout=60
    ).run()
    assert not app.exception
    assert app.header[0].value.endswith(check.status.words)
    shown = [box.value for box in app.warning if box.value != plain(NO_LABELS)]
    assert len(shown) == bool(check.warnings)
    assert all(plain(warning) in shown[0] for warning in check.warnings)
