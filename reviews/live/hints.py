"""Telling every server that something changed.

A hint carries only ids. Whoever hears one reads the database, and also does so on a timer, so a lost
hint costs a second and nothing else.
"""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterable
from typing import Any
from uuid import UUID

from channels.layers import get_channel_layer
from django.conf import settings
from django.db import transaction

logger = logging.getLogger(__name__)

_GROUP = "changes"
_TIMEOUT_SECONDS = 2


class _Publisher:
    """Sends from one event loop, as channel layers are not thread-safe. A burst becomes one message."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.loop = loop
        self._unsent: set[str] = set()
        self._redraw = False
        self._sending: asyncio.Task[None] | None = None

    def add(self, ids: list[str], redraw: bool) -> None:
        self._unsent.update(ids)
        self._redraw |= redraw
        if self._sending is None or self._sending.done():
            self._sending = self.loop.create_task(self._send())

    async def _send(self) -> None:
        while self._unsent or self._redraw:
            message = {"type": "changed", "closed": list(self._unsent), "redraw": self._redraw}
            self._unsent, self._redraw = set(), False
            try:
                async with asyncio.timeout(_TIMEOUT_SECONDS):
                    await _layer().group_send(_GROUP, message)
            except Exception as error:
                logger.debug("A hint was not sent: %r", error)


_publisher: _Publisher | None = None
_starting = threading.Lock()


def _layer() -> Any:
    return get_channel_layer()  # typed as optional, but the settings always name one


def changed(closed: Iterable[UUID] = ()) -> None:
    """After commit: look for what strips must show, and wake those that wait on the `closed` requests."""
    _after_commit(closed, redraw=True)


def wake(runs: Iterable[UUID]) -> None:
    """After commit: wake those that wait for a message to these runs. No strip shows that."""
    _after_commit(runs, redraw=False)


def _after_commit(woken: Iterable[UUID], *, redraw: bool) -> None:
    ids = [each.hex for each in woken]
    transaction.on_commit(lambda: _publish(ids, redraw=redraw), robust=True)


def _publish(ids: list[str], *, redraw: bool) -> None:
    global _publisher
    with _starting:
        if _publisher is None and settings.REDIS_URL:  # a worker or a command, with no loop of its own
            _publisher = _Publisher(asyncio.new_event_loop())
            threading.Thread(target=_publisher.loop.run_forever, name="hints", daemon=True).start()
    if _publisher:
        _publisher.loop.call_soon_threadsafe(_publisher.add, ids, redraw)


async def listen(hear: Callable[[list[UUID], bool], None]) -> None:
    """The process's one subscription. It runs on the server's loop, for as long as the server does."""
    global _publisher
    _publisher = _Publisher(asyncio.get_running_loop())
    channel = None
    while True:
        try:
            channel = channel or await _layer().new_channel()
            await _layer().group_add(_GROUP, channel)
            while True:
                message = await _layer().receive(channel)
                hear([UUID(request_id) for request_id in message["closed"]], message["redraw"])
                if not settings.REDIS_URL:  # the layer in the process forgets members after a day
                    await _layer().group_add(_GROUP, channel)
        except Exception as error:
            logger.debug("Hints cannot be heard: %r", error)
            await asyncio.sleep(1)
