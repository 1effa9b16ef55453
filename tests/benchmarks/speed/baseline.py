"""What plain Django does on the same Daphne and database, with the same options and the same bodies."""

import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from functools import partial

from tests.benchmarks.speed import workload
from tests.benchmarks.speed.timing import flat_out
from tests.support.server import ROOT, until


class Baseline:
    def __init__(self, callers):
        steps = [partial(_insert, caller) for caller in callers]
        self.crowd, self.single = partial(flat_out, steps), partial(flat_out, steps[:1])


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def _insert(caller):
    assert (await caller.call("/notes", workload.action(), expect=201))["id"]


@contextmanager
def running(mode):
    with closing(mode.empty_site()) as site:
        mode.create_database(site)
        daphne = [sys.executable, "-m", "daphne", "-v", "0", "-b", "127.0.0.1", "-p", str(site.port)]
        application = f"{__package__}.plain_django:application"
        site.process = subprocess.Popen([*daphne, application], env=site.env, cwd=ROOT)
        until(lambda: _listens(site.port), seconds=60, what="the baseline to start")
        site.tokens = dict.fromkeys(workload.AGENTS, "unread")
        yield Baseline(site.agents())
