"""What the parity tests cannot show of these two metrics: the cache, errors, the record and the app."""

import pytest
from playwright.sync_api import expect

import evalcore
from evalcore import EvalcoreError, evaluate
from evalcore.metrics import BaseMetric, DAGMetric, ExactMatchMetric, GEval, ToolCorrectnessMetric
from evalcore.metrics.dag import (
    BinaryJudgementNode,
    DeepAcyclicGraph,
    NonBinaryJudgementNode,
    TaskNode,
    VerdictNode,
)
from evalcore.policy.decision import Decision, ScoringSetup, read_policy
from evalcore.policy.rules import Policy, Rule
from evalcore.scoring.rescoring import metrics_of
from evalcore.scoring.suite import metric_from
from evalcore.test_case import LLMTestCase, SingleTurnParams, ToolCall, ToolCallParams
from tests.deepeval_api.scripted import scripted
from tests.support.browser import settle
from tests.support.command import evalcore as command
from tests.support.fake_judge import FakeJudge

OUTPUT = [SingleTurnParams.ACTUAL_OUTPUT]
CASE = LLMTestCase(input="q", actual_output="@whole=true @order=mixed @grade=8")


@pytest.fixture
def judge(monkeypatch):
    with FakeJudge(scripted).named_in_environment(monkeypatch) as served:
        yield served


def yes_or_no(criteria="ask:whole", then=None, score=10, fields=OUTPUT):
    verdicts = [VerdictNode(True, None if then else score, then), VerdictNode(False, 0)]
    return BinaryJudgementNode(criteria, verdicts, fields)


def metric_of(*roots, **options):
    return DAGMetric("Format", DeepAcyclicGraph(list(roots)), **options)


def headings(order="ask:order", mixed=4):
    last = NonBinaryJudgementNode(
        order, [VerdictNode("right", 10), VerdictNode("mixed", mixed)], label="Order"
    )
    return metric_of(TaskNode("List them.", "Headings", [yes_or_no(then=last, fields=None), last], OUTPUT))


def scored(metric, case=CASE):
    return evaluate([case], [metric]).test_results[0].metrics_data[0]


def test_the_reason_is_the_path(judge):
    assert scored(headings()).reason == (
        f"Headings: “{CASE.actual_output}” → ask:whole: Yes (As scripted) → Order: mixed (As scripted) → "
        "4 out of 10"
    )


def test_only_a_changed_question_is_asked_again(judge):
    assert (scored(headings()).score, judge.calls) == (0.4, 3)
    assert (scored(headings(mixed=6)).score, judge.calls) == (0.6, 3)
    assert (scored(headings("Now ask:order")).score, judge.calls) == (0.4, 4)


def test_a_changed_graph_is_a_changed_rubric_in_a_saved_policy(judge, tmp_path):
    def run_of(metric):
        return evaluate([CASE], [metric]).run

    def with_steps(step):
        return metric_of(yes_or_no(then=GEval("Style", OUTPUT, evaluation_steps=[step])))

    for before, after in [(headings(), headings(mixed=6)), (with_steps("Read."), with_steps("Skim."))]:
        (info,) = (metric.info for metric in run_of(before).metrics.values())
        Decision(Policy({info.name: Rule(0.3)}), tuned_on={info.name: ScoringSetup.of(info)}).save(
            tmp_path / "p"
        )
        policy = read_policy(tmp_path / "p")
        assert "changed" not in " ".join(evalcore.check(run_of(before), policy).warnings)
        assert "its dag changed" in " ".join(evalcore.check(run_of(after), policy).warnings)


def test_a_later_change_to_a_node_does_not_reach_the_metric(judge):
    metric = metric_of(root := yes_or_no(score=7))
    root.children[0].score = 10
    assert scored(metric).score == 0.7


def test_a_judgement_with_no_fields_sees_what_the_one_above_it_saw(judge):
    assert scored(metric_of(yes_or_no(then=yes_or_no("Again, ask:whole", score=9, fields=None)))).score == 0.9


def test_the_lowest_of_several_ends_counts(judge):
    ends = [yes_or_no(score=3), yes_or_no("Again, ask:whole", score=9)]
    assert scored(metric_of(TaskNode("List.", "List", ends, OUTPUT))).score == 0.3


def test_a_metric_of_ones_own_can_end_a_path(judge):
    class Fixed(BaseMetric):
        threshold = 0.5

        def measure(self, test_case):
            self.score = 0.25

    assert scored(metric_of(yes_or_no(then=Fixed()))).score == 0.25


