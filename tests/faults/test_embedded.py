"""One process on SQLite."""

import resource

import pytest

from tests.faults.load import under_load
from tests.support.server import until


def test_nothing_is_lost_when_the_only_server_is_killed(embedded):
    (server,) = embedded.servers
    with under_load(embedded) as load:
        server.kill()
        server.start()
    assert load.setbacks["unreachable"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="it limits a running process, as only Linux can")
def test_a_full_disk_is_a_503_and_needs_no_restart(embedded):
    pid = embedded.servers[0].process.pid
    with under_load(embedded) as load:
        usual = resource.prlimit(pid, resource.RLIMIT_FSIZE)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, usual[1]))  # no file can be written to
        try:
            until(lambda: load.setbacks["unavailable"] > 10, what="writes to be refused")
        finally:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, usual)
    assert not load.setbacks["unreachable"]
