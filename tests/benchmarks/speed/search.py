"""Searching a large history, which is first indexed as after an upgrade."""

import asyncio
from datetime import UTC, datetime, timedelta
from time import perf_counter
from urllib.parse import urlencode

from tests.benchmarks.speed import history, stored, workload
from tests.benchmarks.speed.timing import Row, Timings, timed

_TARGET_MS = 300
_NOTHING = "Nothing found"
_HIDE_MOST_AGENTS = """
from django.contrib.auth.models import Group
from reviews.models import Agent
Agent.objects.exclude(name="bench-0").update(team=Group.objects.create(name="others"))
"""


def _days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).date().isoformat()


def _searches():
    """By name: what is asked, and what the page must show."""
    long_ago = {"since": _days_ago(88), "until": _days_ago(45)}
    return {
        "an id that one request has": ({"q": "W5565470"}, "Wanted"),
        "that id and a word that all have": ({"q": "kettle W5565470"}, "Wanted"),
        "a word that all have": ({"q": "kettle"}, "orders."),
        "six words that all have": ({"q": "parcel arrived damaged customer sent photo"}, "orders."),
        "a word that none has": ({"q": "zeppelin"}, _NOTHING),
        "two common words that never meet": ({"q": "exchange cancel"}, _NOTHING),
        "a common word, long ago": ({"q": "kettle", **long_ago}, "orders."),
        "every filter": (
            {"agent": "bench-0", "tool": "orders.refund", "person": "reviewer-49", "outcome": "approved"}
            | long_ago,
            "reviewer-49",
        ),
        "filters that never meet": ({"person": "reviewer-49", "outcome": "auto_approved"}, _NOTHING),
    }


async def _index_afresh(mode, site):
    """Returns the seconds that it took, and the times of some posts meanwhile."""
    agent, posts, began = site.agents()[0], [], perf_counter()
    with mode.database(site) as database:
        database.execute("DELETE FROM search_progress")
        while database.execute("SELECT backlog FROM search_progress").fetchone() != (0,):
            posts.append(await timed(workload.post(agent, "safe")))
            await asyncio.sleep(0.5)
        seconds = perf_counter() - began
        history.settle(database)
    return seconds, Timings(posts)


async def _search(browser, query, showing):
    page = await browser.call(f"/search?{urlencode(query)}")
    page = page.partition("<main")[2]  # the strip names requests too
    assert (_NOTHING in page) == (showing == _NOTHING), f"{query} finds too much or too little"
    assert showing in page and "still being added" not in page, f"{query} does not show {showing}"


async def measure(mode, baseline, options):
    with mode.site() as site:
        await stored.fill(mode, site, options.stored)
        wanted = workload.action("safe") | {"summary": "Wanted: W5565470"}
        await site.agents()[0].call(workload.REQUESTS, wanted, expect=201)
        seconds, posts = await _index_afresh(mode, site)
        yield Row(
            f"Indexing {options.stored:,} requests in the background",
            f"{seconds:.0f} s; a post meanwhile: median {posts.median:.1f} ms, "
            f"p99 {posts.percentile(99):.0f} ms",
        )
        for who in ("", ", seeing one agent of 16"):
            if who:
                site.shell(_HIDE_MOST_AGENTS)
            browser = site.connect()
            for name, (query, showing) in _searches().items():
                rounds = range(1 + max(3, round(options.seconds)))
                took = Timings([await timed(_search(browser, query, showing)) for _ in rounds][1:])
                yield Row(
                    f"Search for {name}{who}",
                    f"median {took.median:.0f} ms, slowest {max(took.each):.0f} ms",
                    f"under {_TARGET_MS} ms",
                    took.median < _TARGET_MS,
                )
