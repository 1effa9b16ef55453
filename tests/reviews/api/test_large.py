"""Large requests are whole where they are shown, and cost nothing where they are not."""

import asyncio
import io
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import time_machine
from django.core.management import CommandError, call_command
from django.utils import timezone

from reviews import tasks
from reviews.api.turns import in_turn
from reviews.models import LargeContext

SECRET = "k3J9x7Qm2Lp8Zt4w"
MEGABYTE = {"content": "x" * 1_000_000}


@pytest.fixture
def with_large_context(as_agent):
    return as_agent.submit(context={"api_key": SECRET, "log": "A line.\n" * 5000})


def verify():
    call_command("audit", "verify", stdout=io.StringIO(), stderr=io.StringIO())


def test_a_large_context_is_on_the_card_and_masked(with_large_context, client, reviewer):
    client.force_login(reviewer)
    card = client.get(f"/requests/{with_large_context['id']}").text
    assert "A line." in card
    assert SECRET not in card


def test_the_audit_check_notices_a_changed_large_context(with_large_context):
    verify()
    LargeContext.objects.update(context_json='{"log":"Nothing to see."}')
    with pytest.raises(CommandError, match=with_large_context["id"]):
        verify()


def test_retention_erases_a_large_context(with_large_context, as_reviewer, settings):
    settings.RETENTION_DAYS = 1
    as_reviewer.decide(with_large_context, "reject")
    with time_machine.travel(timezone.now() + timedelta(days=2)):
        tasks.erase_old()
    assert not LargeContext.objects.exists()
    verify()


def test_a_page_ends_at_16_mib_and_the_next_goes_on(as_agent):
    ids = [as_agent.submit(args=MEGABYTE)["id"] for _ in range(10)]
    first = as_agent.get("/requests", limit=150)
    rest = as_agent.get("/requests", limit=150, cursor=first.json()["next"]).json()
    assert 14 * 2**20 < len(first.content) < 16 * 2**20
    assert [item["id"] for item in first.json()["items"] + rest["items"]] == ids[::-1]
    assert rest["next"] is None


@pytest.mark.parametrize("path", ["/session?name=run", "/activity", "/"])
def test_a_list_reads_no_arguments_that_it_does_not_show(path, as_agent, as_reviewer, client, reviewer):
    as_agent.submit(risk="critical")  # the inbox opens the first card
    as_reviewer.decide(as_agent.submit(args=MEGABYTE, session="run"), "edit", args=MEGABYTE | {"more": 1})
    for risk in ("high", "low"):
        as_agent.submit(args=MEGABYTE, session="run", risk=risk)
    client.force_login(reviewer)
    assert client.get(path).status_code == 200  # and now its templates are loaded
    tracemalloc.start()
    try:
        client.get(path)
        assert tracemalloc.get_traced_memory()[1] < 900_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("body_size", [None, 100, 10**6], ids=["reads", "posts", "large posts"])
def test_one_callers_slow_calls_leave_threads_for_the_others(body_size):
    done = threading.Event()

    async def crowd_and_one_more():
        crowd = [
            asyncio.create_task(in_turn(done.wait, caller=b"one", body_size=body_size)) for _ in range(50)
        ]
        await asyncio.sleep(0)
        try:
            return await asyncio.wait_for(in_turn(lambda: "served", caller=b"other", body_size=body_size), 60)
        finally:
            done.set()
            await asyncio.gather(*crowd)

    with ThreadPoolExecutor(1) as thread:  # Playwright may have a loop running on this one
        assert thread.submit(asyncio.run, crowd_and_one_more()).result() == "served"
