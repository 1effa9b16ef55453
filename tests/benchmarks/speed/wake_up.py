"""From sending a decision to the agent, already waiting, having read all of it."""

import asyncio
from functools import partial
from time import perf_counter

from tests.benchmarks.speed import workload
from tests.benchmarks.speed.timing import Row, Timings, in_turns, timed

_SETTLE_SECONDS = 0.03  # for the server to put the wait to sleep


async def _wake_ups(agent, reviewer, seconds):
    each, deadline = [], perf_counter() + seconds
    while perf_counter() < deadline:
        request = await workload.post(agent, "high")
        await workload.start_waiting(agent, request)
        await asyncio.sleep(_SETTLE_SECONDS)
        # In this order the clock starts before the decision is sent.
        took, _ = await asyncio.gather(
            timed(workload.resume(agent, request)), workload.approve(reviewer, request)
        )
        each.append(took)
    return Timings(each)


async def measure(mode, baseline, options):
    with mode.site() as site:
        pair = site.agents()[0], site.connect("reviewer")
        wake_ups, plain = await in_turns(partial(_wake_ups, *pair), baseline.single, seconds=options.seconds)
    times = wake_ups.median / plain.median
    yield Row(
        "From a decision to the waiting agent holding it",
        f"median {wake_ups.median:.1f} ms ({times:.1f} times the baseline's {plain.median:.1f} ms)",
        "within 3 times",
        times <= 3,
    )
