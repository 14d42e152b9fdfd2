from evalcore.judge.client import JudgeClient
from evalcore.metrics.base import Metric
from evalcore.metrics.scorer import Scorer
from evalcore.outcome import Outcome
from evalcore.test_case import LLMTestCase


class ExactMatch(Scorer):
    type = "exact_match"
    title = "Exact Match"
    summary = "The output is the expected output, letter for letter."
    needs = ("actual_output", "expected_output")
    default_threshold = 1.0

    async def score(self, case: LLMTestCase, client: JudgeClient) -> Outcome:
        if str(case.actual_output).strip() == str(case.expected_output).strip():
            return Outcome(1.0, "The output is exactly the expected output.")
        return Outcome(0.0, "The output differs from the expected output.")


class ExactMatchMetric(Metric):
    """1 if `actual_output` equals `expected_output` once their ends are trimmed, and 0 otherwise.

    Args:
        threshold: The lowest score that passes, from 0 to 1. None is score-only.
        verbose_mode: Print the score and its reason after `measure`.
        flaky: Show this metric's verdict, but let it fail no case.
    """

    scorer_type = ExactMatch

    def __init__(
        self, threshold: float | None = 1.0, verbose_mode: bool = False, flaky: bool = False
    ) -> None:
        super().__init__(threshold, verbose_mode=verbose_mode, flaky=flaky)
