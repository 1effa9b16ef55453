"""16 agents each post and wait, a reviewer approves at once, and the wait returns the approval."""

from functools import partial

from tests.benchmarks.speed import workload
from tests.benchmarks.speed.timing import Row, flat_out, in_turns


async def _cycle(agent, reviewer):
    request = await workload.post(agent, "high")
    await workload.start_waiting(agent, request)
    await workload.approve(reviewer, request)
    await workload.resume(agent, request)


async def measure(mode, baseline, options):
    with mode.site() as site:
        steps = [partial(_cycle, agent, site.connect("reviewer")) for agent in site.agents()]
        cycles, plain = await in_turns(partial(flat_out, steps), baseline.crowd, seconds=options.seconds)
    times = cycles.rate / plain.rate
    yield Row(
        "Whole cycles a second (post, decide, resume), 16 agents",
        f"{cycles.rate:,.0f} ({times:.2f} times the baseline's {plain.rate:,.0f})",
        "at least 0.5 times",
        times >= 0.5,
    )
