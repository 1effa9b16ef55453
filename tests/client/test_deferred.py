"""Runs that end while a person decides. They are the guide's own recipes, with the real frameworks."""

import asyncio
import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import types
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import agents
import httpx
import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command
from standardwebhooks import Webhook

from hitl_client import BadSignature, Client, ConfigError, Unreachable
from hitl_client.adapters import (
    NeedsYouMiddleware,
    guard_tools,
    run_deferred,
    session_to_resume,
    session_to_resume_async,
)
from tests.faults.receiver import SECRET
from tests.support.server import Server, free_port, until

from . import deferring_shop as shop
from .desk import Desk, in_background
from .faults import answering

GUIDE = (Path(__file__).parents[2] / "docs/frameworks.md").read_text()
SERVICE, LANGCHAIN, ONE_CALL_EACH, OPENAI, PYDANTIC = re.findall(
    r"^```python\n(.*?)^```", GUIDE.partition("## Waits of hours or days")[2], re.M | re.S
)
RECIPES = {"langchain_model": LANGCHAIN, "openai_model": OPENAI, "pydantic_model": PYDANTIC}


def prompt(orders):
    return json.dumps([{"order": order, "amount": 480} for order in orders])


def refunds(folder="."):
    path = Path(folder, "refunds")
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def signed(request_id, type="request.closed", secret=SECRET, age=0):
    body = json.dumps({"type": type, "data": {"id": request_id}})
    sent = datetime.now(UTC) - timedelta(seconds=age)
    headers = {"Webhook-Id": "1", "Webhook-Timestamp": str(int(sent.timestamp()))}
    return body.encode(), {**headers, "Webhook-Signature": Webhook(secret).sign("1", sent, body)}


class Service:
    """The guide's `service.py` and one `runs.py`, in a folder of their own."""

    def __init__(self, name, folder, stack):
        self.name, self.folder, self.port, self._stack = name, folder / name, free_port(), stack
        self.folder.mkdir()
        (self.folder / "service.py").write_text(SERVICE)
        (self.folder / "runs.py").write_text(RECIPES[name])
        shutil.copy(shop.__file__, self.folder / "shop.py")

    def launch(self, desk, *words):
        env = {**os.environ, "HITL_URL": desk.url, "HITL_TOKEN": desk.agent_token}
        env |= {"WEBHOOK_SECRET": SECRET, "FAKE_MODEL": self.name}
        with (self.folder / "printed").open("a") as printed:
            command = [sys.executable, "-u", "service.py", *words]
            process = subprocess.Popen(command, cwd=self.folder, env=env, stdout=printed)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def printed(self):
        return (self.folder / "printed").read_text().splitlines()

    def post(self, body, headers):
        with contextlib.suppress(httpx.ConnectError):
            url = f"http://127.0.0.1:{self.port}"
            return httpx.post(url, content=body, headers=headers, trust_env=False, verify=False, timeout=60)


RETRY_NOW = """
from django.utils import timezone
from reviews.models import Notice
Notice.objects.filter(sent_at=None).update(due_at=timezone.now())
"""


def test_a_run_ends_is_approved_while_no_process_lives_and_is_resumed_by_the_webhook(tmp_path, original):
    with contextlib.ExitStack() as stack:
        server = Server(tmp_path / "server", like=original, HITL_ALLOW_PRIVATE_DESTINATIONS="true")
        stack.callback(server.close)
        services = [Service(name, tmp_path, stack) for name in RECIPES]
        hooks = [
            ["add", each.name, "--type=webhook", f"--set=url=http://127.0.0.1:{each.port}/"]
            for each in services
        ]
        server.shell(
            "from django.core.management import call_command\n"
            f"for words in {hooks!r}: call_command('destination', *words, '--set=secret={SECRET}')"
        )
        desk = Desk(server.start())

        started = [each.launch(desk, "start", each.name, prompt("A")) for each in services]
        assert [each.wait(180) for each in started] == [0, 0, 0]
        approved = {each["session"]: desk.decide("approve", each) for each in desk.pending(3)}
        assert [(refunds(each.folder), each.printed()) for each in services] == [([], [])] * 3

        for each in services:
            each.launch(desk, "listen", str(each.port))
        for each in services:
            forged = signed(approved[each.name]["id"], secret="whsec_AAAA")
            assert until(lambda: each.post(*forged), seconds=180).status_code == 401  # noqa: B023
        server.shell(RETRY_NOW)  # The gaps between its tries have grown meanwhile.

        for each in services:
            until(each.printed, seconds=90, what="the webhook to resume the run")
            assert each.post(*signed(approved[each.name]["id"])).status_code == 204
            assert (each.printed(), refunds(each.folder)) == (
                ['["refunded 480"]'],
                [approved[each.name]["args"]],
            )
        assert [each["outcome"]["ok"] for each in desk.requests()] == [True] * 3


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return uuid.uuid4().hex


@pytest.fixture(params=RECIPES)
def runs(request, session, network, monkeypatch):
    """A `runs.py` in this process, whose client tries nothing twice."""
    monkeypatch.setenv("FAKE_MODEL", request.param)
    monkeypatch.setitem(sys.modules, "shop", shop)
    monkeypatch.setitem(Client.__init__.__kwdefaults__, "retry_for", 0)
    printed = []
    scope = {"print": lambda text: printed.append(json.loads(text))}
    exec(RECIPES[request.param], scope)
    yield types.SimpleNamespace(**scope, printed=printed)
    if "saver" in scope:
        scope["saver"].conn.close()


