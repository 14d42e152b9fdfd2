"""The ways in which a judge fails."""

from evalcore.errors import EvalcoreError


class JudgeError(EvalcoreError):
    """One question got no answer. Its case is unscored, and the next run asks again."""


class UnusableReply(JudgeError):
    """A reply arrived that is not an answer. `flaw` completes the sentence "The reply ..."."""

    def __init__(self, flaw: str) -> None:
        super().__init__(f"The judge's reply {flaw}.")
        self.flaw = flaw


class RunStopped(JudgeError):
    """No further question is sent in this run."""


class CacheMiss(Exception):
    """Only cached answers were allowed, and the cache lacks the one with this key."""

    def __init__(self, key: str) -> None:
        self.key = key
