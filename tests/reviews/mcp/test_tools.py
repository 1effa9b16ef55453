"""`/mcp` as JSON-RPC, in the test's own process. Waits and real clients are in tests/client."""

import asyncio
import json
from datetime import timedelta

import pytest
import time_machine
from django.db import OperationalError
from django.utils import timezone

from audit.models import Entry
from audit.trail import COMMAND_LINE
from reviews.mcp import methods
from reviews.mcp.cancellations import cancel, cancellation_of
from reviews.models import Request
from reviews.workflow.agents import add_agent
from tests.support.cast import Caller, set_policy

NEW = "2026-07-28"
ENVELOPE = {"io.modelcontextprotocol/protocolVersion": NEW, "io.modelcontextprotocol/clientCapabilities": {}}
REFUND = {"tool": "refund", "args": {"order": "A", "amount": 480}}


class Mcp:
    def __init__(self, caller):
        self.headers = {"authorization": f"Bearer {caller.token}"} if caller.token else {}

    def step(self, message, method="POST", query="", **headers):
        body = json.dumps({"jsonrpc": "2.0", "id": 7, **message}) if isinstance(message, dict) else message
        named = self.headers | {name.replace("_", "-"): value for name, value in headers.items()}
        pairs = [(name.encode(), value.encode()) for name, value in named.items() if value]
        return methods.answer(
            {"method": method, "query_string": query.encode(), "headers": pairs}, body.encode()
        )

    def send(self, message, **how):
        """A wait ends at once, as it does when its time is up."""
        step = self.step(message, **how)
        response = methods.answer_after(step, is_wanted=True) if isinstance(step, methods.Waiting) else step
        return response.status_code, json.loads(response.content or "null")

    def call(self, name, /, **arguments):
        status, answer = self.send(tool_call(name, **arguments))
        result = answer["result"]
        told = result["structuredContent"]
        assert (status, answer["id"], result["content"]) == (
            200,
            7,
            [{"type": "text", "text": told["message"]}],
        )
        return told | {"is_error": result["isError"]}


def tool_call(name, /, **arguments):
    return {"method": "tools/call", "params": {"name": name, "arguments": arguments}}


@pytest.fixture
def mcp(as_agent):
    return Mcp(as_agent)


def test_a_retry_finds_its_request_and_the_approval_is_given_once(mcp, as_agent, as_reviewer):
    first = mcp.call("request_approval", **REFUND)
    assert (first["status"], first["proceed"], "args" in first) == ("pending", False, False)
    assert "still waiting" in first["message"] and first["id"] in first["message"]
    assert mcp.call("wait_for_person", id=f" {first['id'].upper()}\n") == first
    assert (
        mcp.call("request_approval", args={"amount": 480, "order": "A"}, tool="refund", timeout=60) == first
    )

    as_reviewer.decide(first, "approve")
    yes = mcp.call("request_approval", **REFUND)
    assert (yes["id"], yes["proceed"], yes["args"]) == (first["id"], True, REFUND["args"])
    assert as_agent.read(first)["claimed"] is True

    again = mcp.call("wait_for_person", id=first["id"])
    assert (again["status"], again["proceed"], again["is_error"]) == ("already_claimed", False, True)
    assert "Go ahead" not in again["message"] and "args" not in again
    second = mcp.call("request_approval", **REFUND)
    assert (second["status"], second["id"] != first["id"]) == ("pending", True)
    assert Entry.objects.filter(type="request.key_freed", request=first["id"]).count() == 1


@pytest.mark.parametrize(
    "change", [{"args": {"order": "B"}}, {"summary": "For Lin"}, {"session": "other"}, {"risk": "critical"}]
)
def test_a_call_that_would_show_another_card_cannot_take_the_approval(mcp, as_reviewer, change):
    as_reviewer.decide(mcp.call("request_approval", **REFUND), "approve")

    assert mcp.call("request_approval", **REFUND | change)["status"] == "pending"


def test_an_answer_is_given_to_one_retry_and_not_to_a_later_occasion(mcp, as_reviewer):
    def ask():
        return mcp.call("ask_person", question="Go on?", options=["yes", "no"])

    as_reviewer.decide(first := ask(), "answer", answer="yes")
    told = ask()
    assert (told["id"], told["answer"], told["proceed"], told["is_error"]) == (
        first["id"],
        "yes",
        False,
        False,
    )
    assert mcp.call("wait_for_person", id=first["id"]) == told

    as_reviewer.decide(second := ask(), "answer", answer="yes")
    assert second["status"] == "pending"
    with time_machine.travel(timezone.now() + timedelta(minutes=61)):
        assert ask()["status"] == "pending"