def test_calls_of_one_turn_go_on_as_each_is_decided(runs, desk, network, session):
    runs.start(session, prompt("ABCDE"))
    asked = {each["args"]["order"]: each for each in desk.pending(5)}
    assert {json.loads(each)["reasons"][0] for each in network.bodies("requests")} == {shop.SAID}

    runs.resume(session)
    assert refunds() == []

    desk.decide("approve", asked["A"])
    rejected = desk.decide("reject", asked["C"], comment="Wrong customer.")
    for _ in range(2):
        runs.resume(session)
        assert (refunds(), runs.printed) == ([asked["A"]["args"]], [])

    edited = desk.decide("edit", asked["B"], args={**asked["B"]["args"], "amount": 50})
    runs.resume(session)
    done = desk.decide("done", asked["D"], answer="Paid in cash.")
    withdrawn = Client().withdraw(asked["E"]["id"])
    for _ in range(2):
        runs.resume(session)

    told = ["refunded 480", f"{edited['message']}\n\nrefunded 50", rejected["message"], done["message"]]
    assert runs.printed == [[*told, withdrawn.message]]
    assert (refunds(), len(desk.requests())) == ([asked["A"]["args"], edited["args"]], 5)


def test_an_approval_outlasts_a_resume_that_finds_the_server_away(runs, desk, network, session):
    runs.start(session, prompt("A"))
    approved = desk.decide("approve")
    network.spoil("claim", answering(503))

    with pytest.raises((Unreachable, agents.UserError), match="could not be reached"):
        runs.resume(session)
    assert refunds() == []
    runs.resume(session)

    assert (runs.printed, refunds()) == ([["refunded 480"]], [approved["args"]])


def own_graph(route, **options):
    review = NeedsYouMiddleware(defer=True, **options)
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": shop.langchain_model().invoke(state["messages"])})
    graph.add_node("tools", ToolNode([shop.refund], awrap_tool_call=review.awrap_tool_call))
    graph.add_edge(START, "model").add_conditional_edges("model", route).add_edge("tools", "model")
    return graph.compile(InMemorySaver())


def test_a_graph_of_ones_own_defers_call_by_call_and_no_resume_value_approves(desk, session):
    exec(ONE_CALL_EACH, scope := {})
    graph = own_graph(scope["one_call_each"])

    def run(given):
        return asyncio.run(graph.ainvoke(given, {"configurable": {"thread_id": session}}))

    paused = run({"messages": prompt("AB")})["__interrupt__"]
    first, second = desk.pending(2)
    assert {each.value["url"] for each in paused} == {first["url"], second["url"]}
    assert len(run(Command(resume={each.id: True for each in paused}))["__interrupt__"]) == 2
    assert refunds() == []

    desk.decide("approve", first)
    run(None)
    desk.decide("approve", second)
    assert run(None)["messages"][-1].text == '["refunded 480", "refunded 480"]'
    assert refunds() == [first["args"], second["args"]]


def test_a_run_that_could_not_be_resumed_asks_nobody(desk, session):
    given = {"messages": prompt("A")}
    with pytest.raises(ConfigError, match="Send"):
        asyncio.run(own_graph(tools_condition).ainvoke(given, {"configurable": {"thread_id": session}}))
    with pytest.raises(ConfigError, match="thread_id"):
        create_agent(
            shop.langchain_model(), [shop.refund], middleware=[NeedsYouMiddleware(defer=True)]
        ).invoke(given)
    with pytest.raises(ValueError, match="group_id"):
        asyncio.run(run_deferred(agents.Agent("support"), "Go", run_config=agents.RunConfig()))
    with pytest.raises(ValueError, match="needs_approval"):
        guard_tools([agents.function_tool(shop.refund, needs_approval=True)], defer=True)

    assert desk.requests() == []


def openai_agent(**options):
    tools = guard_tools([agents.function_tool(shop.refund)], defer=True, **options)
    return agents.Agent("support", model=shop.openai_model(), tools=tools)


def test_an_openai_run_does_not_stop_for_what_the_policy_lets_through(desk, session):
    config = agents.RunConfig(group_id=session)
    result = asyncio.run(run_deferred(openai_agent(default_risk="safe"), prompt("A"), run_config=config))

    assert (result.final_output, refunds()) == ('["refunded 480"]', [desk.only()["args"]])


def test_approving_an_openai_interruption_by_hand_approves_nothing(desk, session):
    agent, config = openai_agent(), agents.RunConfig(group_id=session)
    state = asyncio.run(run_deferred(agent, prompt("A"), run_config=config)).to_state()
    state.approve(state.get_interruptions()[0])

    resumed = in_background(asyncio.run, agents.Runner.run(agent, state, run_config=config))
    rejected = desk.decide("reject")

    assert (json.loads(resumed().final_output), refunds()) == ([rejected["message"]], [])


def test_only_a_signed_close_of_our_own_deferred_request_names_a_run(desk, client, server, session):
    asyncio.run(run_deferred(openai_agent(), prompt("A"), run_config=agents.RunConfig(group_id=session)))
    deferred = desk.decide("reject")["id"]
    blocking = client.submit(tool="look", risk="safe", session=session).id
    stranger = server.api("other-agent").post("requests", json={"tool": "look", "risk": "safe"}).json()["id"]

    assert asyncio.run(session_to_resume_async(client, *signed(deferred), f"{SECRET}\n")) == session
    for other in (signed(deferred, "request.opened"), signed(blocking), signed(stranger)):
        assert session_to_resume(client, *other, SECRET) is None
    body, headers = signed(deferred)
    for forged in ((body + b" ", headers), (body, {}), signed(deferred, age=600)):
        with pytest.raises(BadSignature):
            session_to_resume(client, *forged, SECRET)
