"""50 reviewers, each with a strip open, while calls that need them arrive."""

import asyncio
import bisect
import json
import random
import re
from contextlib import AsyncExitStack
from time import perf_counter

from websockets.asyncio.client import connect

from tests.benchmarks.speed import workload
from tests.benchmarks.speed.client import PATIENCE_SECONDS
from tests.benchmarks.speed.timing import Row, Timings

_BURST = 1000
_LONGEST_PAUSE = 1.0  # posts come at random, so some land while the strip rests after a redraw


def open_strip(site, cookie):
    address = f"ws://127.0.0.1:{site.port}/ws/strip"
    headers = {"Cookie": cookie}
    return connect(
        address, origin=site.url, additional_headers=headers, proxy=None, open_timeout=PATIENCE_SECONDS
    )


async def redraws_until(strip, count):
    """When each redraw came, up to the one that shows this count."""
    moments = []
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            if html := json.loads(await strip.recv()).get("html"):
                moments.append(perf_counter())
                if int(re.search(r'data-count="(\d+)"', html)[1]) == count:
                    return moments


async def _watch(strips, count, *doing):
    seen = await asyncio.gather(*(redraws_until(strip, count) for strip in strips), *doing)
    return seen[: len(strips)]


async def _post_each(agent, numbers):
    for _ in numbers:
        await workload.post(agent, "high")


def _busiest_second(moments):
    return max(bisect.bisect_left(moments, moment + 1) - index for index, moment in enumerate(moments))


async def measure(mode, baseline, options):
    posts, pauses, delays = max(5, round(4 * options.seconds)), random.Random(0), []
    with mode.site() as site:
        async with AsyncExitStack() as stack:
            strips = [await stack.enter_async_context(open_strip(site, cookie)) for cookie in site.cookies]
            agents = site.agents()
            await _watch(strips, 1, workload.post(agents[0], "high"))  # the warm-up
            for count in range(2, posts + 2):
                await asyncio.sleep(pauses.uniform(0, _LONGEST_PAUSE))
                began = perf_counter()
                seen = await _watch(strips, count, workload.post(agents[0], "high"))
                delays += [(moments[-1] - began) * 1000 for moments in seen]
            numbers = iter(range(_BURST))
            seen = await _watch(strips, count + _BURST, *(_post_each(agent, numbers) for agent in agents))
    delay, busiest = Timings(delays), max(map(_busiest_second, seen))
    yield Row(
        f"From a post to the strip changing in {len(strips)} sockets",
        f"p95 {delay.percentile(95):.0f} ms (median {delay.median:.0f} ms, {posts} posts)",
        "under 250 ms",
        delay.percentile(95) < 250,
    )
    yield Row(
        f"Redraws of one strip in a burst of {_BURST:,} posts",
        f"{busiest} in the busiest second ({max(map(len, seen))} in all)",
        "at most 4 a second",
        busiest <= 4,
    )