def test_a_key_of_the_agents_own_always_leads_to_the_same_request(mcp, as_reviewer):
    as_reviewer.decide(mcp.call("request_approval", **REFUND, key="k"), "approve")

    statuses = [mcp.call("request_approval", **REFUND, key="k")["status"] for _ in range(2)]

    assert statuses == ["approved", "already_claimed"]
    assert mcp.call("request_approval", tool="other", key="k")["status"] == "key_conflict"


def test_a_lapsed_approval_is_no_yes_and_the_same_call_asks_anew(mcp, as_reviewer):
    set_policy("claim_within = 60")
    asked = [mcp.call("request_approval", tool=tool) for tool in ("a", "b")]
    for each in asked:
        as_reviewer.decide(each, "approve")

    with time_machine.travel(timezone.now() + timedelta(minutes=2)):
        assert mcp.call("wait_for_person", id=asked[0]["id"])["status"] == "approval_lapsed"
        assert mcp.call("request_approval", tool="b")["status"] == "pending"


def test_each_ending_is_told_with_the_persons_words(mcp, as_reviewer):
    def ended(decision, **fields):
        as_reviewer.decide(asked := mcp.call("request_approval", **REFUND), decision, **fields)
        told = mcp.call("wait_for_person", id=asked["id"])
        return told["proceed"], told["is_error"], told["message"]

    *how, message = ended("edit", args={"order": "A", "amount": 2**53 + 1})
    assert how == [True, False] and message.endswith('{"order":"A","amount":9007199254740993}')
    *how, message = ended("reject", comment="Wrong customer.")
    assert how == [False, True] and "Wrong customer." in message
    *how, message = ended("done", answer="Paid in cash.")
    assert how == [False, False] and "do not run it" in message


def test_the_policy_and_inspection_apply_as_in_the_api(mcp):
    set_policy('[[rules]]\ntool = "drop"\nthen = "block"')
    reads = [mcp.call("request_approval", tool="read", risk=" Safe") for _ in range(2)]
    push = {"tool": "Bash", "args": '{"command": "git push --force"}', "workspace": {"root": "/srv/shop"}}

    assert [each["proceed"] for each in reads] == [True, True] and reads[0]["id"] != reads[1]["id"]
    assert mcp.call("request_approval", tool="drop", risk="safe")["status"] == "blocked"
    assert mcp.call("request_approval", **push, risk="safe")["status"] == "pending"


def test_flags_and_notices(mcp, as_agent):
    subject = {"kind": "stall", "target": "161"}
    flags = [mcp.call("raise_flag", **subject, title="Stalled") for _ in range(2)]
    assert flags[0] == flags[1] and as_agent.read(flags[0])["flag"]["title"] == "Stalled"
    assert "This is a flag" in mcp.call("wait_for_person", id=flags[0]["id"])["message"]
    assert [mcp.call("clear_flag", **subject)["cleared"] for _ in range(2)] == [True, False]
    assert as_agent.read(mcp.call("notify", title="Nightly finished"))["status"] == "posted"


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("request_approval", {**REFUND, "question": "Fine?"}, "question: There is no such field"),
        ("request_approval", {"tool": None}, "tool: This field is required"),
        ("request_approval", {**REFUND, "risk": "tiny"}, "risk: Input should be"),
        ("request_approval", {"tool": "write", "args": {"text": "x" * 2**20}}, "1 MiB at most"),
        ("ask_person", {"question": " "}, "question: This must not be empty"),
        ("ask_person", {"question": "Which?", "options": "a, b"}, "options: Input should be a valid list"),
        ("wait_for_person", {"id": "the last one"}, "There is no request with this id"),
        ("notify", {"title": "Done", "url": "javascript:1"}, "url: Give a whole address"),
    ],
)
def test_a_bad_call_tells_the_model_the_cause_and_stores_nothing(mcp, tool, arguments, cause):
    told = mcp.call(tool, **arguments)

    assert (told["is_error"], told["proceed"], Request.objects.count()) == (True, False, 0)
    assert cause in told["message"]


