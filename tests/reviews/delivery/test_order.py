"""What goes first when much is owed, and what a backlog costs."""

import time
from collections import Counter
from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth.models import Group
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from audit.trail import COMMAND_LINE
from reviews.delivery import sending
from reviews.delivery.lease import LEASE, Lease
from reviews.models import Destination, Heartbeat, Notice
from reviews.workflow import clock_steps
from reviews.workflow.agents import set_team
from tests.reviews.delivery.fakes import Receiver
from tests.reviews.delivery.helpers import ask_many, deliver


def told(hook):
    return [(kind, event["data"]["id"]) for kind, event in zip(hook.types, hook.events, strict=True)]


def test_closings_and_critical_requests_go_before_a_backlog(hook, as_agent, as_other_agent, as_reviewer):
    own = ask_many(as_agent, 40)[-1]
    critical, other = as_agent.submit(risk="critical"), as_other_agent.submit()
    for request in (own, other):
        as_reviewer.decide(request, "approve")
    deliver()
    first = told(hook)[:5]
    assert ("opened", critical["id"]) in first
    for request in (own, other):
        assert first.index(("opened", request["id"])) < first.index(("closed", request["id"]))


def test_agents_take_turns_and_each_ones_notices_keep_their_order(hook, as_agent, as_other_agent):
    backlog, few = ask_many(as_agent, 60), ask_many(as_other_agent, 2)
    deliver()
    ids = [request_id for _, request_id in told(hook)]
    assert {request["id"] for request in few} <= set(ids[:5])
    assert [each for each in ids if each not in str(few)] == [request["id"] for request in backlog]


@pytest.mark.parametrize("batch_seconds", [60, 0], ids=["whole batches", "each cut short"])
def test_a_flood_of_urgent_notices_leaves_one_place_in_eight_for_the_rest(
    hook, as_agent, as_other_agent, monkeypatch, batch_seconds
):
    monkeypatch.setattr(sending, "BATCH_SECONDS", batch_seconds)
    ask_many(as_agent, 16, risk="critical")
    plain = ask_many(as_other_agent, 2)
    deliver()
    assert [told(hook).index(("opened", request["id"])) for request in plain] == [7, 15]


def test_what_a_slow_receiver_had_no_time_for_is_not_counted_as_tried(hook, as_agent, monkeypatch):
    monkeypatch.setattr(sending, "BATCH_SECONDS", 0)
    hook.script = [lambda call: time.sleep(0.1) or hook.answer(call)]
    ask_many(as_agent, 10)
    deliver()
    opened = Notice.objects.filter(event="opened")
    assert Counter(opened.values_list("status", "attempts")) == {("sent", 1): 10}


def test_a_failure_inside_a_batch_loses_and_repeats_nothing(hook, as_agent, later):
    hook.script = [None] * 7 + [(500, "")]
    requests = ask_many(as_agent, 30)
    later(0)
    later(4)
    assert sorted(told(hook)) == [("opened", request["id"]) for request in requests]
    assert Counter(Notice.objects.values_list("event", "attempts")) == {
        ("opened", 1): 29,
        ("opened", 2): 1,
        ("reminder", 0): 30,
    }


def test_a_backlog_takes_few_writes(connect, as_agent):
    hook = connect(Receiver)
    ask_many(as_agent, 100)
    with CaptureQueriesContext(connection) as queries:
        deliver()
    writes = [query for query in queries if not query["sql"].startswith(("SELECT", "SAVEPOINT", "RELEASE"))]
    assert (len(hook.events), len(writes) < 100) == (100, True)


def test_a_server_whose_clock_is_behind_still_tells_of_the_opening_and_the_closing(
    hook, as_agent, as_reviewer
):
    request = as_agent.submit()
    with time_machine.travel(timezone.now() - timedelta(seconds=20)):
        as_reviewer.decide(request, "approve")
        deliver()
    assert told(hook) == [("opened", request["id"]), ("closed", request["id"])]


def test_a_clock_that_was_set_back_during_a_restart_holds_up_no_notice(hook, as_agent):
    request = as_agent.submit()
    Heartbeat(pk=1, at=timezone.now()).save()
    assert Lease(Destination.objects.get().pk).take()  # by a sender that is then killed
    with time_machine.travel(timezone.now() - timedelta(hours=1)) as clock:
        clock_steps.release_notices()
        clock.shift(LEASE.total_seconds() + 1)
        deliver()
    assert told(hook) == [("opened", request["id"])]


def test_a_batch_of_notices_takes_no_query_for_each(hook, agent, as_agent, monkeypatch):
    def queries_for(count):
        ask_many(as_agent, count)
        with CaptureQueriesContext(connection) as captured:
            deliver()
        return sum(query["sql"].startswith("SELECT") for query in captured)

    monkeypatch.setattr(sending, "BATCH_SECONDS", 60)
    monkeypatch.setattr(sending, "_COMPOSING_SECONDS", 60)
    set_team(agent, Group.objects.create(name="shop"), by=COMMAND_LINE)
    Destination.objects.update(group="shop")
    assert (queries_for(5), len(hook.events)) == (queries_for(20), 5)
