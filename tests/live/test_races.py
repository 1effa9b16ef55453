"""Real requests racing against a real server."""

import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

from tests.support.server import Server


@pytest.fixture
def agent(server):
    return server.api("agent")


def at_once(*calls):
    start = threading.Barrier(len(calls))
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: (start.wait(), call())[1], calls))


def submit(agent, **fields):
    return agent.post("/requests", json={"tool": "refund", "risk": "high", **fields}).json()["id"]


def decide(server, request_id, decision, by="reviewer", **fields):
    return server.api(by).post(f"/requests/{request_id}/decision", json={"decision": decision, **fields})


def test_20_posts_with_one_key_make_one_request(agent):
    body = {"tool": "refund", "key": uuid.uuid4().hex}
    answers = at_once(*[lambda: agent.post("/requests", json=body)] * 20)
    assert sorted(answer.status_code for answer in answers) == [200] * 19 + [201]
    assert len({answer.json()["id"] for answer in answers}) == 1


def test_a_refused_post_does_not_take_its_neighbours_with_it(agent):
    key = uuid.uuid4().hex
    submit(agent, key=key)
    bodies = [{"tool": "other", "key": key}, {"tool": "other"}] * 8
    answers = at_once(*[lambda body=body: agent.post("/requests", json=body) for body in bodies])
    assert [answer.status_code for answer in answers] == [409, 201] * 8


def test_a_refused_decision_does_not_take_its_neighbours_with_it(server, agent):
    def flag_that_has_risen(number):
        flag = {
            "kind": "disk",
            "target": f"{uuid.uuid4().hex}-{number}",
            "title": "Full",
            "severity": "critical",
        }
        return agent.post("/flags", json=flag).json()["id"]

    calls = []
    for number in range(8):  # the dismissal is refused only inside the transaction
        calls.append(partial(decide, server, flag_that_has_risen(number), "done", severity="info"))
        calls.append(partial(decide, server, submit(agent), "approve"))
    assert [answer.status_code for answer in at_once(*calls)] == [409, 200] * 8


@pytest.mark.parametrize("attempt", range(5))
def test_approve_racing_reject_has_one_winner_and_one_entry(server, agent, attempt):
    request = submit(agent)
    answers = at_once(
        lambda: decide(server, request, "approve"), lambda: decide(server, request, "reject", "second")
    )
    winner, loser = sorted(answers, key=lambda answer: answer.status_code)
    assert (winner.status_code, loser.status_code) == (200, 409)
    entries = (
        server.api("viewer").get("/audit", params={"request": request, "type": "request.decided"}).json()
    )
    assert [entry["data"]["status"] for entry in entries["items"]] == [winner.json()["status"]]


def test_of_ten_claims_one_wins(agent):
    path = f"/requests/{submit(agent, risk='safe')}/claim"
    answers = at_once(*[lambda: agent.post(path, json={"claim": uuid.uuid4().hex})] * 10)
    assert sorted(answer.status_code for answer in answers) == [200] + [409] * 9


def test_three_parallel_calls_decided_in_reverse_each_get_their_own_result(server, agent):
    ids = [submit(agent, args={"n": n}) for n in range(3)]
    with ThreadPoolExecutor(3) as pool:
        waits = [pool.submit(agent.get, f"/requests/{request}/wait") for request in ids]
        decide(server, ids[2], "reject")
        decide(server, ids[1], "edit", args={"n": 10})
        decide(server, ids[0], "approve")
    told = [(wait.result().json()["status"], wait.result().json()["args"]["n"]) for wait in waits]
    assert told == [("approved", 0), ("edited", 10), ("rejected", 2)]


def test_one_key_in_two_sessions_is_two_requests(agent):
    key = uuid.uuid4().hex
    assert submit(agent, key=key, session="one") != submit(agent, key=key, session="two")


def test_a_wait_that_times_out_leaves_it_pending_and_an_agent_cannot_decide(server, agent):
    request = submit(agent)
    assert decide(server, request, "approve", by="agent").status_code == 403
    assert agent.get(f"/requests/{request}/wait?timeout=0.2").json()["status"] == "pending"
    assert decide(server, request, "approve").status_code == 200


def test_beat_expires_what_is_overdue_and_wakes_its_agent(agent):
    assert agent.get(f"/requests/{submit(agent, timeout=1)}/wait?timeout=9999").json()["status"] == "expired"


def test_a_budget_is_exact_under_posts_to_two_servers_at_once(own_server, tmp_path):
    rule = '[[rules]]\nthen = "auto"\nbudget = { sum = "amount", up_to = 1.7, per = "day" }'
    own_server.hitl("policy", "import", "-", input=rule)
    shared = {name: value for name, value in own_server.env.items() if name.startswith("HITL_")}
    with closing(Server(tmp_path / "second", **shared)) as second:
        second.tokens = own_server.tokens
        doors = [own_server.api("agent"), second.start().api("agent")]

        def post(number):
            call = {"tool": "refund", "args": {"amount": 0.1}}
            return doors[number % 2].post("/requests", json=call).raise_for_status().json()["proceed"]

        with ThreadPoolExecutor(16) as pool:
            assert sum(pool.map(post, range(60))) == 17
