"""The same pages and post on a small and a large database, in turns, so that both meet the same noise."""

import asyncio
from collections import defaultdict

from tests.benchmarks.speed import history, workload
from tests.benchmarks.speed.strip import open_strip, redraws_until
from tests.benchmarks.speed.timing import Row, Timings, timed

_SMALL, _PENDING, _ORIGINALS = 10_000, 5000, 1000
_WARM_UP_ROUNDS = 2
_REST_SECONDS = 0.3  # longer than a strip rests after a redraw


async def fill(mode, site, size, days=90):
    """Returns the pending requests."""
    reviewer = site.connect("reviewer")
    for request in await workload.post_many(site.agents(), _ORIGINALS):
        if request["status"] == "pending":
            await workload.approve(reviewer, request)
    site.stop()
    with mode.database(site) as database:
        history.multiply(database, (size - _PENDING) // _ORIGINALS - 1, days)
        # Or the copies would be indexed during the timing. The measure of the search does that itself.
        database.execute(
            "UPDATE search_progress SET backlog = 0, followed = (SELECT MAX(seq) FROM audit_entry)"
        )
    site.start()
    pending = await workload.post_many(site.agents(), _PENDING, "high")
    with mode.database(site) as database:
        history.settle(database)
        counts = "SELECT COUNT(*), COUNT(*) FILTER (WHERE status = 'pending') FROM reviews_request"
        assert database.execute(counts).fetchone() == (size, _PENDING)
    return pending


async def _first_strip(site):
    async with open_strip(site, site.cookies[0]) as strip:
        await redraws_until(strip, _PENDING)


async def _page(browser, path, showing):
    assert showing in await browser.call(path), f"{path} does not show {showing}"


async def _round(site, request):
    """Milliseconds for each of the five. It leaves as many pending as it found."""
    browser, htmx = site.connect(), site.connect(HX_Request="true", HX_Target="card")
    agent = site.agents()[0]
    await asyncio.sleep(_REST_SECONDS)
    took = {
        "Strip": await timed(_first_strip(site)),
        "Inbox": await timed(_page(browser, "/", "A-")),
        "Card": await timed(_page(htmx, f"/requests/{request['id']}", request["session"])),
        "Audit page": await timed(_page(browser, "/audit", "orders.")),
        "A post": await timed(posted := asyncio.ensure_future(workload.post(agent, "high"))),
    }
    await agent.call(f"{workload.REQUESTS}/{posted.result()['id']}/withdraw", {})
    return took


async def measure(mode, baseline, options):
    each = defaultdict(list)
    with mode.site() as small, mode.site() as large:
        pending = {small: await fill(mode, small, _SMALL), large: await fill(mode, large, options.stored)}
        for number in range(_WARM_UP_ROUNDS + max(3, round(3 * options.seconds))):
            for site, requests in pending.items():
                took = await _round(site, requests[number])
                for name in took if number >= _WARM_UP_ROUNDS else ():
                    each[name, site].append(took[name])
    for name in took:
        before, after = (Timings(each[name, site]).median for site in (small, large))
        yield Row(
            f"{name}, {options.stored:,} stored and {_PENDING:,} pending",
            f"median {after:.1f} ms ({after / before:.2f} times the {before:.1f} ms with {_SMALL:,})",
            "within 2 times",
            after <= 2 * before,
        )
