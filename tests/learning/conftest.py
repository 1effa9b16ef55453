from itertools import count

import pytest

from reviews import workflow
from reviews.access import Principal
from reviews.workflow import Choice, Submission


@pytest.fixture
def bring(agent, reviewer):
    """Brings distinct calls, each in its own session, and has the reviewer decide them if a way is given."""
    numbers = count()

    def bring(how_many, decision=None, *, bulk=False, choice=None, **fields):
        def call(n):
            return {"tool": "refund", "args": {"amount": 1 + n % 50, "order": f"W{n}"}, "session": f"s{n}"}

        sent = [Submission(**call(next(numbers)) | fields) for _ in range(how_many)]
        requests = [each.request for each in workflow.submit(Principal.of(agent), sent)]
        for request in requests if decision else ():
            workflow.decide(
                request.id, Choice(decision=decision, **choice or {}), by=Principal.of(reviewer), bulk=bulk
            )
        return requests

    return bring
