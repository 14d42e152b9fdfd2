"""A case to score, under the names that DeepEval gives it."""

from enum import Enum
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

__all__ = ["LLMTestCase", "LLMTestCaseParams", "SingleTurnParams", "ToolCall"]


class SingleTurnParams(Enum):
    """The fields of a case that a judge can be shown."""

    INPUT = "input"
    ACTUAL_OUTPUT = "actual_output"
    EXPECTED_OUTPUT = "expected_output"
    CONTEXT = "context"
    RETRIEVAL_CONTEXT = "retrieval_context"
    METADATA = "metadata"
    TAGS = "tags"
    TOOLS_CALLED = "tools_called"
    EXPECTED_TOOLS = "expected_tools"


LLMTestCaseParams = SingleTurnParams


class _Record(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, defer_build=True)

    def __init__(self, /, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            problem = error.errors()[0]
            raise TypeError(f"{type(self).__name__}: {problem['loc'][0]}: {problem['msg']}.") from None


class ToolCall(_Record):
    """One call of a tool by the application.

    Args:
        name: The tool's name.
        description: What the tool does.
        reasoning: Why the application called it.
        input_parameters: The arguments of the call.
        output: What the tool returned.
    """

    name: str
    description: str | None = None
    reasoning: str | None = None
    input_parameters: dict[str, Any] | None = None
    output: Any = None


class LLMTestCase(_Record):
    """One input with its output. Keywords that evalcore has no use for are ignored.

    Args:
        input: What the application was asked.
        actual_output: What it answered.
        expected_output: A good answer.
        context: Facts that are known to be true.
        retrieval_context: The passages that the application retrieved, best first.
        name: The case's id in the run, if every case has a different one.
        comments: Free text, which is not saved with the run.
        tags: Words by which to filter cases, and to require a pass rate of some of them.
        metadata: Anything else to save with the case. `additional_metadata` is another name for it.
        tools_called: The tools that the application called.
        expected_tools: The tools that it should have called.
        token_cost: What the answer cost. No built-in metric reads it.
        completion_time: How many seconds the answer took. No built-in metric reads it.
        flaky: Make `assert_test` warn instead of raising if the case does not pass.
    """

    input: str
    actual_output: str | None = None
    expected_output: str | None = None
    context: list[str] | None = None
    retrieval_context: list[str] | None = None
    name: str | None = None
    comments: str | None = None
    tags: list[str] | None = None
    metadata: dict[str, Any] | None = Field(
        default=None, validation_alias=AliasChoices("metadata", "additional_metadata", "additionalMetadata")
    )
    tools_called: list[ToolCall] | None = None
    expected_tools: list[ToolCall] | None = None
    token_cost: float | None = None
    completion_time: float | None = None
    flaky: bool = False
