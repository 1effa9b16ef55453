"""Replays recorded tool calls through a real server's HTTP API. No call is ever run.

    python -m tests.benchmarks.replay CALLS.jsonl

Each line needs `tool` and `args`, and may have `session`, `writes` and `label`. Reads are posted as `safe`
and writes as `high`. A scripted reviewer rejects the writes labelled `bad` and approves the others.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from tests.support.server import Server


def expected_status(call):
    if not call.get("writes"):
        return "auto_approved"
    return "rejected" if call.get("label") == "bad" else "approved"


def replay(server, number, call):
    """The request as its agent holds it in the end."""
    agent, reviewer = server.api("agent"), server.api("reviewer")
    body = {name: call.get(name) for name in ("tool", "args", "session")}
    body |= {"risk": "high" if call.get("writes") else "safe", "key": f"line-{number}"}
    request = agent.post("/requests", json=body).raise_for_status().json()
    if request["status"] != "pending":
        return request
    decision = {"decision": "reject" if call.get("label") == "bad" else "approve"}
    reviewer.post(f"/requests/{request['id']}/decision", json=decision).raise_for_status()
    return agent.get(f"/requests/{request['id']}/wait").raise_for_status().json()


def stored_requests(server):
    query, found = {"limit": 500}, {}
    while query.get("cursor", True):
        page = server.api("agent").get("/requests", params=query).raise_for_status().json()
        found |= {request["id"]: request for request in page["items"]}
        query["cursor"] = page["next"]
    return found


def faults(call, request):
    status = expected_status(call)
    if (request["status"], request["proceed"]) != (status, status != "rejected"):
        yield f"is {request['status']} with proceed {request['proceed']}, and should be {status}"
    for field in ("proposed_args", "args") if request["proceed"] else ("proposed_args",):
        if json.dumps(request[field]) != json.dumps(call["args"]):  # as text: key order and 1.0 count
            yield f"came back with other {field}: {json.dumps(request[field])}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("calls", type=Path)
    path = parser.parse_args().calls
    try:
        lines = enumerate(path.read_bytes().splitlines(), 1)
        calls = {number: json.loads(line) for number, line in lines if line.strip()}
    except (OSError, ValueError) as error:
        parser.error(f"cannot read {path} as JSON Lines: {error}")

    with tempfile.TemporaryDirectory() as folder, closing(Server(folder, HITL_RATE_LIMIT="0")) as server:
        server.cast().start()
        began = time.perf_counter()
        held = {number: replay(server, number, call) for number, call in calls.items()}
        seconds = time.perf_counter() - began
        stored = stored_requests(server)
        verified = server.hitl("audit", "verify", check=False)

    wrong = {
        number: found
        for number, request in held.items()
        if (found := {*faults(calls[number], request), *faults(calls[number], stored[request["id"]])})
    }
    for number, found in wrong.items():
        print(f"Line {number}", "; ".join(sorted(found)))
    print(f"Replayed {len(calls):,} calls one by one in {seconds:.1f} s; {len(stored):,} are stored")
    for status, count in Counter(request["status"] for request in stored.values()).most_common():
        print(f"  {count:,} {status}")
    print(f"Right status and intact arguments, as answered and as stored: {len(calls) - len(wrong):,}")
    print(f"hitl audit verify: {(verified.stdout + verified.stderr).strip()}")
    return bool(wrong or len(stored) != len(calls) or verified.returncode)


if __name__ == "__main__":
    raise SystemExit(main())
