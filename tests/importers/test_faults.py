"""A fault is named with its place and its cause."""

import gzip

import pytest

from evalcore.errors import InputError
from evalcore.importers import load, read_cases
from tests.importers.given import FIXTURES, refusal, upload, zipped


def cut(name):
    content = (FIXTURES / name).read_bytes()
    return content[: len(content) * 2 // 3]


FAULTS = {
    "row 4 repeats the id 'x' of row 2": "id,score.a\nx,1\ny,1\nx,0\n",
    "row 3 repeats the id 'x' of row 2": "id,metric,score\nx,a,1\nx,a,0\n",
    "row 6 has 7 for a, outside its scale": "Title\n\nid,score.a\nx,1\n\ny,7\n",
    "row 2 has inf for a": "id,score.a\nx,inf\n",
    "line 2 has 'about 1' for a": '{"score.a": 1}\n{"score.a": "about 1"}\n',
    "row 2 has 'maybe' for label": "id,score.a,label\nx,1,maybe\n",
    "thousands or decimals": 'id,score.a\nx,"1,250"\ny,300\n',
    "free text": "id,score.a\n" + "".join(f"{row},remark {row}\n" for row in range(40)),
    "row 3 has 3 cells, and the header has 2": "id,score.a\nx,1\ny,0,5\n",
    "row 3 has a quotation mark that never closes": 'id,score.a,input\nx,1,Hi\ny,0,"Where is',
    "row 3, the last, has fewer cells": "id,input,score.a\nx,Hi,1\ny,Whe",
    "row 3 names no metric": "id,metric,score\nx,a,1\ny,,1\n",
    "cut off at line 1, column": cut("deepeval_4.3.1_run.json"),
    "cut off at line 3, column": cut("ragas.jsonl"),
    "archive or workbook that is damaged, cut off": cut("inspect_graded.eval"),
    "Parquet file that is damaged or cut off": cut("ragas.parquet"),
    "database that is damaged or cut off": cut("deepeval_4.3.1_store.db"),
    "line 1, column 1 is a comment": '// Results\n[{"score.a": 1}]',
    "trailing comma": '[{"score.a": 1},]',
    "testCases[0].metricsData[0].score": {"testCases": [{"metricsData": [{"name": "a", "score": "high"}]}]},
    "a header and no cases": "user_input,response,faithfulness\n",
    "it is empty": " \n",
    "not a results file": "Dear colleague\n",
    "not a list of cases": [1, 2, 3],
    "packed with gzip": gzip.compress(b"id,score.a\nx,1\n"),
    "not a workbook or an Inspect log": zipped({"results.csv": "id,score.a\nx,1\n"}),
    "Git LFS pointer": "version https://git-lfs.github.com/spec/v1\n",
    "Upgrade evalcore": {"format": "evalcore-results", "version": 99},
}


@pytest.mark.parametrize("message", FAULTS)
def test_the_message(message):
    said = refusal(FAULTS[message])
    assert said.startswith("file: ")
    assert message in said


@pytest.mark.parametrize(
    "content",
    [
        (FIXTURES / "ragas_averages.csv").read_bytes(),
        "faithfulness,answer_relevancy\n0.8,0.9\n",
        "metric,score\nfaithfulness,0.8\ntone,0.9\n",
        ",score.a\ncount,12\nmean,0.5\nstd,0.1\n",
        {"faithfulness": 0.8, "answer_relevancy": 0.9},
    ],
)
def test_averages_are_not_cases(content):
    assert "averages only" in refusal(content)


def test_cases_to_score_cannot_share_an_id_either():
    with pytest.raises(InputError, match="row 3 repeats the id 'x' of row 2"):
        read_cases(upload("id,input\nx,Why?\nx,How?\n"))


def test_a_path_that_is_no_file(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        load(tmp_path / "missing.csv")
    with pytest.raises(InputError, match="a folder"):
        load(tmp_path)
