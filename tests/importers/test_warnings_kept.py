"""What was concluded about a run stays with it: in the workspace, and in exports, edited or not."""

import csv
import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest

from evalcore.analysis.warnings import run_warnings
from evalcore.exporters import WRITERS, export_bytes
from evalcore.importers import load, read_cases
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.verdicts import apply_policy
from evalcore.run_builder import RunBuilder
from evalcore.scale import Scale
from evalcore.store.runs import list_runs, load_run, save_run
from evalcore.store.workspace import Workspace
from tests.importers.given import FIXTURES, counts, plain, scores, upload
from tests.support.command import evalcore

each_format = pytest.mark.parametrize("extension", WRITERS)
each_sheet = pytest.mark.parametrize("extension", [".csv", ".xlsx"])
RELEASE = Path(__file__).parents[1] / "releases" / "0.1.0"
HARM = "id,score.A,score.B\nw,0.95,1\nx,0.9,1\ny,0.1,1\nz,0.2,0.9\n"
FIRST_RELEASE_FINGERPRINT = "13dc726066730cc58698f6b57c349fd68279dab1c3ae2d0c65c780b62dafcd07"  # Of HARM.
FAULTS = Policy({"A": Rule(0.7)}, scales={"A": Scale(lower_is_better=True)})
FAULT_VERDICTS = [1, 1, 0, 0]


def harm(**changes):
    return replace(load(upload(HARM)), **changes)


def remarks(run):
    return run.notes, run.warnings, run.incomplete, run.open_scales


def verdicts(run, policy=None):
    return apply_policy(run, policy).cases.tolist()


def edited(run, extension, edit, policy=None):
    """The run, exported, with `edit` applied to its rows, and read again."""
    written = export_bytes(run, policy or Policy.of(run), extension)
    if extension == ".csv":
        rows = list(csv.DictReader(io.StringIO(written.decode("utf-8-sig"))))
    else:
        header, *cells = openpyxl.load_workbook(io.BytesIO(written)).active.values
        rows = [dict(zip(header, row, strict=True)) for row in cells]
    rows = edit(rows)
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    if extension == ".csv":
        csv.writer(text := io.StringIO()).writerows(table)
        return load(upload(text.getvalue()))
    book = openpyxl.Workbook()
    for row in table:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return load(upload(file.getvalue()))


def without(header):
    return lambda rows: [{key: cell for key, cell in row.items() if key != header} for row in rows]


def blanked(header):
    return lambda rows: [row | {header: ""} for row in rows]


@pytest.mark.parametrize("content", [HARM, (FIXTURES / "ragas.csv").read_bytes()])
def test_a_clean_file_and_its_exports_have_no_warning(content):
    run = load(upload(content))
    again = [load(upload(export_bytes(run, Policy.of(run), extension))) for extension in WRITERS]
    assert {(each.warnings, each.incomplete) for each in (run, *again)} == {((), "")}


@pytest.mark.parametrize(
    "table, warning",
    [
        ("id,score.a,threshold.a\nx,1,0.5\ny,1,0.5\nz,0.6,0.9\n", "varies by case"),
        ("id,score.a,threshold.a\nx,1,4\n", "is off its scale"),
        ("id,score.a,recorded.a\nx,1,fail\n", "own verdict differs"),
        ("id,score.a,score.b\nx,1\ny,1,1\n", "1 row ended early"),
    ],
)
def test_what_could_change_a_verdict_is_a_warning(table, warning):
    run = load(upload(table))
    assert (run.notes, [warning in each for each in run.warnings]) == ((), [True])


@each_format
def test_remarks_survive_the_workspace_and_an_export(extension):
    run = harm(
        notes=("A note.",), warnings=("A doubt.",), incomplete="It crashed.", open_scales=frozenset("A")
    )
    saved = load_run(Workspace(), save_run(Workspace(), run))
    assert remarks(saved) == remarks(load(upload(export_bytes(saved, None, extension)))) == remarks(run)


@each_format
@pytest.mark.parametrize("exported_under", [None, Policy({"A": Rule(0.5)}), FAULTS])
def test_a_policys_direction_is_applied_exactly_once(extension, exported_under):
    saved = load_run(Workspace(), save_run(Workspace(), harm()))
    again = load(upload(export_bytes(saved, exported_under, extension)))
    assert verdicts(again, FAULTS) == verdicts(harm(), FAULTS) == FAULT_VERDICTS
    assert verdicts(again) == verdicts(harm(), exported_under)


def test_a_saved_run_is_exported_and_checked_as_its_file_is(tmp_path):
    (file := tmp_path / "harm.csv").write_text(HARM)
    (policy := tmp_path / "p.toml").write_text(
        "version=1\n[metrics.A]\nthreshold=0.7\nlower_is_better=true\n"
    )
    evalcore("import", file)
    evalcore("export", "harm", "--policy", policy, "-o", under := tmp_path / "under.csv")
    evalcore("export", "harm", "-o", bare := tmp_path / "bare.csv")
    assert verdicts(load(under)) == FAULT_VERDICTS
    for each in (file, under, bare):
        checked = evalcore("check", each, "--policy", policy, "--json").json
        assert checked["metrics"]["A"]["mean"] == pytest.approx(0.4625)


@each_format
def test_repeats_in_error_stay_gaps(extension):
    run = load(upload("id,repeat,score.A,error.A\n1,1,0.9,\n1,2,,timeout\n1,3,0,timeout\n"))
    for each in (run, load(upload(export_bytes(run, Policy.of(run), extension)))):
        assert plain(each.metric("A").repeats) == [[0.9, None, None]]
        assert "some of its 3 repeats" in run_warnings(each, ["A"])[0]


