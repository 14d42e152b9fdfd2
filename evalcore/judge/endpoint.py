"""Where questions are sent, and with which key."""

import os
from dataclasses import dataclass, field
from math import inf
from urllib.parse import urlsplit

from evalcore.errors import InputError

OPENAI_URL = "https://api.openai.com/v1"
OPENAI_MODEL = "gpt-4.1-mini"
GROQ_URL = "https://api.groq.com/openai/v1"
GROQ_MODEL = "openai/gpt-oss-120b"
DEFAULT_TIMEOUT = 180.0


@dataclass(frozen=True)
class Endpoint:
    """An OpenAI-compatible server. Only `from_environment` reads a key from the environment."""

    base_url: str
    model: str
    key: str = field(default="", repr=False)
    timeout: float = DEFAULT_TIMEOUT
    inherited: bool = False  # Named by the environment, so the client's other variables apply to it too.

    def __post_init__(self) -> None:
        object.__setattr__(self, "base_url", self.base_url.strip().rstrip("/"))
        try:
            parts = urlsplit(self.base_url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not (usable and self.base_url.isprintable()):
            raise InputError("The judge's base URL must look like http://localhost:11434/v1.")
        if not self.model.strip():
            raise InputError("The judge needs a model name.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError("The judge's key holds a character that no key has; copy it again.")

    @classmethod
    def from_environment(cls) -> "Endpoint":
        url, key, groq_key = map(_variable, ("OPENAI_BASE_URL", "OPENAI_API_KEY", "GROQ_API_KEY"))
        url = url.rstrip("/") or (GROQ_URL if groq_key and not key else OPENAI_URL)
        if url == GROQ_URL:
            key = groq_key or key
        model = _variable("JUDGE_MODEL") or (GROQ_MODEL if url == GROQ_URL else OPENAI_MODEL)
        return cls(url, model, key, _timeout(), inherited=url != GROQ_URL)

    @property
    def host(self) -> str:
        """Safe to show: without any password in the URL."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    @property
    def lacks_key(self) -> bool:
        return not self.key and self.base_url in (OPENAI_URL, GROQ_URL)

    def require_key(self) -> None:
        if self.lacks_key:
            raise InputError(
                "No judge is set up: set OPENAI_API_KEY or GROQ_API_KEY, or set OPENAI_BASE_URL and "
                "JUDGE_MODEL for a local server."
            )


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _timeout() -> float:
    text = _variable("JUDGE_TIMEOUT")
    try:
        seconds = float(text or DEFAULT_TIMEOUT)
    except ValueError:
        seconds = 0
    if not 0 < seconds < inf:
        raise InputError(f"JUDGE_TIMEOUT must be a number of seconds above 0, not {text!r}.")
    return seconds
