"""One process on SQLite."""

import resource

import pytest

from tests.faults.harm import disk_full
from tests.faults.load import check_a_step_of_the_clock, under_load
from tests.faults.sites import readiness, until_ready
from tests.support.server import until


def test_nothing_is_lost_when_the_only_server_is_killed(embedded):
    (server,) = embedded.servers
    with under_load(embedded) as load:
        server.kill()
        server.start()
    assert load.setbacks["unreachable"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="it limits a running process, as only Linux can")
def test_a_full_disk_is_a_503_that_readiness_names_and_needs_no_restart(embedded):
    (server,) = embedded.servers
    with under_load(embedded) as load, disk_full(server):
        until(lambda: load.setbacks["unavailable"] > 10, what="writes to be refused")
        until(lambda: not readiness(server).is_success, what="readiness to fail")
        checks = readiness(server).json()
        assert (checks["disk"], checks["database"], checks["scheduler"]) == ("failing", "ok", "unknown")
    assert not load.setbacks["unreachable"]
    until_ready(server)


def test_deadlines_and_notices_go_on_when_the_clock_is_set_back(embedded):
    check_a_step_of_the_clock(embedded)
    until_ready(*embedded.servers)
