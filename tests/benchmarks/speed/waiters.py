"""What 5,000 waiting agents cost one process, each on its own socket and its own request."""

import asyncio
from functools import partial
from typing import NamedTuple

from tests.benchmarks.speed import workload
from tests.benchmarks.speed.client import PATIENCE_SECONDS
from tests.benchmarks.speed.timing import Row, flat_out

_FEW, _MANY = 50, 5000
_WATCH_SECONDS = 4  # long enough for the server's periodic work on its waiters


class Use(NamedTuple):
    threads: int
    connections: int
    kilobytes: int


async def _keep_waiting(agent, request):
    """Asks again when a wait times out, as agents do, until the measure ends."""
    while (held := await agent.receive())["status"] == "pending":
        await workload.start_waiting(agent, request)
    return held


async def _start_waiting(site, requests):
    waits = []
    for start in range(0, len(requests), _FEW):
        for request in requests[start : start + _FEW]:
            agent = site.connect(request["agent"])
            await workload.start_waiting(agent, request)
            waits.append(asyncio.create_task(_keep_waiting(agent, request)))
        # Reads are served in turn, so this one comes back after those waits were taken in.
        latecomer = site.connect("reviewer")
        await latecomer.call(f"{workload.REQUESTS}/{request['id']}")
        latecomer.close()
    return waits


async def _peak_use(mode, site):
    samples = []
    for _ in range(4 * _WATCH_SECONDS):
        await asyncio.sleep(0.25)
        samples.append((site.reading("Threads"), mode.connections_held(site), site.reading("VmRSS")))
    return Use(*map(max, zip(*samples, strict=True)))


async def _post_and_read(agent):
    request = await workload.post(agent, "safe")
    await agent.call(f"{workload.REQUESTS}/{request['id']}")


async def measure(mode, baseline, options):
    with mode.site() as site:
        requests = await workload.post_many(site.agents(), _MANY, "high")
        site.stop()  # or the waiters would live in memory that the batches left free
        site.start()
        # The fixed pools start their threads on demand: fill them first, as any traffic does.
        await flat_out([partial(_post_and_read, agent) for agent in site.agents()], 2)
        waits = await _start_waiting(site, requests[:_FEW])
        few = await _peak_use(mode, site)
        waits += await _start_waiting(site, requests[_FEW:])
        many = await _peak_use(mode, site)
        reviewer = site.connect("reviewer")
        assert not any(wait.done() for wait in waits), "An agent stopped waiting"
        for wait, request in [*zip(waits, requests, strict=True)][:: _MANY // 10]:
            await workload.approve(reviewer, request)
            assert (await asyncio.wait_for(wait, PATIENCE_SECONDS))["status"] == "approved"
        for wait in waits:
            wait.cancel()
    for what, before, after in zip(("Threads", "Database connections"), few, many, strict=False):
        figure = f"{after} ({before} with {_FEW})"
        yield Row(f"{what} with {_MANY:,} waiting agents", figure, "no more", after <= before)
    each = (many.kilobytes - few.kilobytes) / (_MANY - _FEW)
    yield Row("Memory for each waiting agent", f"{each:.0f} KB", "at most 64 KB", each <= 64)
