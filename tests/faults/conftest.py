import subprocess
from contextlib import ExitStack, closing
from types import SimpleNamespace

import httpx
import pytest

from tests.faults.receiver import SECRET, Receiver
from tests.support.server import HITL, Server, until
from tests.support.services import Postgres, Redis


class Background:
    """`hitl worker` or `hitl beat`, on a server's installation."""

    def __init__(self, server, command):
        self.server, self.command = server, command

    def start(self):
        with (self.server.folder / f"{self.command}.log").open("ab") as log:
            self.process = subprocess.Popen(
                [*HITL, self.command], env=self.server.env, cwd=self.server.folder, stdout=log, stderr=log
            )
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()


def readiness(server):
    return httpx.get(f"{server.url}/readyz", timeout=60, trust_env=False, verify=False)


def until_ready(*servers):
    until(lambda: all(readiness(server).is_success for server in servers), seconds=90, what="/readyz")


def _installed(stack, folder, **settings):
    """A server that is not yet started, with the cast and a webhook."""
    receiver = stack.enter_context(closing(Receiver()))
    server = Server(folder, HITL_ALLOW_PRIVATE_DESTINATIONS="true", HITL_RATE_LIMIT="0", **settings).cast()
    stack.callback(server.close)
    webhook = ["--type", "webhook", "--set", f"url={receiver.url}", "--set", f"secret={SECRET}"]
    server.hitl("destination", "add", "hook", *webhook)
    return server, receiver


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    """One process on SQLite."""
    with ExitStack() as stack:
        server, receiver = _installed(stack, tmp_path_factory.mktemp("embedded"), HITL_DATABASE_URL="")
        yield SimpleNamespace(servers=[server.start()], receiver=receiver)


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """PostgreSQL, Redis, two servers, two workers and beat. A test leaves them all running."""
    folder = tmp_path_factory.mktemp("team")
    with ExitStack() as stack:
        postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
        first, receiver = _installed(
            stack, folder, HITL_DATABASE_URL=postgres.url, HITL_REDIS_URL=redis.url, HITL_SECRET_KEY="shared"
        )
        second = stack.enter_context(closing(Server(folder, **first.env)))
        second.tokens = first.tokens
        *workers, _ = helpers = [Background(first, command) for command in ("worker", "worker", "beat")]
        for helper in helpers:
            stack.callback(helper.start().kill)
        servers = [first.start(), second.start()]
        until_ready(*servers)
        yield SimpleNamespace(
            postgres=postgres, redis=redis, servers=servers, workers=workers, receiver=receiver
        )
