"""16 agents post one call after another."""

from functools import partial

from tests.benchmarks.speed import workload
from tests.benchmarks.speed.timing import Row, flat_out, in_turns


async def measure(mode, baseline, options):
    with mode.site() as site:
        steps = [partial(workload.post, agent) for agent in site.agents()]
        posts, plain = await in_turns(partial(flat_out, steps), baseline.crowd, seconds=options.seconds)
    times, p99 = posts.rate / plain.rate, posts.percentile(99)
    yield Row(
        "Posts a second, 16 agents",
        f"{posts.rate:,.0f} ({times:.2f} times the baseline's {plain.rate:,.0f})",
        "at least 1.5 times",
        times >= 1.5,
    )
    yield Row(
        "Their p99",
        f"{p99:.1f} ms ({p99 / posts.median:.1f} times the median, {posts.median:.1f} ms)",
        "within 4 times",
        p99 <= 4 * posts.median,
    )
