"""Searching a large history, which the server begins to index as after an upgrade."""

import asyncio
import json
from datetime import UTC, datetime, timedelta
from time import perf_counter
from urllib.parse import urlencode

from tests.benchmarks.speed import history, stored, workload
from tests.benchmarks.speed.timing import Row, Timings, timed

_TARGET_MS = 300
_NOTHING = "Nothing found"
_HAS_BEGUN = "SELECT 1 FROM search_progress"
_INDEXED = (
    "SELECT COUNT(*) FROM audit_entry, search_progress WHERE type = 'request.created' AND seq > backlog"
)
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
        "that id and a word that most have": ({"q": "kettle W5565470"}, "Wanted"),
        "a word that most have": ({"q": "kettle"}, "orders."),
        "six words that most have": ({"q": "parcel arrived damaged customer sent photo"}, "orders."),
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


async def _index_afresh(mode, site, seconds):
    """Returns how many requests the server indexes in a second, and the times of some posts meanwhile."""
    agent, posts, began = site.agents()[0], [], perf_counter()
    with mode.database(site) as database:
        database.execute("DELETE FROM search_progress")
        while perf_counter() < began + seconds or not database.execute(_HAS_BEGUN).fetchone():
            posts.append(await timed(workload.post(agent, "safe")))
            await asyncio.sleep(0.5)
        rate = database.execute(_INDEXED).fetchone()[0] / (perf_counter() - began)
    return rate, Timings(posts)


def _path(query):
    return f"/search?{urlencode(query)}"


async def _search(browser, query, showing):
    page = await browser.call(_path(query))
    page = page.partition("<main")[2]  # the strip names requests too
    assert (_NOTHING in page) == (showing == _NOTHING), f"{query} finds too much or too little"
    assert showing in page and "still being added" not in page, f"{query} does not show {showing}"


def _costs(site, rounds):
    paths = [_path(query) for query, _ in _searches().values()]
    call = f"medians({paths!r}, {site.cookies[0]!r}, {rounds})"
    return json.loads(site.shell(f"from tests.benchmarks.speed.page_cost import medians; print({call})"))


async def _time_searches(site, rounds):
    for who in ("", ", seeing one agent of 16"):
        if who:
            site.shell(_HIDE_MOST_AGENTS)
        browser = site.connect()
        for (name, (query, showing)), cost in zip(_searches().items(), _costs(site, rounds), strict=True):
            took = Timings([await timed(_search(browser, query, showing)) for _ in range(1 + rounds)][1:])
            yield Row(
                f"Search for {name}{who}",
                f"median {took.median:.0f} ms, slowest {max(took.each):.0f} ms; processor time {cost:.0f} ms",
                f"under {_TARGET_MS} ms",
                took.median < _TARGET_MS,
            )


async def measure(mode, baseline, options):
    with mode.site() as site:
        await stored.fill(mode, site, options.stored)
        wanted = {"tool": "orders.look_up", "risk": "safe", "summary": "Wanted: kettle W5565470"}
        await site.agents()[0].call(workload.REQUESTS, wanted, expect=201)
        rate, posts = await _index_afresh(mode, site, 3 * options.seconds)
        yield Row(
            f"Indexing in the background, {options.stored:,} stored",
            f"{rate:,.0f} requests a second; a post meanwhile: median {posts.median:.1f} ms, "
            f"p99 {posts.percentile(99):.0f} ms",
        )
        site.stop()
        site.shell("from tests.benchmarks.speed.copied_index import finish; finish()")
        with mode.database(site) as database:
            history.settle(database)
        site.start()
        async for row in _time_searches(site, max(3, round(options.seconds))):
            yield row
