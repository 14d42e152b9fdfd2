"""The count that shows tuning to be free."""

from evalcore.judge.spending import calls_in_process


def judge_calls_made() -> int:
    """Every call that this process has made to any judge, retries included."""
    return calls_in_process()
