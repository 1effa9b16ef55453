"""Driving a load, and what a measure reports."""

import asyncio
import math
import statistics
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

_TURN_SECONDS = 2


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
    """Repeat every step side by side. Each finishes its last call, and that time counts."""

    async def repeat(step):
        each = []
        while perf_counter() < began + seconds:
            each.append(await timed(step()))
        return each

    began = perf_counter()
    results = await asyncio.gather(*map(repeat, steps))
    return Timings([one for each in results for one in each], perf_counter() - began)


async def in_turns(*loads, seconds):
    """Warm each load up, then alternate them, so that a machine whose speed drifts treats them alike."""
    for load in loads:
        await load(_TURN_SECONDS)
    totals = [Timings([], 0) for _ in loads]
    for _ in range(math.ceil(seconds / _TURN_SECONDS)):
        for load, total in zip(loads, totals, strict=True):
            turn = await load(_TURN_SECONDS)
            total.each += turn.each
            total.seconds += turn.seconds
    return totals
