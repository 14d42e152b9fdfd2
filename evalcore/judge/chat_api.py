"""The chat completions API: the body of a request, and that of its response."""

import json
import re
from bisect import bisect_right
from dataclasses import dataclass, replace
from itertools import accumulate
from math import exp
from typing import Any

from evalcore.judge.errors import JudgeError, UnusableReply
from evalcore.judge.question import JudgeQuestion, R, ScoreTokens, schema_of
from evalcore.judge.replies import read_reply

ABOUT_LOGPROBS = re.compile(r"log[ _-]?prob", re.IGNORECASE)
ABOUT_FORMAT = re.compile(r"response[ _]format|json[ _](schema|object|mode)|schema|structured", re.IGNORECASE)
FEW_LOGPROBS = 5  # The cap on some hosted models.
FORMATS = ("json_schema", "json_object", "")
SCORE = re.compile(r'"score"\s*:\s*"?(\d{1,3})(?![\d.])')


@dataclass(frozen=True)
class RequestOptions:
    """What one server accepts in a request. It starts with everything, and gives up what is refused."""

    top_logprobs: int = 20
    response_format: str = FORMATS[0]
    temperature: bool = True

    def request(self, question: JudgeQuestion[R], model: str) -> dict[str, Any]:
        body: dict[str, Any] = {"model": model, "messages": [{"role": "user", "content": question.prompt}]}
        if self.temperature:
            body["temperature"] = 0
        if self.response_format:
            body["response_format"] = {"type": self.response_format}
        if self.response_format == "json_schema":
            schema = {
                "name": question.reply_type.__name__,
                "strict": True,
                "schema": schema_of(question.reply_type),
            }
            body["response_format"]["json_schema"] = schema
        if alternatives := min(question.top_logprobs, self.top_logprobs):
            body |= {"logprobs": True, "top_logprobs": alternatives}
        return body

    def after_refusal(self, body: dict[str, Any], error_text: str) -> "RequestOptions | None":
        """The options to try next, or None if the error is about nothing that can be given up."""
        if "logprobs" in body and ABOUT_LOGPROBS.search(error_text):
            capped = body["top_logprobs"] > FEW_LOGPROBS and re.search(rf"\b{FEW_LOGPROBS}\b", error_text)
            return replace(self, top_logprobs=FEW_LOGPROBS if capped else 0)
        if self.temperature and "temperature" in error_text.lower():
            return replace(self, temperature=False)
        if self.response_format and ABOUT_FORMAT.search(error_text):
            return replace(self, response_format=FORMATS[FORMATS.index(self.response_format) + 1])
        return None

    @property
    def fallbacks(self) -> tuple[str, ...]:
        given_up = {
            "no schema": self.response_format != FORMATS[0],
            "default temperature": not self.temperature,
        }
        return tuple(name for name, applies in given_up.items() if applies)


@dataclass(frozen=True)
class Completion:
    text: str
    refusal: str
    finish_reason: str
    tokens: list[Any]
    input_tokens: int
    output_tokens: int

    @classmethod
    def parse(cls, body: bytes) -> "Completion | None":
        """None for anything else that comes with status 200, such as a proxy's HTML."""
        try:
            fields = json.loads(body)
            choice = fields["choices"][0]
            usage = fields.get("usage") or {}
            text = choice["message"].get("content") or ""
            return cls(
                text if isinstance(text, str) else "".join(part.get("text", "") for part in text),
                str(choice["message"].get("refusal") or ""),
                str(choice.get("finish_reason")),
                (choice.get("logprobs") or {}).get("content") or [],
                int(usage.get("prompt_tokens") or 0),
                int(usage.get("completion_tokens") or 0),
            )
        except (ValueError, LookupError, TypeError, AttributeError):
            return None

    def reply(self, reply_type: type[R]) -> R:
        if self.refusal or self.finish_reason == "content_filter":
            raise JudgeError(
                f"The judge refused to answer: {self.refusal[:200] or 'its content filter objected.'}"
            )
        try:
            return read_reply(self.text, reply_type)
        except UnusableReply:
            if self.finish_reason == "length":
                raise UnusableReply("was cut off at the server's token limit") from None
            raise

    def score_tokens(self, score: float) -> ScoreTokens | None:
        """The tokens that spell this score, found by position, since a reason can hold the same digits."""
        try:
            texts = [token["token"] for token in self.tokens]
            places = [found for found in SCORE.finditer("".join(texts)) if int(found[1]) == score]
            if not places:
                return None
            first = bisect_right(list(accumulate(map(len, texts))), places[-1].start(1))
            return [(token["token"], _alternatives(token)) for token in self.tokens[first : first + 2]]
        except (LookupError, TypeError):
            return None


def _alternatives(token: dict[str, Any]) -> dict[str, float]:
    offered = [token, *(token.get("top_logprobs") or [])]
    return {each["token"]: exp(min(each["logprob"], 0)) for each in offered}
