"""The body of a chat completion, read into an answer."""

import json
import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate
from math import exp
from typing import Any

from evalcore.judge.faults import JudgeError, UnusableReply
from evalcore.judge.question import R, ScoreTokens
from evalcore.judge.replies import read_reply

SCORE = re.compile(r'"score"\s*:\s*"?(\d{1,3})(?![\d.])')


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
            choice, usage = fields["choices"][0], fields.get("usage") or {}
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

    def reply(self, shape: type[R]) -> R:
        if self.refusal or self.finish_reason == "content_filter":
            raise JudgeError(
                f"The judge refused to answer: {self.refusal[:200] or 'its content filter objected.'}"
            )
        try:
            return read_reply(self.text, shape)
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
