"""The people's side of a live server, and the small tools that the client's tests share."""

import contextlib
import itertools
import os
import subprocess
import sys
import threading
from concurrent.futures import Future
from pathlib import Path

from tests.support.server import until

PATIENCE = 30
BIN = Path(sys.executable).parent


def in_background(function, *args, **kwargs):
    """A daemon thread, so that an agent left waiting by a failed test does not hang the run."""
    future = Future()

    def work():
        try:
            future.set_result(function(*args, **kwargs))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return lambda seconds=PATIENCE: future.result(seconds)


class Program:
    """A child process with the test's environment and this environment's commands on its PATH."""

    def __init__(self, *command, stdin="", **options):
        env = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, text=True, env=env, **options
        )
        if stdin is not None:
            with contextlib.suppress(BrokenPipeError), self.process.stdin:  # it may end without reading
                self.process.stdin.write(stdin)
            self.process.stdin = None

    def finish(self):
        try:
            out, err = self.process.communicate(timeout=PATIENCE)
        finally:
            self.process.kill()
        return subprocess.CompletedProcess(self.process.args, self.process.returncode, out, err)


def hitl_agent(*words, **options):
    return Program("hitl-agent", *map(str, words), **options)


class Desk:
    """A reviewer who sees what has been asked since the test began."""

    def __init__(self, server):
        self.url = server.url
        self.agent_token = server.tokens["agent"]
        self.reviewer_token = server.tokens["reviewer"]
        self._agent = server.api("agent")
        self._reviewer = server.api("reviewer")
        self._earlier = {each["id"] for each in self._newest(1)}

    def close(self):
        """Other tests share the server."""
        for each in self.requests():
            if each["status"] == "pending":
                self._agent.post(f"requests/{each['id']}/withdraw")

    def _newest(self, limit):
        return self._agent.get("requests", params={"limit": limit}).raise_for_status().json()["items"]

    def requests(self):
        """Oldest first."""
        for limit in (10, 500):
            new = list(itertools.takewhile(lambda each: each["id"] not in self._earlier, self._newest(limit)))
            if len(new) < limit:
                break
        return new[::-1]

    def pending(self, count):
        def all_there():
            found = [each for each in self.requests() if each["status"] == "pending"]
            return len(found) == count and found

        return until(all_there, what=f"{count} pending requests")

    def next(self):
        return self.pending(1)[0]

    def decide(self, decision, request=None, **fields):
        path = f"requests/{(request or self.next())['id']}/decision"
        response = self._reviewer.post(path, json={"decision": decision, **fields})
        assert response.is_success, response.text
        return response.json()

    def say(self, session, text):
        self.steer(session, "message", text=text)

    def stop(self, session):
        self.steer(session, "stop")

    def run(self, session):
        [run] = self._reviewer.get("sessions", params={"session": session}).raise_for_status().json()["items"]
        return run

    def steer(self, session, verb, **fields):
        """Send a run a `message`, or `stop` or `resume` it."""
        body = {"agent": "agent", "session": session, **fields}
        response = self._reviewer.post(f"sessions/{verb}", json=body)
        assert response.is_success, response.text

    def trail(self, session, type):
        found = self._reviewer.get("audit", params={"session": session, "type": type}).raise_for_status()
        return [each["data"] for each in found.json()["items"]]

    def only(self):
        (request,) = self.requests()
        return request

    def statuses(self):
        return [each["status"] for each in self.requests()]
