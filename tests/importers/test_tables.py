import json

import numpy as np
import pandas as pd
import pytest

from evalcore.importers import load, read_runs
from evalcore.importers.preview import ImportOptions
from tests.importers.given import FIXTURES, counts, labels, plain, refusal, scores, texts, upload

RAGAS = {"faithfulness": [1, 0.5, 0, None], "context_precision": [1, 1, 0, None]}


@pytest.mark.parametrize("kind", ["csv", "json", "jsonl", "parquet"])
def test_ragas(kind):
    run = load(FIXTURES / f"ragas.{kind}")
    assert (run.source, scores(run)) == ("Ragas", RAGAS)
    assert texts(run, "retrieval_context")[0] == ["It opens at 9.", "It is shut on Sundays."]
    assert texts(run, "expected_output")[3] == "007"


def test_ragas_with_its_old_column_names_and_a_metric_that_never_scored():
    old = {"user_input": "question", "response": "answer", "retrieved_contexts": "contexts"}
    frame = pd.read_parquet(FIXTURES / "ragas.parquet").rename(columns=old | {"reference": "ground_truth"})
    run = load(upload(frame.assign(answer_relevancy=np.nan).to_csv()))
    assert scores(run) == RAGAS | {"answer_relevancy": [None] * 4}
    assert texts(run, "retrieval_context")[0] == ["It opens at 9.", "It is shut on Sundays."]


def test_pandas_json_keeps_a_case_that_one_column_lacks():
    columns = {"input": {"1": "b"}, "score.a": {"10": 0.3, "1": 0.2, "0": 0.1}}
    assert scores(load(upload(columns))) == {"a": [0.1, 0.2, 0.3]}


def test_every_role_of_a_wide_table():
    run = load(
        upload(
            "id,group,system,topic,input,score.a,reason.a,threshold.a,score.b,error.b,label,label.b\n"
            "x,g,v1,fees,Why?,0.6,Fine,0.7,1,,pass,fail\n"
            "y,g,v2,fees,How?,0.8,,0.7,0,Timed out,,pass\n"
        )
    )
    assert scores(run) == {"a": [0.6, 0.8], "b": [1, None]}
    assert labels(run) == {"": [1, None], "b": [0, 1]}
    assert (list(run.tags), run.groups.tolist()) == (["system", "topic"], ["g", "g"])
    assert (texts(run, "reason.a"), counts(run)) == (["Fine", None], (0, 1, 1))


def test_a_long_table():
    run = load(upload("id,metric,value,comment\nx,a,0.1,Poor\ny,b,0.4,\nx,b,0.2,\ny,A,0.3,\nz,a,1,\n"))
    assert scores(run) == {"a": [0.1, 0.3, 1], "b": [0.2, 0.4, None]}
    assert texts(run, "reason.a")[0] == "Poor"


def test_other_headers_are_proposed_and_never_taken_for_scores():
    table = "Case,Accuracy,Latency ms\nx,0.4,120\ny,0.9,300\n"
    assert "These look like scores: Accuracy." in refusal(table)
    run = load(upload(table), columns={"accuracy": "score", "Case": "id"})
    assert (scores(run), run.ids.tolist()) == ({"Accuracy": [0.4, 0.9]}, ["x", "y"])


def test_a_column_can_tell_runs_apart():
    table = upload("id,model,score.a\nx,old,0.1\nx,new,0.9\n")
    runs = read_runs(table, ImportOptions(columns={"model": "run"}))
    assert {run.name: scores(run)["a"] for run in runs} == {"old": [0.1], "new": [0.9]}


def test_a_scale_is_confirmed_and_converts_the_files_threshold():
    table = "id,score.a,threshold.a\nx,1,4\ny,4,4\nz,5,4\n"
    assert "row 3 has 4 for a, outside its scale of 0 to 1" in refusal(table)
    run = load(upload(table), scale=(1, 5))
    assert (scores(run)["a"], run.metric("a").info.threshold) == ([0, 0.75, 1], 0.75)
    assert scores(load(upload(table), scale=(1, 5), lower_is_better=["a"]))["a"] == [1, 0.25, 0]
    assert "did you mean 'a'?" in refusal(table, scale={"aa": (1, 5)})


def test_category_words_ask_for_a_mapping():
    table = "id,score.a\nx,Great\ny,meh\nz,unsure\n"
    assert "great, meh, unsure" in refusal(table)
    assert scores(load(upload(table), words={"great": 1, "Meh": 0.5, "unsure": None})) == {
        "a": [1, 0.5, None]
    }


def test_a_dataframe_is_read_and_not_changed():
    frame = pd.DataFrame({"score.a": np.float32([0.7, np.nan]), "label": [True, False]}, index=["x", "y"])
    before = frame.copy()
    run = load(frame)
    assert (run.ids.tolist(), scores(run), labels(run)) == (["x", "y"], {"a": [0.7, None]}, {"": [1, 0]})
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    "trace, kind, word", [("trace_id", "data_type", "string_value"), ("traceId", "dataType", "stringValue")]
)
def test_langfuse(trace, kind, word):
    run = load(
        upload(
            f"id,{trace},name,value,source,comment,{kind},{word}\n"
            "1,t1,accuracy,0.9,EVAL,Right,NUMERIC,\n"
            "2,t2,accuracy,0.2,EVAL,,NUMERIC,\n"
            "3,t1,tone,0,EVAL,,CATEGORICAL,good\n"
            "4,t2,tone,1,EVAL,,CATEGORICAL,bad\n"
            "5,t2,accuracy,0,ANNOTATION,,BOOLEAN,False\n"
            "6,t1,remark,0,API,,TEXT,Too long\n"
        )
    )
    assert scores(run) == {"accuracy": [0.9, 0.2], "tone": [1, 0]}
    assert (run.ids.tolist(), labels(run)) == (["t1", "t2"], {"accuracy": [None, 0]})


@pytest.mark.parametrize("retype", [str, lambda header: header.replace("_", " ")])
def test_phoenix_csv(retype):
    header = "example_id,repetition_number,output,annotation_qa_score,annotation_qa_annotator_kind"
    run = load(upload(f"{retype(header)}\ne1,1,A,1,LLM\ne1,2,B,0.5,LLM\ne2,1,C,0,LLM\n"))
    assert plain(run.metric("qa").repeats) == [[1, 0.5], [0, None]]


def test_phoenix_json():
    judged = {"name": "qa", "annotator_kind": "LLM", "score": 0.8, "explanation": "Right"}
    rated = {"name": "review", "annotator_kind": "HUMAN", "label": "incorrect"}
    run = load(
        upload(
            [
                {"example_id": "e1", "input": {"q": "Why?"}, "output": "So.", "annotations": [judged, rated]},
                {"example_id": "e2", "input": {"q": "How?"}, "error": "Timed out", "annotations": []},
            ]
        )
    )
    assert (scores(run), labels(run)) == ({"qa": [0.8, None]}, {"": [0, None]})
    assert json.loads(texts(run, "input")[0]) == {"q": "Why?"}


def test_langsmith():
    header = "inputs.question,outputs.answer,reference.answer,feedback.correct,execution_time,example_id,id"
    run = load(upload(f"{header}\nWhy?,So.,Thus.,1,0.4,e1,r1\nHow?,No.,Yes.,0,0.6,e2,r2\n"))
    assert (run.ids.tolist(), scores(run)) == (["e1", "e2"], {"correct": [1, 0]})
    assert (texts(run, "input")[0], texts(run, "expected_output")[0]) == ("Why?", "Thus.")
