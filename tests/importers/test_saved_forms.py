"""One table, saved as people and their programs save it."""

import csv
import io
import json
import unicodedata

import openpyxl
import pandas as pd
import pytest

from evalcore.importers import ImportOptions, load, read, read_run
from tests.importers.given import FIXTURES, labels, refusal, scores, texts, upload

HEADER = ["id", "input", "actual_output", "score.Accuracy", "label"]
ROWS = [
    ["007", "Où est le café, s'il vous plaît ?", "N/A", 0.875, "pass"],
    ["b", 'She said "no"; twice', "None", 0.25, "fail"],
    ["c", "Two\nlines", "a | b", None, None],
    ["d", "=1+1", "1.50", 1.0, "pass"],
]
FRAME = pd.DataFrame(ROWS, columns=HEADER)


def delimited(rows=ROWS, header=HEADER, above=(), **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows([*above, header, *rows])
    return file.getvalue()


def with_scores(write):
    return [[*row[:3], row[3] and write(row[3]), row[4]] for row in ROWS]


def with_labels(good, bad):
    return [[*row[:4], {"pass": good, "fail": bad}.get(row[4])] for row in ROWS]


def workbook(**sheets):
    book = openpyxl.Workbook()
    file = io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(file)
    return file.getvalue()


DECIMAL_COMMAS = with_scores(lambda score: str(score).replace(".", ","))
FORMS = {
    "clean": delimited(),
    "no last line break": delimited().rstrip(),
    "Windows line ends": delimited(lineterminator="\r\n"),
    "all quoted": delimited(quoting=csv.QUOTE_ALL),
    "tabs": delimited(delimiter="\t"),
    "semicolons and decimal commas": delimited(DECIMAL_COMMAS, delimiter=";"),
    "quoted decimal commas": delimited(DECIMAL_COMMAS),
    "declared separator": "sep=;\n" + delimited(delimiter=";"),
    **{name: delimited().encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "header case and spaces": delimited(header=[" ID", "Input ", "Actual Output", "Score.Accuracy", "LABEL"]),
    "other names": delimited(header=["case_id", "question", "answer", "Score Accuracy", "human_label"]),
    "titles": delimited(above=[["Support bot, March"], []]),
    "padded title": delimited(above=[["Support bot", "", "", "", ""]]),
    "empty rows": delimited([[], *ROWS[:2], [""] * 5, *ROWS[2:], [], []]),
    "empty columns": delimited([[*row, "", ""] for row in ROWS], [*HEADER, "", ""]),
    "averages at the foot": delimited([*ROWS, ["Average", "", "", 0.71, ""]]),
    "index": FRAME.to_csv(),
    "column order": FRAME[HEADER[::-1]].to_csv(index=False),
    "percentages": delimited(with_scores(lambda score: f"{score:.1%}")),
    "padded scores": delimited(with_scores(lambda score: f" {score} ")),
    "exponents": delimited(with_scores(lambda score: f"{score:E}")),
    **{f"gap as {gap}": delimited().replace("a | b,", f"a | b,{gap}") for gap in ("NaN", "n/a", "#DIV/0!")},
    **{
        f"labels as {good}": delimited(with_labels(good, bad))
        for good, bad in [("Yes", "No"), ("TRUE", "FALSE"), (1, 0), (1.0, 0.0), (" Pass", "FAIL.")]
    },
    "Excel": workbook(cases=[HEADER, *ROWS]),
    "Excel with margins": workbook(
        notes=[["Read me"]], cases=[["Title"], [], *([None, *row] for row in [HEADER, *ROWS])]
    ),
    "Parquet": FRAME.to_parquet(),
    "Parquet by id": FRAME.set_index("id").astype({"label": "category"}).to_parquet(row_group_size=2),
    **{f"JSON {way}": FRAME.to_json(orient=way) for way in ("records", "columns", "split", "index", "table")},
    **{f"JSON {way} by id": FRAME.set_index("id").to_json(orient=way) for way in ("columns", "index")},
    "JSON with NaN": json.dumps(FRAME.to_dict("list")),
    "JSON under a key": json.dumps({"cases": FRAME.to_dict("records")}),
    "JSON in UTF-16": FRAME.to_json(orient="records", force_ascii=False).encode("utf-16"),
    "JSON Lines": FRAME.to_json(orient="records", lines=True),
    "JSON Lines with gaps": FRAME.to_json(orient="records", lines=True).replace("\n", "\r\n\r\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_run(form):
    run = load(upload(FORMS[form]))
    assert run.ids.tolist() == ["007", "b", "c", "d"]
    assert scores(run) == {"Accuracy": [0.875, 0.25, None, 1]}
    assert labels(run) == {"": [1, 0, None, 1]}
    assert texts(run, "input") == [row[1] for row in ROWS]
    assert texts(run, "actual_output") == [row[2] for row in ROWS]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["deepeval_4.3.1_run.json", "inspect_graded.json", "ragas.csv"])
def test_other_tools_files_in_other_encodings(name, encoding):
    clean = load(FIXTURES / name)
    saved = load(upload((FIXTURES / name).read_text("utf-8").encode(encoding)))
    assert (scores(saved), list(saved.records())) == (scores(clean), list(clean.records()))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_at_the_end_of_a_long_file(encoding):
    table = "input,score.a\n" + "Where is it?,1\n" * 20_000 + "Où est le café?,1\n"
    assert texts(load(upload(table.encode(encoding))), "input")[-1] == "Où est le café?"


def test_a_guessed_encoding_is_announced_and_can_be_corrected():
    saved = upload("input,score.a\nNasılsın?,1\n".encode("cp1254"))
    assert "--encoding" in load(saved).notes[0]
    assert texts(read_run(saved, ImportOptions(encoding="cp1254")), "input") == ["Nasılsın?"]


def test_an_id_is_the_same_in_either_form_of_its_accent():
    decomposed = unicodedata.normalize("NFD", "café")
    run = load(upload(f"id,metric,score\ncafé,a,1\ntea,a,0\n{decomposed} ,b,0.5\n"))
    assert (run.ids.tolist(), scores(run)["b"]) == (["café", "tea"], [0.5, None])


@pytest.mark.filterwarnings("error::DeprecationWarning")
def test_two_likely_sheets_are_asked_about():
    book = workbook(March=[HEADER, *ROWS], April=[HEADER, ROWS[0]])
    assert "March, April" in refusal(book)
    assert len(load(upload(book), sheet="April")) == 1


def test_the_sheet_with_the_most_scores_is_proposed():
    preview = read(upload(workbook(notes=[["Mean", 0.5]], March=[["Case", "Tone"], ["x", 1], ["y", 0]])))
    assert (preview.proposed.sheet, scores(preview.runs[0])) == ("March", {"Tone": [1, 0]})
