import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalcore.errors import InputError
from evalcore.exporters import WRITERS, export_bytes
from evalcore.importers import load, read_runs
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import apply_policy
from tests.importers.given import FIXTURES, everything, plain, refusal, scores, upload
from tests.support import strategies
from tests.support.hostile import write_hostile_results
from tests.support.runs import make_run

each_format = pytest.mark.parametrize("extension", WRITERS)
FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "'=1"]
AWKWARD = [
    *FORMULAS,
    "007",
    "N/A",
    "None",
    "1e3",
    "| a | b |\n|---|---|",
    "['a', 'b']",
    'a "b", c',
    "_x000D_",
]


def exported(run, extension):
    return export_bytes(run, Policy.of(run), extension)


def back(run, extension):
    return load(upload(exported(run, extension)))


def run_of(words):
    columns = {"input": words, "reason.=a": words, "context": [[word, "x|y"] for word in words]}
    return make_run({"=a": [0.5] * len(words)}, ids=words, texts=columns, tags={"=tag": words})


@each_format
@pytest.mark.parametrize(
    "name", ["deepeval_3.3.9_run.json", "promptfoo_0.126.0.json", "inspect_graded.eval", "ragas.csv"]
)
def test_an_imported_run_reads_back_the_same(name, extension):
    run = read_runs(FIXTURES / name)[0]
    assert everything(back(run, extension)) == everything(run)


@each_format
def test_text_stays_as_typed(extension, tmp_path):
    for run in (run_of(AWKWARD), load(write_hostile_results(tmp_path))):
        assert everything(back(run, extension)) == everything(run)


@each_format
@settings(max_examples=25)
@given(st.lists(st.text(st.characters(codec="utf-8"), min_size=1), min_size=1, max_size=4, unique=True))
def test_any_text_reads_back(extension, words):
    assert everything(back(run_of(words), extension)) == everything(run_of(words))


@each_format
@settings(max_examples=15)
@given(strategies.runs, strategies.policies)
def test_the_verdicts_read_back(extension, run, policy):
    again = load(upload(export_bytes(run, policy, extension)))
    assert scores(again) == scores(run)
    assert apply_policy(again, Policy.of(again)).cases.tolist() == apply_policy(run, policy).cases.tolist()


def test_no_cell_is_a_formula():
    run = run_of(FORMULAS)
    sheet = openpyxl.load_workbook(io.BytesIO(exported(run, ".xlsx"))).active
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}
    rows = csv.reader(io.StringIO(exported(run, ".csv").decode("utf-8-sig")))
    assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@\t\r"))]


def test_an_export_keeps_its_settings_when_sorted_and_retyped():
    run = load(FIXTURES / "deepeval_3.3.9_run.json")
    header, *rows = csv.reader(io.StringIO(exported(run, ".csv").decode("utf-8-sig")))
    file = io.StringIO()
    csv.writer(file, delimiter=";").writerows([[name.upper() for name in header], *reversed(rows)])
    again = load(upload(file.getvalue()))
    assert Policy.of(again) == Policy.of(run)
    assert scores(again)["Bias"] == scores(run)["Bias"][::-1]


def test_results_as_one_array_and_results_cut_between_lines():
    run = load(FIXTURES / "ragas.csv")
    lines = exported(run, ".jsonl").splitlines()
    assert everything(load(upload([json.loads(line) for line in lines]))) == everything(run)
    assert "cut off after line 4: it has 3 of its 4 cases" in refusal(b"\n".join(lines[:-1]))


def test_a_score_edited_in_an_export_replaces_its_repeats_and_is_checked():
    written = exported(load(FIXTURES / "inspect_graded.json"), ".csv")
    edited = load(upload(written.replace(b",0.75,", b",0.25,")))
    assert plain(edited.metric("model_graded_qa").repeats[:2]) == [[0.25, None], [1, 1]]
    assert "row 2 has 7" in refusal(written.replace(b",0.75,", b",7,"))


def test_excel_refuses_a_text_that_it_would_cut_short():
    run = make_run({"a": [1]}, texts={"input": ["x" * 40_000]})
    with pytest.raises(InputError, match="input of case 'case-0' is longer"):
        exported(run, ".xlsx")
