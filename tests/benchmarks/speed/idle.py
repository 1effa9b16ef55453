"""The embedded server, restarted and then left alone."""

import asyncio
import statistics
from time import perf_counter

from tests.benchmarks.speed import workload
from tests.benchmarks.speed.modes import Embedded
from tests.benchmarks.speed.timing import Row

_RESTARTS = 3


async def measure(mode, baseline, options):
    if not isinstance(mode, Embedded):
        return
    starts = []
    with mode.site() as site:
        for _ in range(_RESTARTS):
            site.stop()
            began = perf_counter()
            await workload.post(site.start().agents()[0])
            starts.append(perf_counter() - began)
        assert "Needs you" in await site.connect().call("/")
        await asyncio.sleep(options.seconds)
        megabytes = site.reading("VmRSS") / 1024
    start = statistics.median(starts)
    yield Row("Idle memory, after a post and a page", f"{megabytes:.0f} MB", "under 150 MB", megabytes < 150)
    yield Row(
        "From a restart to the first post answered",
        f"{start:.1f} s (median of {_RESTARTS})",
        "within 3 s",
        start <= 3,
    )
