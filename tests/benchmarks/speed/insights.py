"""Insights on a large history, first counted as after an upgrade; and decisions while the learner runs."""

import asyncio
import re
from time import perf_counter

from tests.benchmarks.speed import history, stored, workload
from tests.benchmarks.speed.timing import Row, Timings, timed

_TARGET_MS = 1000
_HISTORIES = {"90 days": 90, "one day": 1}
_PERIODS = (1, 7, 30, 90)
_LOADS = 5
_ADMIN_AND_TEAMS = """
from django.contrib.auth.models import Group, User
from reviews.models import Agent
User.objects.filter(username="reviewer-1").update(is_superuser=True)
ours = Group.objects.create(name="ours")
User.objects.get(username="reviewer-0").groups.add(ours)
Agent.objects.update(team=ours)
Agent.objects.filter(name__regex="[02468]$").update(team=Group.objects.create(name="others"))
"""
# The learner draws nothing from calls that an admin's rule decided.
_LEAVE_IT_TO_THE_THRESHOLD = """
from audit.trail import COMMAND_LINE
from reviews.models import Agent, Request
from reviews.policy import store
policy = store.current().policy
version = store.save(policy.changed(rules=policy.rules[:-1]), by=COMMAND_LINE)
newest = Request.objects.filter(status="approved").order_by("-id").values("id")[:20_000]
Request.objects.filter(id__in=newest).update(basis="threshold:high", policy_version=version)
Agent.objects.update(team=None)
"""
_CSRF = "a" * 32


async def _count_afresh(mode, site):
    """Returns the seconds that it took, and the times of some posts meanwhile."""
    agent, posts, began = site.agents()[0], [], perf_counter()
    uncounted = (
        "SELECT COUNT(*) FROM (SELECT 1 FROM reviews_request WHERE created_at >= "
        '(SELECT MAX("end") FROM learning_stretch WHERE hours = 24) LIMIT 11000) AS newest'
    )
    with mode.database(site) as database:
        database.execute("BEGIN")
        for table in ("subtotal", "leftopen", "stretch"):
            database.execute(f"DELETE FROM learning_{table}")
        database.execute("COMMIT")
        while not posts or not 0 < database.execute(uncounted).fetchone()[0] < 11_000:
            posts.append(await timed(workload.post(agent, "safe")))
            await asyncio.sleep(0.2)
        seconds = perf_counter() - began
        history.settle(database)
    return seconds, Timings(posts)


async def _page(browser, days, least):
    page = await browser.call(f"/insights?days={days}")
    total = int(re.search(r"<small>of ([\d,]+)</small>", page)[1].replace(",", ""))
    assert total >= least, f"{days} days show only {total} requests"


async def _pages(mode, site, options, span, words):
    for who, number, share in (("an admin", 1, 1), ("a member who sees 8 agents of 16", 0, 0.5)):
        browser, medians, costs = site.connect(Cookie=site.cookies[number]), [], []
        for days in _PERIODS:
            least = 0.7 * share * options.stored * min(days / span, 1)
            before = mode.processor_seconds(site)
            medians.append(Timings([await timed(_page(browser, days, least)) for _ in range(_LOADS)]).median)
            used = sum(now - before.get(pid, 0) for pid, now in mode.processor_seconds(site).items())
            costs.append(1000 * used / _LOADS)
        yield Row(
            f"Insights for 1, 7, 30 and 90 days; {options.stored:,} came in {words}; {who}",
            f"medians {', '.join(f'{each:.0f}' for each in medians)} ms; "
            f"processor time {', '.join(f'{each:.0f}' for each in costs)} ms",
            f"under {_TARGET_MS} ms",
            max(medians) < _TARGET_MS,
        )


async def _decisions(reviewer, pending, going_on):
    took = []
    while going_on():
        took.append(await timed(workload.approve(reviewer, pending.pop())))
        await asyncio.sleep(0.05)
    return took


async def _beside_the_learner(site, pending):
    """Decisions with the learner running and at rest, in turns."""
    reviewer, resting, running, runs = site.connect("reviewer"), [], [], []
    admin = site.connect(Cookie=f"{site.cookies[1]}; csrftoken={_CSRF}", X_CSRFToken=_CSRF)
    for _ in range(2):
        until = perf_counter() + 5
        resting += await _decisions(reviewer, pending, lambda until=until: perf_counter() < until)
        run = asyncio.ensure_future(timed(admin.call("/suggestions/learn", {}, expect=302)))
        running += await _decisions(reviewer, pending, lambda run=run: not run.done())
        runs.append(run.result() / 1000)
    assert "orders.refund" in await admin.call("/suggestions"), "the learner found nothing"
    before, during = Timings(resting), Timings(running)
    return Row(
        f"A decision while the learner runs, for {max(runs):.0f} s",
        f"median {during.median:.1f} ms, p99 {during.percentile(99):.0f} ms; "
        f"at rest {before.median:.1f} ms and {before.percentile(99):.0f} ms",
        "median within 1.5 times",
        during.median <= 1.5 * before.median,
    )


async def measure(mode, baseline, options):
    for words, span in _HISTORIES.items():
        with mode.site() as site:
            pending = await stored.fill(mode, site, options.stored, span)
            site.shell(_ADMIN_AND_TEAMS)
            seconds, posts = await _count_afresh(mode, site)
            yield Row(
                f"Counting {options.stored:,} requests of {words} in the background",
                f"{seconds:.0f} s; a post meanwhile: median {posts.median:.1f} ms, "
                f"p99 {posts.percentile(99):.0f} ms",
            )
            async for row in _pages(mode, site, options, span, words):
                yield row
            if span == 1:
                site.shell(_LEAVE_IT_TO_THE_THRESHOLD)
                yield await _beside_the_learner(site, pending)
