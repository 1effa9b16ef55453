"""Webhooks on loopback: how fast notices go out, and whether agents feel it."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress
from time import perf_counter

from tests.benchmarks.speed import workload
from tests.benchmarks.speed.timing import Row, Timings, timed

DESTINATIONS = 50
BACKLOG = 10_000
PATIENCE_SECONDS = 60

_ADD = """
from django.core.management import call_command
from reviews.models import Destination
for number in range({count}):
    call_command("destination", "add", f"hook-{{number}}", "--type=webhook", "--set=url={url}")
Destination.objects.update(group="shop")
"""


class Receiver:
    """Notes when each event first arrives. While `answering` is clear it takes none."""

    def __init__(self):
        self.ids, self.arrivals, self.answering = set(), {}, asyncio.Event()
        self.answering.set()

    async def serve(self, reader, writer):
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            lines = (await reader.readuntil(b"\r\n\r\n")).decode().lower().splitlines()
            headers = dict(line.split(": ", 1) for line in lines[1:-1])
            event = json.loads(await reader.readexactly(int(headers["content-length"])))
            await self.answering.wait()
            self.ids.add(headers["webhook-id"])
            self.arrivals.setdefault((event["type"], event["data"].get("id")), perf_counter())
            writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")
        writer.close()


@asynccontextmanager
async def _site_with_webhooks(mode, count):
    receiver = Receiver()
    async with await asyncio.start_server(receiver.serve, "127.0.0.1", 0) as server:
        with mode.site() as site:
            site.shell(_ADD.format(count=count, url=f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"))
            yield site, receiver


async def _fan_out(mode):
    """One batch of reviews goes to every destination, while another agent posts and a reviewer decides."""
    async with _site_with_webhooks(mode, DESTINATIONS) as (site, receiver):
        (busy, other, *_), reviewer = site.agents(), site.connect("reviewer")
        await workload.post(other, "safe")
        began, used, posts, decisions = perf_counter(), site.processor_seconds(), [], []
        batch = asyncio.create_task(workload.post_batch(busy, "high"))
        while len(receiver.ids) < 100 * DESTINATIONS and perf_counter() < began + PATIENCE_SECONDS:
            posts.append(await timed(workload.post(other, "safe")))
            if batch.done() and len(posts) % 10 == 0 and batch.result():
                decisions.append(await timed(workload.approve(reviewer, batch.result().pop())))
            await asyncio.sleep(0.1)
        rate = len(receiver.ids) / (perf_counter() - began)
        cost = 1000 * (site.processor_seconds() - used) / max(len(receiver.ids), 1)
        await batch
    yield Row(
        f"Notices a second, 100 reviews to {DESTINATIONS} webhooks",
        f"{rate:,.0f}",
        "at least 200",
        rate >= 200,
    )
    if mode.name == "embedded":  # this one says something even on a busy machine
        yield Row("The server's processor time for each, with those posts and decisions", f"{cost:.1f} ms")
    for what, each in (("Another agent's post", posts), ("A decision", decisions or [float("inf")])):
        figure = f"{max(each):,.0f} ms (median {Timings(each).median:,.0f})"
        yield Row(f"{what} meanwhile, slowest", figure, "under 1 s", max(each) < 1000)


async def _backlog(mode):
    """One agent has 10,000 notices owed to a webhook when another's request opens and closes."""
    async with _site_with_webhooks(mode, 1) as (site, receiver):
        (busy, other, *_), reviewer = site.agents(), site.connect("reviewer")
        receiver.answering.clear()
        await workload.post_many([busy], BACKLOG, "high")
        receiver.answering.set()
        began = perf_counter()
        request = await workload.post(other, "high")
        await workload.approve(reviewer, request)
        decided = perf_counter()
        while len(receiver.ids) < BACKLOG + 2 and perf_counter() < began + PATIENCE_SECONDS:
            await asyncio.sleep(0.05)
        rate = len(receiver.ids) / (perf_counter() - began)
    yield Row(f"Notices a second, {BACKLOG:,} to one webhook", f"{rate:,.0f}", "at least 200", rate >= 200)
    waited = receiver.arrivals.get(("request.closed", request["id"]), float("inf")) - decided
    figure = f"{waited * 1000:,.0f} ms" if waited < PATIENCE_SECONDS else f"over {PATIENCE_SECONDS} s"
    yield Row("Another agent's `request.closed` behind them", figure, "under 1 s", waited < 1)


async def measure(mode, baseline, options):
    for scene in (_fan_out, _backlog):
        async for row in scene(mode):
            yield row
