"""What plain Django does on the same Daphne and database, with the same options and the same bodies."""

import socket
import subprocess
import sys
from contextlib import closing
from functools import partial
from typing import NamedTuple

from tests.benchmarks.speed import workload
from tests.benchmarks.speed.timing import Row, Timings, flat_out
from tests.support.server import ROOT, until


class Baseline(NamedTuple):
    crowd: Timings
    single: Timings

    def rows(self):
        crowd = self.crowd
        spread = f"median {crowd.median:.1f} ms, p99 {crowd.percentile(99):.1f} ms"
        yield Row("Baseline: posts a second, 16 callers", f"{crowd.rate:,.0f} ({spread})")
        yield Row("Baseline: a single call", f"median {self.single.median:.1f} ms")


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def _insert(caller):
    assert (await caller.call("/notes", workload.action(), expect=201))["id"]


async def measure(mode, seconds):
    with closing(mode.empty_site()) as site:
        mode.create_database(site)
        daphne = [sys.executable, "-m", "daphne", "-v", "0", "-b", "127.0.0.1", "-p", str(site.port)]
        application = f"{__package__}.plain_django:application"
        site.process = subprocess.Popen([*daphne, application], env=site.env, cwd=ROOT)
        until(lambda: _listens(site.port), seconds=60, what="the baseline to start")
        site.tokens = dict.fromkeys(workload.AGENTS, "unread")
        steps = [partial(_insert, caller) for caller in site.agents()]
        return Baseline(await flat_out(steps, seconds), await flat_out(steps[:1], seconds / 2))
