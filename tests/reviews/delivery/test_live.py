"""A real server, with its own Celery worker and beat."""

import re
import sqlite3
import threading
from contextlib import closing, contextmanager

import httpx
import pytest

from tests.reviews.delivery.fakes import Receiver, Slack
from tests.reviews.delivery.helpers import set_options
from tests.reviews.delivery.test_slack import pressing, signed
from tests.support.server import Server, until

REFUND = {"tool": "refund", "risk": "high"}


@pytest.fixture
def live(tmp_path, original):
    server = Server(tmp_path, like=original, HITL_ALLOW_PRIVATE_DESTINATIONS="true")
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


@contextmanager
def write_lock_of(server):
    if url := server.env.get("HITL_DATABASE_URL"):
        import psycopg

        with psycopg.connect(url) as other:
            other.execute("LOCK TABLE reviews_request IN EXCLUSIVE MODE")
            yield
    else:
        with closing(sqlite3.connect(server.data_dir / "db.sqlite3", timeout=30)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield


def test_slack_has_its_answer_while_the_database_is_busy_and_the_press_counts_afterwards(live):
    with Slack() as slack:
        admin, agent = live.start().signed_in("admin"), live.api("agent")
        routing = {"name": "team", "after": 0, "window": 0, "enabled": "on"}
        admin.post("/settings/destinations/new/slack", data=routing | slack.settings)
        members = "/settings/destinations/slack-members"
        person = re.search(r'value="(\d+)">reviewer<', admin.get(members).text)[1]
        admin.post(members, data={"member_id": "U012AB", "user": person})
        path = f"/requests/{agent.post('/requests', json=REFUND).json()['id']}"
        until(lambda: slack.messages)
        body = pressing(slack.buttons()["approve"], "U012AB")

        with write_lock_of(live), httpx.Client(base_url=live.url, trust_env=False, timeout=10) as from_slack:
            assert from_slack.post("/slack/actions", content=body, headers=signed(body)).status_code == 200
            assert agent.get(path).json()["status"] == "pending"
        assert agent.get(f"{path}/wait").json()["status"] == "approved"
