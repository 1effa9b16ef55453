"""The two kinds of installation that faults are tried on."""

import subprocess
from contextlib import ExitStack, closing, contextmanager
from types import SimpleNamespace

import httpx

from tests.faults import clock
from tests.faults.load import POLICY
from tests.faults.receiver import SECRET, Receiver
from tests.support.server import Server, until
from tests.support.services import Postgres, Redis


class ServerOnOwnClock(Server):
    command = clock.HITL


class Background:
    """`hitl worker` or `hitl beat`, on a server's installation."""

    def __init__(self, server, command):
        self.server, self.command = server, command

    def start(self):
        with (self.server.folder / f"{self.command}.log").open("ab") as log:
            self.process = subprocess.Popen(
                [*self.server.command, self.command],
                env=self.server.env,
                cwd=self.server.folder,
                stdout=log,
                stderr=log,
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
    """A server that is not yet started, with the cast, the load's policy and a webhook."""
    receiver = stack.enter_context(closing(Receiver()))
    server = ServerOnOwnClock(folder, HITL_ALLOW_PRIVATE_DESTINATIONS="true", HITL_RATE_LIMIT="0", **settings)
    stack.callback(server.cast().close)
    (folder / "policy.toml").write_text(POLICY)
    webhook = ["hook", "--type", "webhook", "--set", f"url={receiver.url}", "--set", f"secret={SECRET}"]
    server.hitl("policy", "import", "policy.toml")
    server.hitl("destination", "add", *webhook)
    return server, receiver


@contextmanager
def embedded(folder, blank=None):
    """One process on SQLite."""
    with ExitStack() as stack:
        server, receiver = _installed(stack, folder, like=blank, HITL_DATABASE_URL="")
        yield SimpleNamespace(folder=folder, servers=[server.start()], receiver=receiver)


@contextmanager
def cluster(folder):
    """PostgreSQL, Redis, two servers, two workers and beat."""
    with ExitStack() as stack:
        postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
        first, receiver = _installed(
            stack, folder, HITL_DATABASE_URL=postgres.url, HITL_REDIS_URL=redis.url, HITL_SECRET_KEY="shared"
        )
        second = stack.enter_context(closing(ServerOnOwnClock(folder, **first.env, PGAPPNAME="second")))
        second.tokens = first.tokens
        *workers, beat = helpers = [Background(first, command) for command in ("worker", "worker", "beat")]
        for helper in helpers:
            stack.callback(helper.start().kill)
        servers = [first.start(), second.start()]
        until_ready(*servers)
        yield SimpleNamespace(
            folder=folder,
            postgres=postgres,
            redis=redis,
            servers=servers,
            workers=workers,
            beat=beat,
            receiver=receiver,
        )
