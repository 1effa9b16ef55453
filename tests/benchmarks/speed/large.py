"""What large requests cost the server, and what they cost the other agents."""

import asyncio
import inspect
import json
import typing
from itertools import pairwise

from tests.benchmarks.speed import workload
from tests.benchmarks.speed.timing import Row, Timings, timed

_ROUNDS = 5
_WORKSPACE = {"root": "/home/dev/shop"}
_TIME_THE_LEARNER = """
import statistics, time, timeit
from learning.running import learn
print(1000 * statistics.median(timeit.repeat(learn, timer=time.process_time, number=1, repeat=5)))
"""


def _code(size):
    """Real source, with the odd word that masking has to look at."""
    source = (
        inspect.getsource(typing) + inspect.getsource(asyncio.base_events) + 'API_TOKEN = "k3J9x7Qm2Lp8"\n'
    )
    return (source * (size // len(source) + 1))[: size * 95 // 100]  # JSON's escapes make up the rest


def _records(size):
    def record(number):
        return {"id": number, "name": f"Customer {number}", "total": number / 4, "tags": ["new", "eu"]}

    return [record(number) for number in range(size // len(json.dumps(record(50_000), separators=",:")))]


def _write(size):
    return {"tool": "Write", "args": {"file_path": "big.py", "content": _code(size)}, "workspace": _WORKSPACE}


def _bodies():
    small = {"tool": "refund", "args": {"order": "A-1"}}
    return {
        "a 1 MB file write": (1, _write(10**6)),
        "1 MB of records as arguments": (1, {"tool": "import", "args": {"rows": _records(10**6)}}),
        "a 7 MB text as context": (7, small | {"context": {"log": _code(7 * 10**6)}}),
        "7 MB of records as context": (7, small | {"context": {"rows": _records(6 * 10**6)}}),
    }


async def _post(agent, body, session="large"):
    return await agent.call(workload.REQUESTS, body | {"risk": "high", "session": session}, expect=201)


async def _life(site, body):
    """Posts, shows and approves it, and gives the server's processor seconds for each."""
    agent, reviewer = site.connect(workload.AGENTS[0]), site.connect("reviewer")
    card, readings = site.connect(HX_Request="true", HX_Target="card"), [site.processor_seconds()]
    request = await _post(agent, body)
    readings.append(site.processor_seconds())
    assert body["tool"] in await card.call(f"/requests/{request['id']}")
    readings.append(site.processor_seconds())
    await workload.approve(reviewer, request)
    readings.append(site.processor_seconds())
    return [after - before for before, after in pairwise(readings)]


async def _quiet(site):
    """Until the search has taken in what was posted. Returns the processor seconds of that."""
    began = before = site.processor_seconds()
    while not await asyncio.sleep(1.2) and (now := site.processor_seconds()) - before > 0.05:
        before = now
    return before - began


async def _costs(site, name, megabytes, body):
    lives, afterwards = [], []
    for _ in range(_ROUNDS):
        lives.append(await _life(site, body))
        afterwards.append(await _quiet(site))
    medians = [Timings(list(each)).median for each in zip(*lives, strict=True)]
    figure = "{:.2f}, {:.2f} and {:.2f} s".format(*medians)
    yield Row(
        f"Processor time to post, show and approve {name}",
        f"{figure}; then {Timings(afterwards).median:.2f} s in the background",
        "each under 0.3 s a megabyte",
        max(medians) < 0.3 * megabytes,
    )

    yield await _others_meanwhile(site, body)


async def _others_meanwhile(site, body):
    async def again_and_again():
        for _ in range(_ROUNDS):
            await _life(site, body)

    # On a thread of its own, because this side is slow to write and read them too.
    busy, each = asyncio.ensure_future(again_and_again()), []
    await asyncio.to_thread(_small_posts_until, busy, site, each)
    await busy
    p99 = Timings(each).percentile(99)
    await _quiet(site)
    return Row("Meanwhile another agent's small posts, p99", f"{p99:.0f} ms", "under 250 ms", p99 < 250)


def _small_posts_until(busy, site, each):
    async def post():
        other = site.connect(workload.AGENTS[1])
        while not busy.done():
            each.append(await timed(workload.post(other, "safe")))
            await asyncio.sleep(0.01)
        other.close()

    asyncio.run(post())


async def _lists(site, body):
    """Median milliseconds, with eight such requests in a session, of which four are still pending."""
    agent, reviewer, browser = site.connect(workload.AGENTS[0]), site.connect("reviewer"), site.connect()
    await _post(agent, {"tool": "first", "require_human": True}, "another")  # the inbox opens its card
    for number in range(8):
        request = await _post(agent, body | {"summary": f"Number {number}"})
        if number % 2:
            await reviewer.call(
                f"{workload.REQUESTS}/{request['id']}/decision", {"decision": "reject", "comment": "No"}
            )
    await _quiet(site)
    calls = {
        "GET /needs-you": lambda: reviewer.call("/api/v1/needs-you"),
        "inbox": lambda: browser.call("/"),
        "timeline": lambda: browser.call("/session?name=large"),
    }
    return {name: Timings([await timed(call()) for _ in range(9)]).median for name, call in calls.items()}


async def _page_of_writes(site):
    agent, body = site.connect(workload.AGENTS[0]), _write(10**6)
    for _ in range(150):
        await _post(agent, body)
    site.stop()
    site.start()
    before = site.reading("VmHWM")
    page = await site.connect(workload.AGENTS[0]).call(f"{workload.REQUESTS}?limit=150")
    size, memory = len(json.dumps(page)) / 2**20, (site.reading("VmHWM") - before) / 1024
    return Row(
        "`GET /requests?limit=150` over 1 MB writes",
        f"{len(page['items'])} requests in {size:.0f} MiB, for {memory:.0f} MB of memory",
        "about 16 MiB, with `next`",
        size < 17 and bool(page["next"]),
    )


async def _many_rules(site):
    rules = [
        {
            "tool": "ship",
            "when": [{"arg": "items", "op": "contains", "value": f"banned-{n}"}],
            "then": "block",
        }
        for n in range(500)
    ]
    site.import_policy({"rules": rules})
    body = {"tool": "ship", "args": {"items": [f"item-{n}" for n in range(10_000)]}}
    took = Timings([(await _life(site, body))[0] for _ in range(_ROUNDS)]).median
    yield Row("Processor time to post a list of 10,000 under 500 `contains` rules", f"{took:.2f} s")
    yield await _others_meanwhile(site, body)


async def _refusal(site):
    site.stop()
    site.env["HITL_RATE_LIMIT"] = "1"
    site.start()
    agent, body = site.connect(workload.AGENTS[0]), _write(10**6)
    await workload.post(agent, "safe")
    before = site.processor_seconds()
    for _ in range(20):
        await agent.call(workload.REQUESTS, body, expect=429)
    took = 1000 * (site.processor_seconds() - before) / 20
    return Row("Processor time to refuse a 1 MB write with 429", f"{took:.0f} ms")


async def _learner(mode):
    took = []
    for size in (1000, 200_000):
        with mode.site() as site:
            agent, reviewer = site.connect(workload.AGENTS[0]), site.connect("reviewer")
            for number in range(20):
                await workload.approve(reviewer, await _post(agent, _write(size), f"run-{number}"))
            took.append(float(site.shell(_TIME_THE_LEARNER)))
    return Row(
        "Processor time of the learner on twenty approved 200 KB writes",
        f"{took[1]:.0f} ms ({took[0]:.0f} ms on writes of 1 KB)",
        "within 2 times",
        took[1] <= 2 * took[0],
    )


async def measure(mode, baseline, options):
    bodies, lists = _bodies(), {}
    with mode.site() as site:
        for name, (megabytes, body) in bodies.items():
            async for row in _costs(site, name, megabytes, body):
                yield row
    compared = {"small": _write(1000)} | {name: bodies[name][1] for name in list(bodies)[::3]}
    for name, body in compared.items():
        with mode.site() as site:
            lists[name] = await _lists(site, body)
    for name, took in list(lists.items())[1:]:
        figures = (f"{page} {ms:.0f} ms ({lists['small'][page]:.0f})" for page, ms in took.items())
        yield Row(f"Lists with eight times {name} (with small requests)", ", ".join(figures))
    with mode.site() as site:
        yield await _page_of_writes(site)
    with mode.site() as site:
        async for row in _many_rules(site):
            yield row
    with mode.site() as site:
        yield await _refusal(site)
    yield await _learner(mode)
