"""Deadlines, cancellations, lost answers and dead servers: each ends in one run or none."""

import asyncio
import json
import signal
import sys
import threading
import time
import uuid
from dataclasses import replace
from datetime import timedelta

import anyio
import pytest

from hitl_client import ApiError, AsyncClient, Client, NotApproved, Unreachable
from tests.support.server import until

from .desk import PATIENCE, Desk, Program, in_background
from .faults import answer_lost, answering


def test_at_its_deadline_the_client_withdraws_the_request(client, desk):
    result = client.review("refund", max_wait=0.1)

    assert (bool(result), result.status, desk.statuses()) == (False, "withdrawn", ["withdrawn"])


def test_a_wait_that_is_told_not_to_withdraw_leaves_the_request_pending(client, desk):
    assert client.wait(client.submit(tool="refund"), max_wait=0.1, withdraw=False).pending
    assert desk.statuses() == ["pending"]


def test_a_wait_follows_a_deadline_that_a_person_has_extended(network, desk):
    client, answers = Client(), []
    extended = client.submit(tool="refund")
    network.spoil(
        "wait",
        answering(200, json.dumps(desk.only())),
        lambda pass_on: (desk.decide("approve") and answers.append(pass_on())) or answers[0],
    )

    result = client.wait(replace(extended, expires_at=extended.created_at + timedelta(seconds=10)))

    assert (result.status, answers[0].request.url.params["timeout"]) == ("approved", "25")


def test_one_deadline_withdraws_all_that_is_left_of_a_batch(client, desk):
    posted = client.submit_batch([{"tool": "a"}, {"tool": "b", "risk": "safe"}, {"tool": "c"}])

    assert [each.status for each in client.wait_all(posted, max_wait=0.1)] == [
        "withdrawn",
        "auto_approved",
        "withdrawn",
    ]


@pytest.mark.parametrize(("decision", "status"), [("approve", "approved"), ("reject", "rejected")])
def test_a_decision_that_beats_the_withdrawal_stands(network, desk, decision, status):
    network.spoil("withdraw", lambda pass_on: desk.decide(decision) and pass_on())

    result = Client().review("refund", max_wait=0.1)

    approved = decision == "approve"
    assert (result.status, bool(result), desk.only()["claimed"]) == (status, approved, approved)


def test_waiting_agents_outlive_a_crash_of_the_server_and_a_new_one_posts_through_it(own_server):
    desk = Desk(own_server)
    client = Client(desk.url, desk.agent_token)
    runs = []

    @client.guard()
    def blocking(amount):
        runs.append(amount)

    @client.guard()
    async def awaited(amount):
        runs.append(amount)

    agents = [in_background(blocking, 1), in_background(asyncio.run, awaited(2))]
    desk.pending(2)
    own_server.kill()
    agents.append(in_background(blocking, 3))
    own_server.start()
    asked = desk.pending(3)
    assert runs == []
    for each in asked:
        desk.decide("approve", each)

    for finish in agents:
        finish()
    assert (sorted(runs), desk.statuses()) == ([1, 2, 3], ["approved"] * 3)


def test_lost_answers_are_made_good_with_the_same_key_and_the_same_claim(network, desk):
    for route in ("requests", "claim", "outcome"):
        network.spoil(route, answer_lost)
    runs = []

    Client().guard(risk="safe", tool="pay")(lambda: runs.append(1))()

    assert runs == [1]
    assert desk.only()["outcome"]["ok"] is True
    first, second = network.bodies("claim")
    assert first == second


def test_it_waits_through_429_and_503_for_as_long_as_it_is_asked_to(network, desk):
    network.spoil("requests", answering(429, Retry_After="1"))
    network.spoil("wait", answering(503), answering(502, "<h1>Bad Gateway</h1>"), answer_lost)
    started = time.monotonic()
    waiting = in_background(Client().review, "refund")
    request = desk.next()
    assert time.monotonic() - started >= 1
    until(lambda: len(network.bodies("wait")) == 3)
    desk.decide("approve", request)

    assert waiting()


def test_a_long_retry_after_does_not_outlast_the_deadline(network, desk):
    network.spoil("wait", answering(503, Retry_After="3600"))

    assert in_background(Client().review, "refund", max_wait=0.3)().status == "withdrawn"


