"""The clock is set back by an hour. `tests/faults` does the same to running servers."""

import time
from datetime import datetime, timedelta

import pytest
import time_machine
from django.utils import timezone

from audit.models import Entry
from reviews import tasks
from reviews.workflow import clock_steps


@pytest.fixture
def clock(db, monkeypatch):
    with time_machine.travel(timezone.now()) as traveller:
        monkeypatch.setattr(clock_steps, "_last_reading", (time.time(), time.monotonic()))
        tasks.sweep()
        yield traveller


def moved(before, after, field):
    return datetime.fromisoformat(after[field]) - datetime.fromisoformat(before[field])


def test_what_waits_keeps_the_time_that_it_was_given(clock, as_agent, as_reviewer):
    waiting = as_agent.submit(timeout=600)
    approved = as_reviewer.decide(as_agent.submit(session="run"), "approve", grant=True).json()
    [grant] = as_reviewer.get("/grants").json()["items"]
    clock.shift(-3600)
    newcomer = as_agent.submit(timeout=600, tool="other")
    tasks.sweep()
    tasks.sweep()

    an_hour_earlier = timedelta(hours=-1)
    assert moved(waiting, as_agent.read(waiting), "expires_at") == an_hour_earlier
    assert moved(approved, as_agent.read(approved), "claim_by") == an_hour_earlier
    assert moved(grant, as_reviewer.get("/grants").json()["items"][0], "ends_at") == an_hour_earlier
    assert as_agent.read(newcomer)["expires_at"] == newcomer["expires_at"]
    [entry] = Entry.objects.filter(type="clock.set_back")
    assert entry.data == '{"deadlines":1,"seconds":3600}'


def test_a_clock_that_is_only_behind_another_machines_moves_nothing(clock, as_agent, client, monkeypatch):
    waiting = as_agent.submit(timeout=600)
    clock.shift(-3600)
    monkeypatch.setattr(clock_steps, "_last_reading", (time.time(), time.monotonic()))  # it began like this
    assert client.get("/readyz").json()["clock"] == "failing"
    tasks.sweep()
    assert as_agent.read(waiting)["expires_at"] == waiting["expires_at"]


def test_a_clock_that_is_a_little_behind_does_not_revive_a_grant(clock, as_agent, as_reviewer):
    as_reviewer.decide(as_agent.submit(session="run"), "approve", grant=True)
    [grant] = as_reviewer.get("/grants").json()["items"]
    as_reviewer.post(f"/grants/{grant['id']}/revoke")
    clock.shift(-10)
    assert as_agent.submit(session="run")["status"] == "pending"
