"""A real `hitl serve` in a process of its own."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import httpx

ROOT = Path(__file__).resolve().parents[2]
HITL = [sys.executable, str(ROOT / "manage.py")]
PASSWORD = "correct horse battery"

# One process makes the whole cast, which is quicker than a command for each.
_CAST = """
import sys
from django.contrib.auth.models import User
from audit.trail import COMMAND_LINE as by
from reviews.models.people import Role, give_role
from reviews.workflow.agents import add_agent, issue_token
from django.contrib.auth.hashers import make_password
password = make_password({password!r})
for name, role in {people!r}.items():
    user = User(username=name, password=password)
    give_role(user, Role(role))
    user.save()
    print(name, issue_token(user, by=by))
for name in {agents!r}:
    print(name, issue_token(add_agent(name, by=by), by=by))
"""
PEOPLE = {"admin": "admin", "reviewer": "reviewer", "second": "reviewer", "viewer": "viewer"}
AGENTS = ["agent", "other-agent"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, *, seconds=30, what="the condition"):
    """Poll until the condition is truthy, and return its value."""
    deadline = time.monotonic() + seconds
    while True:
        began = time.monotonic()
        if value := condition():
            return value
        now = time.monotonic()
        assert now < deadline, f"Gave up after {seconds} s waiting for {what}"
        # A costly question is asked less often, or it would take the cores from what it waits for.
        time.sleep(min(0.05 + 4 * (now - began), 0.25))


def _postgres_settings(like):
    """A database of its own on the suite's PostgreSQL, if there is one. The worker stays embedded."""
    if not (url := os.environ.get("HITL_TEST_DATABASE_URL")):
        return {}
    import psycopg

    name = f"live_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        template = urlsplit(like.env["HITL_DATABASE_URL"]).path[1:] if like else "template0"
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    return {"HITL_DATABASE_URL": urlsplit(url)._replace(path=f"/{name}").geturl(), "HITL_SECRET_KEY": name}


class Server:
    """`Server(folder, HITL_X="...").start()`. `cast()` adds PEOPLE, with PASSWORD, and AGENTS."""

    command = HITL
    options = ()  # of `serve`

    def __init__(self, folder, like=None, **settings):
        """`like` is a stopped installation to copy, which is quicker than migrating."""
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = self.folder / "data"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.folder / f"serve-{self.port}.log"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("HITL_", "DJANGO_"))}
        if "HITL_DATABASE_URL" not in settings:
            self.env |= _postgres_settings(like)
        if like and "DJANGO_SETTINGS_MODULE" in like.env:
            self.env["DJANGO_SETTINGS_MODULE"] = like.env["DJANGO_SETTINGS_MODULE"]
        self.env |= {"HITL_DATA_DIR": str(self.data_dir), **settings}
        self.process = None
        self.tokens = dict(like.tokens) if like else {}
        self._clients = {}
        if like:
            shutil.copytree(like.data_dir, self.data_dir)

    def hitl(self, *arguments, check=True, input=None):
        """Run a command on this installation."""
        done = subprocess.run(
            [*self.command, *map(str, arguments)],
            env=self.env,
            cwd=self.folder,
            input=input,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def shell(self, code):
        """Run Python with Django set up on this installation, and return what it prints."""
        return self.hitl("shell", "--no-imports", "-v", "0", "-c", code).stdout

    def cast(self):
        printed = self.shell(_CAST.format(password=PASSWORD, people=PEOPLE, agents=AGENTS))
        self.tokens |= dict(line.split() for line in printed.splitlines())
        return self

    def agent_token(self, name="agent"):
        if name not in self.tokens:
            self.tokens[name] = self.hitl("agent", "add", name).stdout.strip()
        return self.tokens[name]

    def api(self, name):
        """An HTTP client at /api/v1 with the token of someone in the cast, or of a new agent."""
        if name not in self._clients:
            self._clients[name] = httpx.Client(
                base_url=f"{self.url}/api/v1",
                headers={"Authorization": f"Bearer {self.agent_token(name)}"},
                timeout=70,
                verify=False,  # plain HTTP on loopback; loading certificates takes longer than most tests
                trust_env=False,
            )
        return self._clients[name]

    def signed_in(self, name):
        """An HTTP client for the pages, signed in as one of PEOPLE. It sends the CSRF token by itself."""
        if (key := f"pages of {name}") not in self._clients:
            self._clients[key] = self._sign_in(name)
        return self._clients[key]

    def cookies_of(self, name):
        """The cookies of a sign-in that browsers share. If a test has ended it, there is a new one."""
        web = self._clients.get(key := f"browsers of {name}")
        if web and not web.get("/account").is_success:
            self._clients.pop(key).close()
        if key not in self._clients:
            self._clients[key] = self._sign_in(name)
        return self._clients[key].cookies

    def _sign_in(self, name):
        web = httpx.Client(base_url=self.url, timeout=70, verify=False, trust_env=False)
        token = web.get("/login").cookies["csrftoken"]
        form = {"username": name, "password": PASSWORD, "csrfmiddlewaretoken": token}
        assert web.post("/login", data=form).is_redirect, f"{name} cannot sign in"
        web.headers["X-CSRFToken"] = web.cookies["csrftoken"]
        return web

    def start(self, **popen):
        greetings = self.output.count("Needs You is at")
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.command, "serve", "--port", str(self.port), *self.options],
                env=self.env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                **popen,
            )
        until(
            lambda: self.output.count("Needs You is at") > greetings or self.process.poll() is not None,
            seconds=120,
            what="the server to start",
        )
        assert self.process.poll() is None, self.output
        return self

    @property
    def output(self):
        return self.log.read_text() if self.log.exists() else ""

    def stop(self, how=signal.SIGTERM):
        """Returns the exit code."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(how)
            try:
                self.process.wait(30)
            except subprocess.TimeoutExpired:
                self.process.kill()
                raise
        return self.process and self.process.returncode

    def kill(self):
        self.stop(signal.SIGKILL)

    def close(self):
        self.kill()
        for client in self._clients.values():
            client.close()