@pytest.mark.parametrize(
    ("root", "message"),
    [
        (yes_or_no("ask:order"), "did not fit"),
        (NonBinaryJudgementNode("ask:order", [VerdictNode("right", 10)], OUTPUT), "did not fit"),
        (yes_or_no(then=TaskNode("List.", "List")), "ended with no score"),
        (yes_or_no(then=ExactMatchMetric()), "no expected_output"),
        (yes_or_no(then=yes_or_no("Again, ask:whole", fields=[SingleTurnParams.CONTEXT])), "no context"),
    ],
)
def test_what_goes_wrong_on_a_path_is_no_score(judge, root, message):
    result = scored(metric_of(root))
    assert (result.score, result.success is True, message in result.error) == (None, False, True)


def looped():
    task = TaskNode("List.", "List", evaluation_params=OUTPUT)
    task.add_node(yes_or_no(then=task))
    return metric_of(task)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (looped, "has a cycle"),
        (metric_of, "at least one node"),
        (lambda: VerdictNode(True), "either a score or"),
        (lambda: VerdictNode(True, 11), "from 0 to 10"),
        (lambda: metric_of(VerdictNode(True, 1)), "A task or a judgement is needed"),
        (lambda: metric_of(yes_or_no(fields=None)), "needs evaluation_params"),
        (lambda: metric_of(yes_or_no(fields=["answer"])), "a list of SingleTurnParams"),
        (lambda: metric_of(yes_or_no(" ")), "needs criteria"),
        (lambda: metric_of(yes_or_no(then="next")), "not a node or a metric"),
        (lambda: metric_of(yes_or_no(), yes_or_no()), "only if it is the only one"),
        (lambda: metric_of(TaskNode("List.", "List", [], OUTPUT)), "only tasks"),
        (lambda: metric_of(BinaryJudgementNode("?", [VerdictNode(True, 1)] * 2, OUTPUT)), "one True and one"),
        (
            lambda: metric_of(NonBinaryJudgementNode("?", [VerdictNode("a", 1)] * 2, OUTPUT)),
            "a different one",
        ),
        (lambda: metric_of(yes_or_no(), eval_mode="hybrid"), "'hybrid' is in DeepEval"),
        (lambda: ToolCorrectnessMetric(evaluation_template=object), "`evaluation_template` is in DeepEval"),
        (lambda: metric_from({"type": "dag"}), "written in Python"),
    ],
)
def test_what_cannot_be_scored_with_is_refused_when_it_is_built(build, message):
    with pytest.raises(EvalcoreError, match=message):
        build()


def test_tools_are_compared_with_no_judge_and_the_reason_names_the_fault():
    wanted = [ToolCall(name="search", input_parameters={"q": "a", "n": 1}), ToolCall(name="mail")]
    case = LLMTestCase(
        input="q", expected_tools=wanted, tools_called=[ToolCall(name="search", input_parameters={"q": "a"})]
    )
    result = scored(ToolCorrectnessMetric(evaluation_params=[ToolCallParams.INPUT_PARAMETERS]), case)
    assert (result.score, result.success) == (0.25, False)
    assert result.reason.endswith("search: called with other arguments. mail: no matching call.")
    assert "no tools_called or expected_tools" in scored(ToolCorrectnessMetric()).error


def test_a_choice_of_tools_that_is_graded_off_the_scale_is_no_score(judge):
    case = LLMTestCase(input="@grade=8", expected_tools=[], tools_called=[])
    assert scored(ToolCorrectnessMetric([ToolCall(name="search")]), case).score is None


def test_the_score_screen_is_offered_only_the_metrics_that_a_suite_can_hold(judge):
    case = CASE.model_copy(update={"expected_output": "e", "tools_called": [], "expected_tools": []})
    run = evaluate([case], [headings(), ToolCorrectnessMetric(), ExactMatchMetric()]).run
    assert [metric.name for metric in metrics_of(run)] == ["Exact Match"]


def test_the_app_opens_a_run_that_has_them(page, serve, judge, tmp_path):
    case = CASE.model_copy(update={"tools_called": [], "expected_tools": []})
    style = GEval("Style", OUTPUT, evaluation_steps=["Read."])
    evaluate([case], [headings(), ToolCorrectnessMetric(), style], identifier="graph")
    assert command("export", "graph", "-o", tmp_path / "graph.jsonl").code == 0
    address = serve(tmp_path / "graph.jsonl")
    for screen, shown in [
        ("", "Format [DAG]"),
        ("score", "Style [GEval]"),
        ("rubric", "No case is labelled"),
    ]:
        page.goto(f"{address}/{screen}")
        settle(page)
        expect(page.get_by_text(shown).first).to_be_attached()
        expect(page.get_by_test_id("stException")).to_have_count(0)
