"""What one server accepts in a request. It starts with everything, and gives up what is refused."""

import re
from dataclasses import dataclass, replace
from typing import Any

from evalcore.judge.question import Question, R, schema_of

ABOUT_LOGPROBS = re.compile(r"log[ _-]?prob", re.IGNORECASE)
ABOUT_FORMAT = re.compile(r"response[ _]format|json[ _](schema|object|mode)|schema|structured", re.IGNORECASE)
FEW_LOGPROBS = 5  # The cap on some hosted models.
FORMATS = ("json_schema", "json_object", "")


@dataclass(frozen=True)
class Dialect:
    top_logprobs: int = 20
    response_format: str = FORMATS[0]
    temperature: bool = True

    def request(self, question: Question[R], model: str) -> dict[str, Any]:
        body: dict[str, Any] = {"model": model, "messages": [{"role": "user", "content": question.prompt}]}
        if self.temperature:
            body["temperature"] = 0
        if self.response_format:
            body["response_format"] = {"type": self.response_format}
        if self.response_format == "json_schema":
            schema = {"name": question.shape.__name__, "strict": True, "schema": schema_of(question.shape)}
            body["response_format"]["json_schema"] = schema
        if alternatives := min(question.top_logprobs, self.top_logprobs):
            body |= {"logprobs": True, "top_logprobs": alternatives}
        return body

    def after_refusal(self, body: dict[str, Any], complaint: str) -> "Dialect | None":
        """The dialect to try next, or None if the complaint is about nothing that can be given up."""
        if "logprobs" in body and ABOUT_LOGPROBS.search(complaint):
            capped = body["top_logprobs"] > FEW_LOGPROBS and re.search(rf"\b{FEW_LOGPROBS}\b", complaint)
            return replace(self, top_logprobs=FEW_LOGPROBS if capped else 0)
        if self.temperature and "temperature" in complaint.lower():
            return replace(self, temperature=False)
        if self.response_format and ABOUT_FORMAT.search(complaint):
            return replace(self, response_format=FORMATS[FORMATS.index(self.response_format) + 1])
        return None

    @property
    def concessions(self) -> tuple[str, ...]:
        given_up = {
            "no schema": self.response_format != FORMATS[0],
            "default temperature": not self.temperature,
        }
        return tuple(name for name, applies in given_up.items() if applies)
