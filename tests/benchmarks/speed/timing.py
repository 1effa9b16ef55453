"""Driving a load, and what a measure reports."""

import asyncio
import math
import statistics
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

WARM_UP_SECONDS = 1


class Row(NamedTuple):
    measure: str
    figure: str
    target: str = ""
    met: bool | None = None


@dataclass
class Timings:
    each: list[float]  # milliseconds
    seconds: float = math.nan

    @property
    def rate(self):
        return len(self.each) / self.seconds

    @property
    def median(self):
        return statistics.median(self.each)

    def percentile(self, rank):
        return sorted(self.each)[math.ceil(len(self.each) * rank / 100) - 1]


def milliseconds_since(began):
    return (perf_counter() - began) * 1000


async def timed(awaitable):
    began = perf_counter()
    await awaitable
    return milliseconds_since(began)


async def flat_out(steps, seconds):
    """Warm up, then repeat every step side by side. Each finishes its last call, and that time counts."""

    async def repeat(step, deadline):
        each = []
        while perf_counter() < deadline:
            each.append(await timed(step()))
        return each

    for span in (WARM_UP_SECONDS, seconds):
        began = perf_counter()
        results = await asyncio.gather(*(repeat(step, began + span) for step in steps))
    return Timings([one for each in results for one in each], perf_counter() - began)
