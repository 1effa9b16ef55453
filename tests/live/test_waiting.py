import socket
import sys
from pathlib import Path

import pytest

from tests.support.server import until


def start_waiting(server, request_id):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    head = f"Host: 127.0.0.1\r\nAuthorization: Bearer {server.tokens['agent']}"
    connection.sendall(
        f"GET /api/v1/requests/{request_id}/wait?timeout=60 HTTP/1.1\r\n{head}\r\n\r\n".encode()
    )
    return connection


def count(server, what):
    return len(list(Path(f"/proc/{server.process.pid}/{what}").iterdir()))


def waiting_agents(server):
    return int(server.shell("from reviews.models import Presence; print(Presence.objects.count())"))


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_500_waiting_agents_add_no_threads_and_those_that_hang_up_are_let_go(own_server):
    batch = {"requests": [{"tool": "t"}] * 100}
    posted = [own_server.api("agent").post("/requests/batch", json=batch).json() for _ in range(6)]
    ids = [item["id"] for answer in posted for item in answer["requests"]]
    first = [start_waiting(own_server, request_id) for request_id in ids[:100]]  # fills the fixed pools
    until(lambda: waiting_agents(own_server) == 100)
    threads = count(own_server, "task")

    more = [start_waiting(own_server, request_id) for request_id in ids[100:]]
    until(lambda: waiting_agents(own_server) == 600)
    assert count(own_server, "task") <= threads + 4  # Celery starts its threads as it needs them

    for connection in more:
        connection.close()
    until(lambda: waiting_agents(own_server) == 100)
    own_server.api("reviewer").post(f"/requests/{ids[0]}/decision", json={"decision": "approve"})
    assert b'"status":"approved"' in b"".join(iter(lambda: first[0].recv(1), b"}")) + first[0].recv(4096)
    for connection in first:
        connection.close()


def test_after_kill_9_a_pending_request_is_still_there_and_its_agent_resumes(own_server):
    agent, call = own_server.api("agent"), {"tool": "refund", "key": "k", "args": {"amount": 480}}
    request = agent.post("/requests", json=call).json()
    with start_waiting(own_server, request["id"]):
        own_server.kill()
    own_server.start()
    assert agent.post("/requests", json=call).json() == request
    admin = "Principal.of(User.objects.get(username='admin'))"
    # Decided by another process, so no hint reaches the server: its own re-check must notice.
    with start_waiting(own_server, request["id"]) as waiting:
        own_server.shell(
            "from reviews import workflow as w; from django.contrib.auth.models import User;"
            "from reviews.access import Principal;"
            f"w.decide('{request['id']}', w.Choice(decision='approve'), by={admin})"
        )
        assert waiting.recv(15) == b"HTTP/1.1 200 OK"
    assert agent.get(f"/requests/{request['id']}").json()["proceed"] is True


def test_a_body_that_is_too_large_is_refused_before_it_is_sent(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(b"POST /api/v1/requests HTTP/1.1\r\nHost: x\r\nContent-Length: 5000000000\r\n\r\n")
        assert b'"code":"too_large"' in connection.recv(4096)
    chunks = (b"x" * 2**20 for _ in range(9))
    assert server.api("agent").post("/requests", content=chunks).status_code == 413


@pytest.mark.parametrize("kind", ["text/plain; charset=latin-1", "multipart/form-data"])
def test_the_content_type_makes_no_difference(server, kind):
    sent = server.api("agent").post("/requests/", content='{"tool":"é"}', headers={"Content-Type": kind})
    assert sent.json()["tool"] == "é"
