"""A steady load of posts, waits, rival decisions and rival claims, with a ledger of what was acknowledged."""

import itertools
import json
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event

import httpx

from tests.support.server import until

AGENTS = 3
PATIENCE_SECONDS = 90


@dataclass
class Errand:
    """One request's life, as those outside were told it."""

    id: str
    args: dict
    answer: dict  # what the waiting agent got
    decisions: list  # those acknowledged with a 200
    claims: list


@dataclass
class Load:
    servers: list
    session: str = field(default_factory=lambda: uuid.uuid4().hex)
    errands: list = field(default_factory=list)
    setbacks: Counter = field(default_factory=Counter)  # "unreachable" and "unavailable"
    enough: Event = field(default_factory=Event)
    agents: list = field(default_factory=list)

    def call(self, who, first_choice, method, path, body=None):
        """As a client behind a load balancer: on a 503 or a dead server, try again at the next one."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        for turn in itertools.count(first_choice):
            try:
                response = self.servers[turn % len(self.servers)].api(who).request(method, path, json=body)
            except httpx.TransportError:
                self.setbacks["unreachable"] += 1
            else:
                if response.status_code != 503:
                    assert response.status_code in (200, 201, 409), f"{path}: {response.text}"
                    return response
                assert response.headers["Retry-After"].isdigit()
                self.setbacks["unavailable"] += 1
            assert time.monotonic() < deadline, f"{method} {path} was never answered"
            time.sleep(0.2)

    def agent(self, number):
        with ThreadPoolExecutor(3) as threads:
            for step in itertools.count():
                if self.enough.wait(0.1):
                    return
                self.errands.append(self.errand(threads, f"{number}-{step}", side=number + step))

    def errand(self, threads, key, side):
        args = {"order": key}
        asked = {"tool": "refund", "risk": "high", "args": args, "session": self.session, "key": key}
        request_id = self.call("agent", side, "POST", "/requests", asked).json()["id"]
        path = f"/requests/{request_id}"

        def race(route, rivals):
            calls = [
                threads.submit(self.call, who, side + offset, "POST", f"{path}/{route}", body)
                for offset, (who, body) in enumerate(rivals)
            ]
            return [response.json() for response in (call.result() for call in calls) if response.is_success]

        def wait():
            while (found := self.call("agent", side + 1, "GET", f"{path}/wait?timeout=60").json())[
                "decided_at"
            ] is None:
                pass
            return found

        waiting = threads.submit(wait)
        time.sleep(0.1)  # so that a fault finds agents waiting
        decisions = race(
            "decision", [("reviewer", {"decision": "approve"}), ("second", {"decision": "reject"})]
        )
        claims = race("claim", [("agent", {"claim": "one run"}), ("agent", {"claim": "its replay"})])
        return Errand(request_id, args, waiting.result(), decisions, claims)

    def goes_on(self, errands=2 * AGENTS):
        """Wait until that many more errands have been run."""
        goal = len(self.errands) + errands

        def reached():
            for agent in self.agents:
                if agent.done():
                    agent.result()
            return len(self.errands) >= goal

        until(reached, seconds=PATIENCE_SECONDS, what="the load to go on")


@contextmanager
def under_load(site):
    """The fault goes inside. Before and after it the load runs, and then every promise is checked."""
    load = Load(site.servers)
    for server, who in itertools.product(site.servers, ("agent", "reviewer", "second")):
        server.api(who)  # made here, before threads share them
    with ThreadPoolExecutor(AGENTS) as threads:
        load.agents = [threads.submit(load.agent, number) for number in range(AGENTS)]
        try:
            load.goes_on()
            yield load
            load.goes_on()
        finally:
            load.enough.set()
    for agent in load.agents:
        agent.result()
    _check_promises(load, site.receiver)


def _check_promises(load, receiver):
    server, ids = load.servers[0], {errand.id for errand in load.errands}
    for errand in load.errands:
        stored = load.call("agent", 0, "GET", f"/requests/{errand.id}").json()
        assert stored["args"] == errand.args
        assert stored["status"] in ("approved", "rejected")
        assert len(errand.decisions) <= 1  # none, if the winner's acknowledgement was lost in the fault
        for told in (errand.answer, *errand.decisions):
            assert (told["status"], told["decided_by"]) == (stored["status"], stored["decided_by"])
        assert len(errand.claims) == stored["claimed"] == stored["proceed"]

    until(
        lambda: ids <= receiver.told("request.opened") & receiver.told("request.closed"),
        seconds=PATIENCE_SECONDS,
        what="every notice",
    )
    entries = map(json.loads, server.hitl("audit", "export", "--session", load.session).stdout.splitlines())
    written = Counter((entry["request"], entry["type"]) for entry in entries)
    once_each = {*itertools.product(ids, ("request.created", "human.action", "request.decided"))}
    once_each |= {(errand.id, "request.claimed") for errand in load.errands if errand.claims}
    assert written == Counter(once_each)  # so a retried post made no second request, either
    server.hitl("audit", "verify")
