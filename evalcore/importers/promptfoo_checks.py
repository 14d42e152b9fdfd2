"""What promptfoo's assertions mean."""

import re

# promptfoo scores a check that broke as 0, with a reason that opens like this.
_CRASH = re.compile(
    r"Custom function threw error|(Python|Ruby) code execution failed|Could not extract JSON from|"
    r"Error parsing output|API (call )?error|Webhook error"
)


def is_crash(reason: str) -> bool:
    return bool(_CRASH.match(reason))
