import os

import pytest


def skip_outside_ci(reason):
    """A user's machine may lack Chromium or a model; CI may not."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)
