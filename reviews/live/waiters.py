"""Agents that wait for a decision or a message. Each costs a future: no thread and no database connection."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from uuid import UUID

from reviews.live import presence
from reviews.models import Request, RunMessage
from reviews.runtime.database import WRITERS, in_thread


class Waiters:
    def __init__(self) -> None:
        self._futures: dict[UUID, set[asyncio.Future[None]]] = {}
        self._noted: dict[UUID, float] = {}
        self._seen_before: set[UUID] = set()

    @contextmanager
    def subscription(self, request_id: UUID) -> Iterator[asyncio.Future[None]]:
        """Subscribe first and read after, so that a decision in between is not missed."""
        future: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._futures.setdefault(request_id, set()).add(future)
        try:
            yield future
        finally:
            self._futures[request_id].discard(future)
            if not self._futures[request_id]:
                del self._futures[request_id]

    def wake(self, request_ids: Iterable[UUID]) -> None:
        for request_id in request_ids:
            for future in self._futures.get(request_id, ()):
                if not future.done():
                    future.set_result(None)

    async def recheck(self) -> None:
        """One read for all waiters, in case a hint was lost."""
        if waited := set(self._futures):
            self.wake(await in_thread(partial(_with_news, waited)))

    async def note_presence(self) -> None:
        """Let the cards know who is still waiting. Being away for one tick is only the gap between polls."""
        now, present = time.monotonic(), set(self._futures)
        steady = present & self._seen_before
        due = [
            item for item in steady if self._noted.get(item, -presence.SECONDS) < now - presence.SECONDS / 2
        ]
        gone = list(self._noted.keys() - present - self._seen_before)
        self._seen_before = present
        if due or gone:
            await in_thread(partial(presence.note_agents, waiting=due, gone=gone), WRITERS)
            self._noted |= dict.fromkeys(due, now)
            for request_id in gone:
                del self._noted[request_id]


def _with_news(ids: set[UUID]) -> list[UUID]:
    closed: list[UUID] = []
    for chunk in presence.chunks(list(ids)):
        closed += Request.objects.filter(id__in=chunk, decided_at__isnull=False).values_list("id", flat=True)
        unheard = RunMessage.objects.filter(run__in=chunk, sender__gt="", heard_in="")
        closed += unheard.values_list("run", flat=True)
    return closed


waiters = Waiters()
