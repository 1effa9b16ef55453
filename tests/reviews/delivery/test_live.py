"""A real server, with its own Celery worker and beat."""

import threading

import pytest

from tests.reviews.delivery.fakes import Receiver
from tests.reviews.delivery.helpers import set_options
from tests.support.server import Server, until

REFUND = {"tool": "refund", "risk": "high"}


@pytest.fixture
def live(tmp_path):
    server = Server(tmp_path, HITL_ALLOW_PRIVATE_DESTINATIONS="true").cast()
    yield server
    server.close()


def test_a_stuck_destination_delays_nothing_and_gets_its_notices_after_a_kill(live):
    killed = threading.Event()

    def hang(call):
        killed.wait(120)

    with Receiver() as stuck, Receiver() as healthy:
        for name, hook in {"stuck": stuck, "healthy": healthy}.items():
            live.hitl("destination", "add", name, "--type", "webhook", *set_options(hook.settings))
        stuck.script = [hang] * 100
        agent, reviewer = live.start().api("agent"), live.api("reviewer")

        first = agent.post("/requests", json=REFUND).json()
        until(lambda: stuck.calls)
        agent.post("/requests", json=REFUND | {"timeout": 1})
        reviewer.post(f"/requests/{first['id']}/decision", json={"decision": "approve"})
        until(lambda: len(healthy.events) == 4)
        assert sorted(healthy.types) == ["closed", "closed", "opened", "opened"]
        assert stuck.events == []

        live.kill()
        killed.set()
        stuck.script = []
        live.start()
        until(lambda: len(stuck.events) == 4, seconds=90)

    assert sorted(stuck.types) == ["closed", "closed", "opened", "opened"]
    assert stuck.calls[0].headers["webhook-id"] in [call.headers["webhook-id"] for call in stuck.calls[1:]]
