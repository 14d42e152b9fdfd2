"""A model on an OpenAI-style server, as an object that a script can hand to metrics and also ask itself."""

import json
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import replace
from math import inf
from typing import Any

from pydantic import BaseModel

from evalcore.errors import InputError
from evalcore.judge.chat_api import PlainText
from evalcore.judge.client import JudgeClient, JudgePool
from evalcore.judge.endpoint import Endpoint
from evalcore.judge.question import JudgeQuestion
from evalcore.judge.threads import run_sync
from evalcore.models import DeepEvalBaseLLM

__tracebackhide__ = True  # pytest would print the arguments of a frame that raises, and a key among them.

# evalcore writes these parts of a request, or could not read the reply or send it with them.
RESERVED = {"model", "messages", "response_format", "logprobs", "top_logprobs", "stream", "n"}
RESERVED |= {"extra_headers", "extra_query"}


class ServerModel(DeepEvalBaseLLM):
    """Subclasses turn their provider's arguments and variables into an endpoint."""

    suffix = ""  # After the model's name, as DeepEval has it.

    def __init__(
        self,
        endpoint: Endpoint,
        temperature: float | None,
        generation_kwargs: Mapping[str, Any] | None,
        client_options: Mapping[str, Any],
        cost_per_token: tuple[float | None, float | None] = (None, None),
    ) -> None:
        endpoint = _with_settings(_like_the_environments(endpoint), temperature, generation_kwargs or {})
        self._endpoint = _with_price(self._with_options(endpoint, client_options), *cost_per_token)
        super().__init__(endpoint.model)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._endpoint.name!r} at {self._endpoint.host})"

    @property
    def temperature(self) -> float:
        return self._endpoint.temperature

    def get_model_name(self) -> str:
        return self._endpoint.name + self.suffix

    def generate(self, prompt: str, schema: Any = None) -> Any:
        """Ask once, with retries and without the cache.

        Args:
            prompt: The whole question.
            schema: The pydantic class that the reply must fit, if any.

        Returns:
            The text or an instance of `schema`, and its cost in dollars, which is 0 if no price is known.
        """
        return run_sync(self._ask(prompt, schema))

    async def a_generate(self, prompt: str, schema: Any = None) -> Any:
        """`generate` as a coroutine.

        Args:
            prompt: The whole question.
            schema: The pydantic class that the reply must fit, if any.
        """
        return await self._ask(prompt, schema)

    async def _ask(self, prompt: str, schema: Any) -> tuple[Any, float]:
        if not isinstance(prompt, str):
            raise InputError(f"A prompt is text, not a {type(prompt).__name__}.")
        if not (schema is None or (isinstance(schema, type) and issubclass(schema, BaseModel))):
            raise InputError("A schema is a subclass of pydantic's BaseModel.")
        question: JudgeQuestion[Any] = JudgeQuestion(prompt, schema or PlainText)
        async with aclosing(JudgePool(endpoint=self._endpoint)) as pool:
            answer = await JudgeClient(pool, pool.judge(None)).ask(question)
        return answer.reply if schema else answer.reply.text, answer.usage.cost

    def _own_endpoint(self) -> Endpoint | None:
        # A subclass or a mock that replaces either method is a judge of the user's own.
        methods = ((self.generate, ServerModel.generate), (self.a_generate, ServerModel.a_generate))
        intact = all(getattr(bound, "__func__", None) is ours for bound, ours in methods)
        return self._endpoint if intact else None

    def _with_options(self, endpoint: Endpoint, options: Mapping[str, Any]) -> Endpoint:
        if unknown := sorted(set(options) - {"timeout", "max_retries"}):
            raise InputError(
                f"{type(self).__name__} takes no {unknown[0]!r} in evalcore. Leave it out, or wrap a client "
                "of your own in a subclass of DeepEvalBaseLLM."
            )
        timeout = options.get("timeout")
        if timeout is not None and not (_is_amount(timeout) and timeout):
            raise InputError("timeout must be a number of seconds above 0.")
        return replace(endpoint, timeout=timeout or endpoint.timeout)


def _like_the_environments(endpoint: Endpoint) -> Endpoint:
    """On the environment's server it is the judge that its name alone would give, and shares its answers."""
    usual = Endpoint.from_environment()
    if usual.base_url != endpoint.base_url:
        return endpoint
    own_price = usual.own_price if usual.model == endpoint.model else None
    return replace(
        usual,
        model=endpoint.model,
        key=endpoint.key or usual.key,
        own_price=own_price,
        model_is_default=False,
    )


def _with_settings(endpoint: Endpoint, temperature: float | None, settings: Mapping[str, Any]) -> Endpoint:
    extra = dict(settings)
    extra |= extra.pop("extra_body", None) or {}
    among_them = extra.pop("temperature", 0)
    temperature = among_them if temperature is None else temperature
    if not _is_amount(temperature):
        raise InputError(f"temperature must be a number from 0 up, not {temperature!r}.")
    if reserved := sorted(RESERVED & set(extra)):
        raise InputError(f"evalcore cannot send {reserved[0]!r}; take it out of generation_kwargs.")
    effort = extra.pop("reasoning_effort", None) or endpoint.reasoning_effort
    try:
        extra_json = json.dumps(extra, sort_keys=True, allow_nan=False)
    except (TypeError, ValueError):
        raise InputError("generation_kwargs may hold only what JSON can.") from None
    return replace(endpoint, temperature=temperature, reasoning_effort=effort, extra_json=extra_json)


def _with_price(endpoint: Endpoint, per_input: float | None, per_output: float | None) -> Endpoint:
    if per_input is None and per_output is None:
        return endpoint
    if per_input is None or per_output is None or not (_is_amount(per_input) and _is_amount(per_output)):
        raise InputError("Give both cost_per_input_token and cost_per_output_token, in dollars.")
    return replace(endpoint, own_price=(per_input * 1e6, per_output * 1e6))


def _is_amount(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < inf
