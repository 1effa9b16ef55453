import io

import pytest
from django.core.management import call_command


@pytest.fixture
def audit(db):
    """Runs `hitl audit ...` and returns its standard output."""

    def run(*arguments):
        output = io.StringIO()
        call_command("audit", *map(str, arguments), stdout=output)
        return output.getvalue()

    return run
