"""`hitl_client.testing`, which must end each story as the real server does."""

import asyncio
import uuid

import pytest

from hitl_client import Client, NotApproved
from hitl_client.testing import StandIn, answer, approve, done, edit, expire, reject

from .desk import in_background

COMPARED = ("kind", "status", "proceed", "args", "proposed_args", "answer", "comment", "claimed")


def action(client, key):
    return client.review("refund", {"amount": 480}, key=key)


def question(client, key):
    return client.ask("Which?", key=key)


def handoff(client, key):
    return client.handoff("login", "Sign in.", key=key)


@pytest.mark.parametrize(
    ("asking", "reply", "decision", "fields"),
    [
        (action, approve("Fine."), "approve", {"comment": "Fine."}),
        (action, edit({"amount": 5}), "edit", {"args": {"amount": 5}}),
        (action, reject("No."), "reject", {"comment": "No."}),
        (action, done("Paid."), "done", {"answer": "Paid."}),
        (question, answer("This."), "answer", {"answer": "This."}),
        (handoff, done(), "done", {}),
    ],
)
def test_a_request_and_its_replay_end_as_on_the_real_server(client, desk, asking, reply, decision, fields):
    def twice(client, key):
        return [
            [getattr(result, name) for name in COMPARED]
            for result in (asking(client, key), asking(client, key))
        ]

    real = in_background(twice, client, uuid.uuid4().hex)
    desk.decide(decision, **fields)

    assert twice(StandIn(reply).client(), "key") == real()


def test_free_text_is_an_answer_only_where_the_question_allows_it():
    client = StandIn(answer(["a", "mine"]), answer("mine")).client()

    assert client.ask("Which?", ["a", "b"], multiple=True, allow_other=True).answer == ["a", "mine"]
    with pytest.raises(AssertionError, match="allow_other"):
        client.ask("Which?", ["a", "b"])


def test_replies_for_one_tool_come_first_and_a_missing_reply_fails_the_test():
    client = StandIn(expire()).on("look", approve()).async_client()

    assert [asyncio.run(client.review("look")).status for _ in range(2)] == ["approved", "expired"]
    with pytest.raises(AssertionError, match="no reply left for the action 'look'"):
        asyncio.run(client.require("look"))


def test_it_stands_behind_an_existing_client_and_steps_away_again(server_down):
    client = Client(retry_for=0)
    pay = client.guard(tool="pay")(lambda: "paid")

    with StandIn(approve()).behind(client) as desk:
        assert pay() == "paid"
        client.flag("stall", "pr-1", "Stalled")
        assert (list(desk.flags), client.clear("stall", "pr-1"), desk.flags) == (
            [("stall", "pr-1")],
            True,
            {},
        )
        desk.down = True
        with pytest.raises(NotApproved, match="stand-in is down"):
            pay()

    assert [each.outcome for each in desk.requests] == [{"ok": True}]
    with pytest.raises(NotApproved, match="refused"):
        pay()