def test_an_approval_that_cannot_be_claimed_does_not_run(network):
    network.spoil("claim", *[answering(503)] * 10)

    with pytest.raises(NotApproved) as refusal:
        Client(retry_for=0.1).guard(risk="safe", tool="pay")(lambda: pytest.fail("it ran"))()
    assert refusal.value.reason == "unreachable"


def test_an_outcome_that_cannot_be_reported_does_not_cost_the_result(network, caplog):
    network.spoil("outcome", answering(503))

    assert Client(retry_for=0).guard(risk="safe", tool="pay")(lambda: "paid")() == "paid"
    assert "outcome was not recorded" in caplog.text


@pytest.mark.parametrize(
    "fault",
    [
        answering(200, "<html>Sign in</html>"),
        answering(200, '{"proceed": true}'),
        answering(302, Location="/sso"),
    ],
)
def test_an_answer_from_something_else_is_never_a_yes(network, fault):
    network.spoil("requests", fault)

    with pytest.raises(ApiError, match="HITL_URL"):
        Client().review("refund", risk="safe")


def test_a_cancelled_task_withdraws_its_request(desk):
    async def cancel():
        task = asyncio.create_task(AsyncClient().review("refund"))
        await asyncio.to_thread(desk.next)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel())
    assert desk.statuses() == ["withdrawn"]


def test_a_cancellation_is_not_lost_at_any_moment_of_connecting(client):
    request, waiting = client.submit(tool="refund"), AsyncClient()

    async def cancel_after(turns_of_the_loop):
        task = asyncio.create_task(waiting.wait(request, max_wait=10, withdraw=False))
        for _ in range(turns_of_the_loop):
            await asyncio.sleep(0)
        task.cancel()
        await task

    for turns in range(30):
        with pytest.raises(asyncio.CancelledError):
            asyncio.run(cancel_after(turns))


def test_a_cancelled_anyio_scope_withdraws_a_request_whose_post_was_still_unanswered(network, desk):
    over = threading.Event()
    network.spoil("requests", lambda pass_on: pass_on() and over.wait(PATIENCE) and None)

    async def cancel():
        async with anyio.create_task_group() as group:
            group.start_soon(AsyncClient().review, "refund")
            await anyio.to_thread.run_sync(desk.next)
            group.cancel_scope.cancel()

    anyio.run(cancel)
    over.set()
    assert desk.statuses() == ["withdrawn"]


def waiting_agent(key):
    code = f"from hitl_client import Client; print(Client().review('refund', key={key!r}).status)"
    # A test run started in the background hands down an ignored SIGINT.
    return Program(
        sys.executable, "-c", f"import signal; signal.signal(2, signal.default_int_handler); {code}"
    )


def test_ctrl_c_withdraws_the_request(desk):
    agent = waiting_agent(None)
    desk.next()
    agent.process.send_signal(signal.SIGINT)

    assert "KeyboardInterrupt" in agent.finish().stderr
    assert desk.statuses() == ["withdrawn"]


def test_a_new_process_picks_up_the_request_of_a_killed_one(client, desk):
    key = uuid.uuid4().hex
    killed = waiting_agent(key)
    request = desk.next()
    killed.process.kill()
    killed.finish()
    assert client.find(key).pending

    successor = waiting_agent(key)
    desk.decide("approve", request)

    assert successor.finish().stdout == "approved\n"
    assert desk.only()["claimed"]


@pytest.mark.usefixtures("server_down")
class TestWhenTheServerIsDown:
    def test_review_raises(self):
        with pytest.raises(Unreachable):
            Client(retry_for=0.2).review("refund", risk="safe")

    def test_a_deadline_cuts_the_retries_short(self):
        with pytest.raises(Unreachable):
            in_background(Client(retry_for=3600).review, "refund", max_wait=0.1)()

    def test_a_guarded_function_is_not_called(self):
        @Client(retry_for=0).guard(risk="safe")
        async def refund():
            pytest.fail("it ran")

        with pytest.raises(NotApproved, match="`refund` was not run") as refusal:
            asyncio.run(refund())
        assert refusal.value.reason == "unreachable"

    def test_flags_do_not_break_the_loop(self, caplog):
        client = Client()

        assert (client.flag("stall", "pr-1", "Stalled"), client.clear("stall", "pr-1")) == (None, None)
        assert "not raised" in caplog.text
        assert "not cleared" in caplog.text
