"""A user's subclass of DeepEvalBaseLLM as a judge."""

import asyncio
import inspect
from typing import Any

from pydantic import BaseModel

from evalcore.judge.budget import CallBudget
from evalcore.judge.errors import UnusableReply
from evalcore.judge.question import JudgeAnswer, JudgeQuestion, R
from evalcore.judge.replies import check_reply, read_reply
from evalcore.models import DeepEvalBaseLLM

FATAL = {401: "its key was refused", 402: "its quota is spent", 404: "its model was not found"}


class CustomJudge:
    def __init__(self, model: DeepEvalBaseLLM, budget: CallBudget, async_mode: bool = True) -> None:
        self.name = str(model.get_model_name())
        self.identity = f"{type(model).__qualname__} {self.name}"
        self._budget = budget
        self._is_async = async_mode and type(model).a_generate is not DeepEvalBaseLLM.a_generate
        self._generate = model.a_generate if self._is_async else model.generate
        self._takes_schema = any(
            parameter.name == "schema" or parameter.kind is parameter.VAR_KEYWORD
            for parameter in inspect.signature(self._generate).parameters.values()
        )
        self._one_at_a_time = asyncio.Lock()

    async def answer(self, question: JudgeQuestion[R]) -> JudgeAnswer[R]:
        try:
            given = await self._call(
                question.prompt, {"schema": question.reply_type} if self._takes_schema else {}
            )
        except Exception as error:
            # The clients of OpenAI, Groq and Anthropic all give their errors this attribute.
            if cause := FATAL.get(getattr(error, "status_code", 0)):
                self._budget.stop(f"{self.name} cannot judge: {cause} ({type(error).__name__}).")
            raise
        if isinstance(given, str):
            return JudgeAnswer(read_reply(given, question.reply_type))
        if isinstance(given, BaseModel | dict):
            fields = given if isinstance(given, dict) else given.model_dump(warnings=False)
            return JudgeAnswer(check_reply(fields, question.reply_type))
        raise UnusableReply(f"was a {type(given).__name__}, not text or an instance of the schema")

    async def _call(self, prompt: str, keywords: dict[str, Any]) -> Any:
        if self._is_async:
            self._budget.charge()
            return await self._generate(prompt, **keywords)
        async with self._one_at_a_time:
            self._budget.charge()
            return await asyncio.to_thread(self._generate, prompt, **keywords)

    async def close(self) -> None:
        """The model is the user's to close."""
