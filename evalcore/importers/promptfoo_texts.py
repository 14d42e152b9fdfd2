"""The texts that promptfoo's JSON and its CSV have in common."""

import re
from collections.abc import Mapping
from typing import Any

from evalcore.importers.prose import as_prose

# promptfoo scores a check that broke as 0, with a reason that opens like this.
_CRASH = re.compile(
    r"Custom function threw error|(Python|Ruby) code execution failed|Could not extract JSON from|"
    r"Error parsing output|(Moderation )?API (call )?error|Webhook error|Invalid regex pattern"
)


def is_crash(reason: str) -> bool:
    return bool(_CRASH.match(reason))


def variables_as_input(variables: Mapping[str, Any]) -> str:
    """The variables, and not the prompt, are what two runs have in common."""
    if len(variables) == 1:
        return as_prose(*variables.values())
    return "\n".join(f"{name}: {as_prose(value)}" for name, value in variables.items())