@each_sheet
@pytest.mark.parametrize(
    "edit, gone",
    [
        (lambda rows: rows[:1], "3 of them are"),
        (lambda rows: rows[:1:-1], "2 of them are"),
        (lambda rows: rows[1:], "1 of them is"),
    ],
)
def test_an_export_that_lost_rows_says_how_many_and_keeps_its_remarks(extension, edit, gone):
    run = edited(harm(warnings=("A doubt.",), incomplete="It crashed."), extension, edit, FAULTS)
    assert f"written with 4 cases, and {gone} gone" in run.warnings[0]
    assert (run.warnings[1:], run.incomplete) == (("A doubt.",), "It crashed.")
    assert verdicts(run, FAULTS) == [dict(zip("wxyz", FAULT_VERDICTS, strict=True))[case] for case in run.ids]


def test_the_last_rows_of_a_long_export_know_how_many_there_were():
    run = edited(load(upload("score.A\n" + "1\n" * 1200)), ".csv", lambda rows: rows[-10:])
    assert "1,190 of them are gone" in run.warnings[0]
    assert "lost its evalcore_settings" in run.warnings[1]


@each_sheet
def test_an_export_that_lost_a_score_column_says_so(extension):
    assert "lost the column score.A" in edited(harm(), extension, without("score.A")).warnings[0]


@each_sheet
@pytest.mark.parametrize("edit", [without, blanked])
def test_an_export_without_its_settings_is_not_converted_again(extension, edit):
    run = edited(harm(), extension, edit("evalcore_settings"), FAULTS)
    assert verdicts(run, FAULTS) == FAULT_VERDICTS
    assert "strict and flaky settings" in run.warnings[0]


@each_format
def test_an_export_says_that_its_policy_needed_another_metric(extension):
    run = load(upload(export_bytes(harm(), Policy({"B": Rule(0.5), "C": Rule(0.5)}), extension)))
    assert counts(run) == (4, 0, 0)
    assert "also gates on C, which the run lacks" in run.warnings[0]


def test_cases_keep_the_warnings_about_cases_and_not_those_about_old_scores():
    cases = read_cases(upload("id,input,score.a,recorded.a\nx,Why?,1,fail\ny,How?\nz,Who?,1,pass\n"))
    assert [warning[:17] for warning in cases.warnings] == ["1 row ended early"]
    assert RunBuilder.from_cases(harm(incomplete="It crashed.")).build().incomplete == "It crashed."
    assert RunBuilder.from_cases(harm(incomplete="Scoring stopped early. No key.")).build().incomplete == ""


def test_a_known_run_keeps_its_fingerprint_and_takes_the_new_reading():
    save_run(Workspace(), harm())
    (before,) = list_runs(Workspace())
    run = harm(warnings=("A doubt.",), incomplete="It crashed.", open_scales=frozenset())
    assert remarks(load_run(Workspace(), save_run(Workspace(), run))) == remarks(run)
    (after,) = list_runs(Workspace())
    assert after.fingerprint == before.fingerprint == FIRST_RELEASE_FINGERPRINT
    assert after.revision != before.revision


def test_the_runs_of_the_first_release_keep_their_fingerprints(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_HOME", str(shutil.copytree(RELEASE, tmp_path / "kept")))
    ids = [entry.id for entry in list_runs(Workspace())]
    assert [save_run(Workspace(), load_run(Workspace(), each)) for each in ids] == ids


def as_first_released(run, notes, place):
    """The run, after it was stored with only `notes` in the workspace or in an export."""

    def old(header):
        new = ("warnings", "incomplete", "open_scales")
        return json.dumps(
            {key: value for key, value in json.loads(header).items() if key not in new} | {"notes": notes}
        )

    if place == "export":
        first, rest = export_bytes(run, None, ".jsonl").decode().split("\n", 1)
        return load(upload(f"{old(first)}\n{rest}"))
    run_id = save_run(Workspace(), run)
    with Workspace().transaction() as db:
        (header,) = db.execute("SELECT header FROM runs").fetchone()
        db.execute("UPDATE runs SET header = ?", (old(header),))
    return load_run(Workspace(), run_id)


@pytest.mark.parametrize("place", ["workspace", "export"])
def test_the_notes_of_the_first_release_are_sorted(place):
    harmless = "Bias counts faults in this file, so it is reversed: here 1 is best."
    doubt = "Row 5 holds totals, and is left out."
    crash = "The evaluation ended as 'error', so samples may be missing."
    derived = "Answers labelled good score worse on A than bad ones. Check its direction."
    run = as_first_released(harm(), [harmless, doubt, crash, derived], place)
    assert remarks(run) == ((harmless,), (doubt,), crash, {"A", "B"})
    assert verdicts(run, FAULTS) == FAULT_VERDICTS


@pytest.mark.parametrize("place", ["workspace", "export"])
def test_an_old_run_whose_format_states_its_scales_is_not_converted(place):
    run = as_first_released(harm(source="DeepEval"), [], place)
    assert scores(apply_policy(run, FAULTS).run) == scores(harm())


@pytest.mark.parametrize("place", ["workspace", "export"])
def test_an_old_inspect_run_may_have_had_another_reducer(place):
    run = as_first_released(load(FIXTURES / "inspect_graded.json"), [], place)
    assert "Import the log again" in run.warnings[0]
