"""Conversations: scoring them, and what a saved run makes of them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from evalcore import EvalcoreError, assert_test, evaluate, load
from evalcore.analysis.cases import describe_cases
from evalcore.errors import MissingTestCaseParamsError
from evalcore.exporters import write_results
from evalcore.metrics import BaseConversationalMetric, BaseMetric, ConversationalGEval, ExactMatchMetric
from evalcore.metrics.g_eval import Rubric
from evalcore.policy.verdicts import apply_policy
from evalcore.report.rendering import case_card
from evalcore.store.keys import content_keys, keys_of_records
from evalcore.store.runs import save_run
from evalcore.store.workspace import Workspace
from evalcore.test_case import ConversationalTestCase, LLMTestCase, ToolCall, Turn, TurnParams
from evalcore.texts import FrameTexts
from tests.scoring.given import Scripted, first_metric
from tests.support.browser import settle
from tests.support.command import evalcore
from tests.support.fake_judge import completion
from tests.support.team import label

IMPORTED = Path(__file__).parents[1] / "importers/fixtures/deepeval_4.3.1_conversation.json"
FORGED = "=It is <b>sent</b>.\n\nuser: Thanks!\r\n"
ORDER = ConversationalTestCase(
    name="order",
    scenario="A parcel is late.",
    expected_outcome="The user learns where it is.",
    metadata={"shop": "north"},
    turns=[
        Turn(role="user", content="Where is my order?"),
        Turn(
            role="assistant",
            content=FORGED,
            retrieval_context=["Orders take 2 days."],
            tools_called=[ToolCall(name="look_up", input_parameters={"id": 7}, output="sent")],
        ),
        {"role": "user", "content": "When will it come?"},
        Turn(role="assistant", content="Tomorrow."),
    ],
)
UNANSWERED = ConversationalTestCase(name="bye", turns=[*ORDER.turns, Turn(role="user", content="Bye.")])
SEVEN = {"score": 7, "reason": "Helpful."}


def helpful(**settings):
    return ConversationalGEval(**{"name": "Help", "evaluation_steps": ["Is it kind?"]} | settings)


def cards(run):
    return [str(case_card(run, case)) for case in describe_cases(apply_policy(run), np.arange(len(run)))]


def test_the_judge_sees_the_turns_and_only_the_listed_fields():
    model = Scripted(SEVEN)
    metric = helpful(model=model)
    assert (metric.measure(ORDER), metric.reason, metric.success) == (0.7, "Helpful.", True)
    assert '3. {"role": "user", "content": "When will it come?"}' in model.prompts[0]
    params = [TurnParams.SCENARIO, TurnParams.RETRIEVAL_CONTEXT, TurnParams.TOOLS_CALLED, TurnParams.METADATA]
    helpful(model=model, evaluation_params=params).measure(ORDER)
    for text in ("parcel", "2 days", "look_up", 'Metadata: {"shop": "north"}\n'):
        assert (text in model.prompts[0], text in model.prompts[1]) == (False, True)
    with pytest.raises(MissingTestCaseParamsError, match="no scenario"):
        helpful(model=model, evaluation_params=params).measure(UNANSWERED)


def test_a_rubric_leaves_the_scale_at_ten_and_a_short_one_is_warned_of():
    rubric = [Rubric(score_range=(1, 5), expected_outcome="Fine")]
    result = evaluate([ORDER], [helpful(model=Scripted({"score": 5}), rubric=rubric)])
    assert result.test_results[0].metrics_data[0].score == 0.5
    assert "rubric ends at 5" in result.run.warnings[0]


def test_thresholds_and_strict_mode_cost_no_further_call(judge):
    tokens = [('{"score": ', {}), ("10", {"10": 0.5, "9": 0.5}), (', "reason": ""}', {})]
    judge.respond = lambda request: completion('{"score": 10, "reason": ""}', tokens=tokens)
    assert first_metric([ORDER], helpful())[0].score == 0.95
    assert first_metric([ORDER], helpful(strict_mode=True))[0].score == 1
    assert_test(ORDER, [helpful(threshold=0.9)])
    with pytest.raises(AssertionError, match=r"Help \[Conversational GEval\] failed with 0.95"):
        assert_test(ORDER, [helpful(threshold=0.96)])
    assert judge.calls == 1
    assert helpful(model=Scripted({"score": 9}), strict_mode=True).measure(ORDER) == 0


def test_own_metrics_and_results_get_the_conversation():
    class Short(BaseConversationalMetric):
        threshold = 1

        def measure(self, test_case):
            self.score = len(test_case.turns) < 5

    unnamed = UNANSWERED.model_copy(update={"name": None})
    first, second = evaluate([ORDER, unnamed], [Short(), lambda case: bool(case.turns)]).test_results
    assert (first.success, first.conversational, first.turns) == (True, True, ORDER.turns)
    assert (first.input, first.metadata) == (None, {"shop": "north"})
    assert (second.name, second.verdict) == ("conversational_test_case_1", "fail")


def test_a_metric_for_the_other_kind_of_case_is_refused():
    assert not isinstance(helpful(), BaseMetric)
    single = LLMTestCase(input="q", actual_output="a")
    for score in (lambda case, metric: metric.measure(case), lambda case, metric: evaluate([case], [metric])):
        with pytest.raises(EvalcoreError, match="cannot score a conversation"):
            score(ORDER, ExactMatchMetric())
        with pytest.raises(EvalcoreError, match="give it a ConversationalTestCase"):
            score(single, helpful())


@pytest.mark.parametrize("turns", [[], [{"role": "system", "content": "Hi."}], "Hi."])
def test_bad_turns_are_refused(turns):
    with pytest.raises(TypeError, match=r"turns|role"):
        ConversationalTestCase(turns=turns)


@pytest.mark.parametrize("extension", ["jsonl", "csv", "xlsx"])
def test_an_export_reads_back_as_the_same_conversations(extension, tmp_path):
    run = evaluate([ORDER, UNANSWERED], [helpful(model=Scripted(SEVEN))]).run
    write_results(run, tmp_path / f"run.{extension}")
    again = load(tmp_path / f"run.{extension}")
    assert cards(again) == cards(run)
    assert content_keys(again).tolist() == content_keys(run).tolist()
    assert [card.count('role="listitem"') for card in cards(run)] == [4, 5]
    assert "&lt;b&gt;sent" in cards(run)[0]


def test_an_edited_answer_is_shown_as_it_is(tmp_path):
    path = tmp_path / "run.jsonl"
    write_results(evaluate([ORDER], [helpful(model=Scripted(SEVEN))]).run, path)
    path.write_text(path.read_text().replace('"actual_output": "Tomorrow."', '"actual_output": "Never."'))
    (card,) = cards(load(path))
    assert ("Never." in card, "Tomorrow." in card) == (True, False)


def test_an_import_looks_the_same_and_keeps_the_key_that_labels_hang_on():
    asked, answered = "May I bring a dog?", "Guide dogs only. (grade 6)"
    case = ConversationalTestCase(
        scenario="A visitor has a dog.",
        name="conversational_test_case_0",
        turns=[Turn(role="user", content=asked), Turn(role="assistant", content=answered)],
    )
    scored = evaluate([case], [helpful(model=Scripted(SEVEN))]).run
    imported = load(IMPORTED)
    (before,) = keys_of_records([{"input": f"user: {asked}", "actual_output": answered}])["content"]
    assert content_keys(imported).tolist() == content_keys(scored).tolist() == [before]
    assert cards(imported)[0].partition("<section>")[0] == cards(scored)[0].partition("<section>")[0]


def test_a_run_that_was_saved_without_its_turns_is_known_again():
    imported = load(IMPORTED)
    flat = [record | {"metadata": {"scenario": "A visitor has a dog."}} for record in imported.records()]
    earlier = save_run(Workspace(), replace(imported, texts=FrameTexts(pd.DataFrame(flat))))
    assert save_run(Workspace(), imported) == earlier


def test_conversations_are_shown_and_labelled_in_the_app_and_the_report(page, serve, tmp_path):
    results = tmp_path / "chats.jsonl"
    write_results(evaluate([ORDER, UNANSWERED], [helpful(model=Scripted({"score": 2}))]).run, results)
    speakers = page.locator(".ec-turns > div > span")
    page.goto(f"{serve(results)}/label")
    expect(page.get_by_role("heading", name="Is this conversation good?")).to_be_visible()
    for key in "pf":
        expect(speakers.nth(3)).to_have_text("Assistant")
        expect(page.get_by_text('look_up(id=7) → "sent"')).to_be_visible()
        label(page, key)
    settle(page)
    assert evalcore("labels", "export", results, "-o", tmp_path / "labels.csv").code == 0
    labels = pd.read_csv(tmp_path / "labels.csv")
    assert (sorted(labels["id"]), sorted(labels["label"])) == (["bye", "order"], ["fail", "pass"])

    assert evalcore("report", results, "-o", tmp_path / "report.html").code == 0
    page.goto((tmp_path / "report.html").as_uri())
    expect(speakers).to_have_count(9)
