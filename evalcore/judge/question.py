"""A question for a judge, and its answer."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Generic, Protocol, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict


def _close_schema(schema: dict[str, Any]) -> None:
    # Servers enforce a schema only if it requires every field and allows no other.
    for field in schema["properties"].values():
        field.pop("default", None)
        field.pop("title", None)
    schema.update(required=list(schema["properties"]), additionalProperties=False)


class Reply(BaseModel):
    """What a judge must reply. A subclass's name, docstring and fields are part of the cache key."""

    model_config = ConfigDict(json_schema_extra=_close_schema, defer_build=True)


Reason = Annotated[str, BeforeValidator(lambda text: text or "")]
R = TypeVar("R", bound=Reply)


@lru_cache(maxsize=512)
def schema_of(reply_type: type[Reply]) -> dict[str, Any]:
    return reply_type.model_json_schema()


@dataclass(frozen=True)
class JudgeQuestion(Generic[R]):
    prompt: str
    reply_type: type[R]
    top_logprobs: int = 0  # How many alternatives to ask for at each token of the reply's `score`.


# For each token of the score and the one after it: the token, and the probability of each alternative.
ScoreTokens = list[tuple[str, dict[str, float]]]


@dataclass(frozen=True)
class JudgeAnswer(Generic[R]):
    reply: R
    score_tokens: ScoreTokens | None = None
    fallbacks: tuple[str, ...] = ()  # What was given up to suit the server, such as "no schema".

    def to_json(self) -> str:
        """The cache holds this, so its keys never change."""
        reply = self.reply.model_dump(mode="json")
        return json.dumps({"reply": reply, "score_tokens": self.score_tokens, "concessions": self.fallbacks})

    @classmethod
    def from_json(cls, text: str, reply_type: type[R]) -> "JudgeAnswer[R]":
        stored = json.loads(text)
        return cls(
            reply_type.model_validate(stored["reply"]), stored["score_tokens"], tuple(stored["concessions"])
        )


class Judge(Protocol):
    name: str  # Shown beside its scores.
    identity: str  # Everything about the judge that could change an answer.

    async def answer(self, question: JudgeQuestion[R]) -> JudgeAnswer[R]:
        """Send the question once, apart from retries of the transport."""
        ...

    async def close(self) -> None: ...