def test_only_an_agent_gets_in_and_it_sees_only_its_own(mcp, as_reviewer):
    as_reviewer.decide(asked := mcp.call("request_approval", **REFUND), "approve")
    other = Mcp(Caller(add_agent("other", by=COMMAND_LINE)))

    assert other.call("wait_for_person", id=asked["id"])["status"] == "not_found"
    assert other.call("request_approval", **REFUND)["status"] == "pending"
    assert Mcp(as_reviewer).send({"method": "tools/list"})[0] == 403
    for token in ("", "Bearer wrong"):
        refused = mcp.step({"method": "initialize"}, authorization=token)
        assert (refused.status_code, refused["WWW-Authenticate"]) == (401, "Bearer")


def test_a_wait_is_shorter_than_the_clients_minute(mcp):
    waits = [mcp.step(tool_call("ask_person", question="Well?"), query=q) for q in ("", "wait=4", "wait=600")]

    assert [each.seconds for each in waits] == [45, 4, 50]


def test_a_cancellation_reaches_its_own_call_even_if_it_overtakes_it():
    async def cancelled(token, call_id):
        with cancellation_of(b"ours") as early, cancellation_of(b"ours") as late:
            late.name(7)
            cancel(token, call_id)
            early.name(7)
            return {early.came.done(), late.came.done()}

    found = [asyncio.run(cancelled(*each)) for each in ((b"ours", 7), (b"ours", 8), (b"theirs", 7))]

    assert found == [{True}, {False}, {False}]


def test_a_failing_database_is_no_yes(mcp, monkeypatch):
    def fail(*_, **__):
        raise OperationalError("disk I/O error")

    monkeypatch.setattr("reviews.workflow.claim", fail)
    status, answer = mcp.send(tool_call("request_approval", tool="read", risk="safe"))

    assert (status, answer["id"], answer["error"]["code"]) == (503, 7, -32603)


def test_the_envelopes_of_both_revisions(mcp):
    def new(method, version=NEW, meta=ENVELOPE, headers=(), **params):
        mirrored = {"mcp_protocol_version": version, "mcp_method": method, **dict(headers)}
        return mcp.send({"method": method, "params": {"_meta": meta, **params}}, **mirrored)

    def fault(sent):
        return sent[0], sent[1]["error"]["code"]

    def agreed(version):
        hello = {"method": "initialize", "params": {"protocolVersion": version}}
        return mcp.send(hello)[1]["result"]["protocolVersion"]

    assert [agreed(each) for each in ("2025-06-18", "1999", [])] == ["2025-06-18", "2025-11-25", "2025-11-25"]
    assert mcp.send({"method": "ping"}) == (200, {"jsonrpc": "2.0", "id": 7, "result": {}})
    assert mcp.send('{"jsonrpc": "2.0", "method": "notifications/initialized"}') == (202, None)
    assert fault(mcp.send({"method": "prompts/list"})) == (200, -32601)
    assert fault(mcp.send(tool_call("decide"))) == (200, -32602)
    assert fault(mcp.send({"method": "ping"}, mcp_protocol_version="1999")) == (400, -32022)
    assert fault(mcp.send("{not json")) == (400, -32700)
    for body in ("[]", {"method": "ping", "id": None}, '{"jsonrpc": "2.0", "method": "tools/call"}'):
        assert fault(mcp.send(body)) == (400, -32600)
    assert fault(mcp.send({"method": "ping"}, query="wait=nan")) == (400, -32600)
    assert fault(mcp.send({"method": "ping"}, origin="https://example.com")) == (403, -32600)
    assert mcp.step("", method="GET")["Allow"] == "POST"

    assert NEW in new("server/discover")[1]["result"]["supportedVersions"]
    assert new("tools/list")[1]["result"].keys() == {"resultType", "tools", "ttlMs", "cacheScope"}
    assert fault(new("ping")) == (404, -32601)
    assert fault(new("tools/list", meta={})) == (400, -32602)
    assert fault(new("tools/list", version="2025-11-25")) == (400, -32020)
    assert fault(new("tools/list", headers={"mcp_method": "ping"})) == (400, -32020)
    later = new(
        "tools/list", "2030-01-01", ENVELOPE | {"io.modelcontextprotocol/protocolVersion": "2030-01-01"}
    )
    assert fault(later) == (400, -32022) and NEW in later[1]["error"]["data"]["supported"]
    notify = {"name": "notify", "arguments": {"title": "Done"}}
    for name in ("", "clear_flag", "=?base64?!?="):
        assert fault(new("tools/call", headers={"mcp_name": name}, **notify)) == (400, -32020)
    assert new("tools/call", headers={"mcp_name": "=?base64?bm90aWZ5?="}, **notify)[0] == 200
    assert Request.objects.count() == 1
