"""Faithfulness and context precision, saved as people save `to_pandas()`."""

import json
from pathlib import Path

from langchain_openai import ChatOpenAI
from ragas import EvaluationDataset, RunConfig, evaluate
from ragas.llms import LangchainLLMWrapper
from ragas.metrics import Faithfulness, LLMContextPrecisionWithoutReference

rows = [
    {
        "user_input": c["question"],
        "response": c["answer"],
        "reference": c["expected"],
        "retrieved_contexts": c["context"],
    }
    for c in json.loads(Path("cases.json").read_text())
]
result = evaluate(
    EvaluationDataset.from_list(rows),
    [Faithfulness(), LLMContextPrecisionWithoutReference(name="context_precision")],
    llm=LangchainLLMWrapper(ChatOpenAI(model="fake-judge")),
    run_config=RunConfig(max_retries=1),
    show_progress=False,
)
frame = result.to_pandas()
frame.to_csv("out/ragas.csv")
frame.to_json("out/ragas.json")
frame.to_json("out/ragas.jsonl", orient="records", lines=True)
frame.to_parquet("out/ragas.parquet")
frame.mean(numeric_only=True).to_csv("out/ragas_averages.csv")
