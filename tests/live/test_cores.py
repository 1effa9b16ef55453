"""The server keeps to one core, and keeps nothing else to it."""

import os
import shlex
import sys
from contextlib import closing

import pytest

from tests.support.server import Server, until

EVERY_CORE = os.sched_getaffinity(0) if sys.platform == "linux" else set()
TELL_CORES = "import os, sys; print(sorted(os.sched_getaffinity(0)), file=open(sys.argv[1], 'a'))"

pytestmark = pytest.mark.skipif(len(EVERY_CORE) < 2, reason="needs Linux and two cores")


def test_a_program_that_the_server_starts_may_use_every_core(tmp_path, original):
    told = tmp_path / "cores"
    command = shlex.join([sys.executable, "-I", "-c", TELL_CORES, str(told)])
    with closing(Server(tmp_path / "server", like=original, HITL_NOTIFY_COMMAND=command).start()) as server:
        server.api("agent").post("/requests", json={"tool": "refund"}).raise_for_status()
        cores = until(lambda: told.exists() and told.read_text(), what="the command to run")
        assert cores.splitlines()[0] == str(sorted(EVERY_CORE))
        assert len(os.sched_getaffinity(server.process.pid)) == 1


def test_an_option_leaves_the_server_every_core(tmp_path, original):
    server = Server(tmp_path, like=original)
    server.options = ["--any-core"]
    with closing(server.start()):
        assert os.sched_getaffinity(server.process.pid) == EVERY_CORE
