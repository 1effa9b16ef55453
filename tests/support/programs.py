import os
import shutil

import pytest


def require(program, *, package=None, path=None):
    """The program's path. Without it the test is skipped, or in CI fails."""
    found = shutil.which(program) or (path and shutil.which(program, path=path))
    if not found:
        advice = f"{program} is missing: install it with `apt-get install {package or program}`"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(advice)
    return found
