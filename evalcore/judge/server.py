"""A judge behind an OpenAI-compatible server."""

import asyncio
import json
import random
import re
import time
from collections import defaultdict
from email.utils import parsedate_to_datetime
from typing import Any

import openai

from evalcore.judge.budget import CallBudget, RateLimiter
from evalcore.judge.chat_api import Completion, RequestOptions
from evalcore.judge.endpoint import Endpoint
from evalcore.judge.errors import JudgeError, UnusableReply
from evalcore.judge.question import JudgeAnswer, JudgeQuestion, R

ATTEMPTS = 4
FIRST_BACKOFF_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 300  # A longer wait is a spent quota under another name.
FAILURES_IN_A_ROW = 20  # Questions given up on, with no reply between them, before the server counts as down.
SPENT_QUOTA = re.compile(
    r"insufficient_quota|billing_hard_limit|credit balance|usage limits?\b", re.IGNORECASE
)
UNKNOWN_MODEL = re.compile(
    r"model_not_found|model_decommissioned|(invalid|unknown) model|not a valid model", re.IGNORECASE
)
BAD_KEY = re.compile(r"invalid_api_key|api key not valid|incorrect api key", re.IGNORECASE)


class _TransientError(JudgeError):
    """A failure that the same request may not meet again."""


class ServerJudge:
    def __init__(self, endpoint: Endpoint, budget: CallBudget) -> None:
        self.name = endpoint.model
        self.identity = f"{endpoint.base_url} {endpoint.model} temperature 0"
        self._endpoint = endpoint
        self._budget = budget
        self._client: openai.AsyncOpenAI | None = None
        self._options = RequestOptions()
        self._rate_limiter = RateLimiter(budget)
        self._first_request_locks: defaultdict[bool, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._kinds_sent: set[bool] = set()
        self._limited_since: float | None = None
        self._failures_in_a_row = 0

    async def answer(self, question: JudgeQuestion[R]) -> JudgeAnswer[R]:
        # The first request of each kind goes alone, so that a bad key or a refused setting is met once.
        kind = question.top_logprobs > 0
        if kind not in self._kinds_sent:
            async with self._first_request_locks[kind]:
                if kind not in self._kinds_sent:
                    try:
                        return await self._answer_with_retries(question)
                    finally:
                        self._kinds_sent.add(kind)
        return await self._answer_with_retries(question)

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    async def _answer_with_retries(self, question: JudgeQuestion[R]) -> JudgeAnswer[R]:
        failures = 0
        while True:
            try:
                if answer := await self._send(question):
                    return answer
            except _TransientError as failure:
                failures += 1
                if failures == ATTEMPTS:
                    raise self._give_up(failure) from None
                await self._rate_limiter.sleep(
                    FIRST_BACKOFF_SECONDS * 2 ** (failures - 1) * random.uniform(0.75, 1)
                )

    def _give_up(self, failure: _TransientError) -> JudgeError:
        self._failures_in_a_row += 1
        host = self._endpoint.host
        if _never_connected(failure):
            return self._budget.stop(
                f"The judge at {host} cannot be reached; check its address and that it is up."
            )
        if self._failures_in_a_row >= FAILURES_IN_A_ROW:
            return self._budget.stop(f"The judge at {host} keeps failing; try again later. {failure}")
        return JudgeError(f"{failure} It was tried {ATTEMPTS} times.")

    async def _send(self, question: JudgeQuestion[R]) -> JudgeAnswer[R] | None:
        """None if the question should go again, after a pause or with other options."""
        async with self._rate_limiter.slot():
            client = self._client = self._client or _client_for(self._endpoint)
            options = self._options
            body = options.request(question, self._endpoint.model)
            self._budget.charge()
            try:
                # Bytes both ways: the client is slow to copy a schema and to type log probabilities.
                async with asyncio.timeout(self._endpoint.timeout):
                    raw = await client.post(
                        "/chat/completions", content=json.dumps(body).encode(), cast_to=bytes
                    )
            except (TimeoutError, openai.APITimeoutError) as error:
                self._rate_limiter.slow_down(
                    0
                )  # A local server queues requests, and the queue counts as waiting.
                raise _TransientError(
                    f"The judge did not reply within {self._endpoint.timeout:g} s."
                ) from error
            except openai.APIConnectionError as error:
                raise _TransientError("The connection to the judge was dropped.") from error
            except openai.APIStatusError as error:
                self._handle_error_status(error, options, body)
                return None
            completion = Completion.parse(raw)
            if completion is None:
                said = self._quote(raw[:2000].decode(errors="replace"))
                raise _TransientError(f"The server's reply was not a chat completion: {said}")
            self._rate_limiter.speed_up()
        self._limited_since = None
        self._failures_in_a_row = 0
        self._budget.input_tokens += completion.input_tokens
        self._budget.output_tokens += completion.output_tokens
        reply = completion.reply(question.reply_type)
        tokens = completion.score_tokens(dict(reply)["score"]) if "logprobs" in body else None
        return JudgeAnswer(reply, tokens, options.fallbacks)

    def _handle_error_status(
        self, error: openai.APIStatusError, options: RequestOptions, body: dict[str, Any]
    ) -> None:
        status = error.status_code
        error_text = str(error.body)
        host = self._endpoint.host
        message = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        said = f"status {status}: {self._quote(str(message))}"
        if status == 402 or SPENT_QUOTA.search(error_text):
            raise self._budget.stop(f"The quota at {host} is spent; raise it or wait ({said}).")
        if status == 429:
            return self._wait_out_rate_limit(_retry_after(error), said)
        if status >= 500 or status in (408, 409):
            self._rate_limiter.pause(min(_retry_after(error) or 0, 60))
            raise _TransientError(f"The judge's server failed ({said}).")
        if error.code == "json_validate_failed":  # Groq's way to say that the model broke the schema.
            raise UnusableReply("did not fit the schema")
        if status != 401 and (simpler := options.after_refusal(body, error_text)):
            if options is self._options:
                self._options = simpler
            return None
        if status in (404, 405) or UNKNOWN_MODEL.search(error_text):
            raise self._budget.stop(
                f"{host} does not serve the model {self.name!r}; check its name (JUDGE_MODEL) and the "
                f"base URL, which usually ends in /v1 ({said})."
            )
        if status in (401, 403) or BAD_KEY.search(error_text):
            raise self._budget.stop(
                f"{host} refused the key; check it and its permissions (status {status})."
            )
        raise JudgeError(f"The judge's server rejected this case ({said}).")

    def _wait_out_rate_limit(self, asked: float | None, said: str) -> None:
        now = time.monotonic()
        self._limited_since = self._limited_since or now
        waited = now - self._limited_since
        pause = max(asked or 0, FIRST_BACKOFF_SECONDS / 5) if asked is not None else min(waited, 15)
        if waited + pause > LONGEST_WAIT_SECONDS:
            raise self._budget.stop(
                f"The quota at {self._endpoint.host} is spent for now; try later ({said})."
            )
        self._rate_limiter.slow_down(pause or FIRST_BACKOFF_SECONDS)

    def _quote(self, text: str) -> str:
        """A server's words, on one line, without the key, which some servers repeat."""
        if len(self._endpoint.key) > 4:
            text = text.replace(self._endpoint.key, "[key]")
        return " ".join(text.split())[:200]


def _client_for(endpoint: Endpoint) -> openai.AsyncOpenAI:
    endpoint.require_key()
    client = openai.AsyncOpenAI(
        base_url=endpoint.base_url,
        api_key=endpoint.key or "none",  # Local servers take any key, and the client insists on one.
        max_retries=0,
        timeout=openai.Timeout(endpoint.timeout, connect=10),
    )
    if endpoint.inherited:
        return client
    # The client also reads an account and extra headers from the environment; they are not for this server.
    client.organization = client.project = client.admin_api_key = None
    client._custom_headers = {}
    return client


def _never_connected(error: BaseException | None) -> bool:
    while error and type(error).__name__ not in ("ConnectError", "ConnectTimeout"):
        error = error.__cause__
    return error is not None


def _retry_after(error: openai.APIStatusError) -> float | None:
    headers = error.response.headers
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) / per_second
    try:
        return parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    except ValueError:
        return None
