"""Running an earlier release, and keeping what it made and what it answered."""

import json
import re
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from tests.support.server import PASSWORD, Server

from . import history
from .calls import POLICY, treatments

# These run inside the release, whose inner names no longer change. Commands share a process, to be quick.
_PREAMBLE = """
import io, os, sys
from pathlib import Path
from django.core.management import call_command
import audit, hitl_site, learning, reviews

for package in (audit, hitl_site, learning, reviews):
    assert package.__file__.startswith(os.environ["PYTHONPATH"]), f"Not the release: {package.__file__}"

def hitl(*words):
    call_command(*words, stdout=(printed := io.StringIO()))
    return printed.getvalue().strip()
"""
_ADD_PEOPLE_AND_AGENTS = f"""
for name, *options in (
    ("admin", "--role=admin", "--password-stdin"),
    ("reviewer", "--role=reviewer", "--group=finance", "--password-stdin"),
    ("second", "--role=reviewer", "--group=finance"),
    ("outsider", "--role=reviewer"),
    ("viewer", "--role=viewer"),
):
    sys.stdin = io.StringIO({PASSWORD!r})
    hitl("user", "add", name, *options)
    print(name, hitl("user", "token", name))
for name in ("support", "coder", "held", "revoked"):
    print(name, hitl("agent", "add", name))
hitl("agent", "revoke", "revoked")
"""
_CONFIGURE = """
hitl("policy", "import", "written.toml")
settings = [f"--set={{name}}={{value}}" for name, value in {webhook!r}.items()]
hitl("destination", "add", "hook", "--type=webhook", "--set=agents=support", *settings)
"""
_ERASE_ONE_AND_SAVE = """
from datetime import timedelta
from django.conf import settings
from django.db.models import F
from reviews.models import Request
from reviews.workflow.retention import erase_old

settings.RETENTION_DAYS = 1
Request.objects.filter(tool="erase_me").update(decided_at=F("decided_at") - timedelta(days=2))
erase_old()
assert Request.objects.exclude(erased_at=None).count() == 1

Path("policy.toml").write_text(hitl("policy", "export"))
Path("checkpoint.json").write_text(hitl("audit", "checkpoint"))
hitl("backup", "used.backup")
"""
# Goes before each of the client's programs, since today's package would be imported without complaint.
IMPORT_THE_RELEASE = """
import os, sys
import hitl_client
assert hitl_client.__file__.startswith(os.environ["PYTHONPATH"]), hitl_client.__file__
"""


def write_hitl_agent(folder):
    """The path of the command, as pip would have written it."""
    path = folder / "hitl-agent"
    path.write_text(
        f"#!/usr/bin/env python{IMPORT_THE_RELEASE}from hitl_client.cli import main\nsys.exit(main())\n"
    )
    path.chmod(0o755)
    return path


class ReleasedServer(Server):
    def __init__(self, folder, code, settings):
        super().__init__(folder, PYTHONPATH=str(code), **settings)
        self.command = [sys.executable, str(code / "manage.py")]

    def shell(self, code):
        return super().shell(_PREAMBLE + code)


@dataclass(eq=False)
class Installation:
    """What the release left behind at one moment, for today's code to open in either way."""

    stopped: Server
    backup: Path
    secret_key: str
    settings: dict
    treatments: dict

    def open(self, way, folder, blank):
        """Today's server, not started, on a copy of the data ("upgraded") or on the backup ("restored")."""
        if way == "upgraded":
            server = Server(folder, like=self.stopped, **self.settings)
            if "HITL_DATABASE_URL" in server.env:  # otherwise the key must be found in the data folder
                server.env["HITL_SECRET_KEY"] = self.secret_key
        else:
            server = Server(folder, like=blank, HITL_SECRET_KEY=self.secret_key, **self.settings)
            server.tokens = dict(self.stopped.tokens)
            server.hitl("restore", self.backup)
        return server


class Release:
    """Runs the release once.

    In the installation `used`, the requests in `closed` and `waiting` are only to be read, and those in
    `to_decide` are for a test to decide.
    """

    policy = POLICY

    def __init__(self, code, folder, receiver, **settings):
        self.code, self.installations = code, []
        self._settings = settings | {"HITL_ALLOW_PRIVATE_DESTINATIONS": "true"}  # the fakes are on loopback
        self.policy_file, self.checkpoint = folder / "policy.toml", folder / "checkpoint.json"
        with closing(ReleasedServer(folder, code, self._settings)) as server:
            server.tokens |= dict(line.split() for line in server.shell(_ADD_PEOPLE_AND_AGENTS).splitlines())
            self._start(server)
            self._use(server, receiver)
            self.used = self._installation(server, "used.backup", running=server)
            self._finish(server)
            self.answers = answers(server)
            assert server.stop() == 0

    def _installation(self, stopped, backup, *, running):
        key = running.env.get("HITL_SECRET_KEY") or (running.data_dir / "secret_key").read_text()
        made = Installation(stopped, running.folder / backup, key, self._settings, treatments(running))
        self.installations.append(made)
        return made

    def _start(self, server):
        server.start()

    def _finish(self, server):
        server.shell(_ERASE_ONE_AND_SAVE)

    def _configure(self, server, receiver):
        (server.folder / "written.toml").write_text(self.policy)
        server.shell(_CONFIGURE.format(webhook=receiver.settings))

    def _use(self, server, receiver):
        self._configure(server, receiver)
        admin = server.signed_in("admin")
        assert admin.post("/policy/hold", data={"agent": "held", "action": "place"}).is_redirect
        self.open_suggestion = history.teach(server)
        self.closed = history.close_in_every_way(server, "closed-run")
        self.waiting = history.leave_waiting(server, "waiting-run")
        self.to_decide = history.leave_waiting(server, "deciding-run")


class FirstRelease(Release):
    """Also leaves `unused`, which has people and agents, but no request and no saved policy."""

    def _start(self, server):
        server.hitl("backup", "unused.backup")
        copy = Server(server.folder / "unused", like=server)
        self.unused = self._installation(copy, "unused.backup", running=server.start())

    def _configure(self, server, receiver):
        super()._configure(server, receiver)
        _add_starter_rules(server.signed_in("admin"))


def _add_starter_rules(admin):
    """The page shows their effect first, and saves once that has been seen."""
    effect = admin.post("/policy/change", data={"action": "starter"}).text
    seen = re.search(r'name="seen" value="(\w+)"', effect)[1]
    assert admin.post("/policy/change", data={"action": "starter", "seen": seen}).is_redirect


def answers(server):
    """Everything that the API lists, as it is written but for the server's address and the masks' numbers."""

    def items(who, path):
        found, query = [], {"limit": 500}
        while True:
            text = server.api(who).get(path, params=query).raise_for_status().text
            text = re.sub(r"\[masked:\d+\]", "[masked]", text.replace(server.url, ""))
            page = json.loads(text, parse_float=str)
            found += page["items"]
            if not page["next"]:
                return found
            query["cursor"] = page["next"]

    return {
        "agent's requests": items("support", "requests"),
        "requests": items("viewer", "requests"),
        "audit": items("viewer", "audit"),
        "suggestions": items("admin", "suggestions"),
        "artifacts": items("coder", "artifacts"),
    }
