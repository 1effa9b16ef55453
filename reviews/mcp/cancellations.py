"""Clients that shake hands give up on a call with a notification, and may leave its connection open.

Two clients of one agent can use the same id. A cancellation then ends both waits, which loses nothing.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from reviews.mcp.protocol import CallId


class Cancellation:
    """Of one call. It can overtake the call, whose id is not known until it has had its turn."""

    def __init__(self) -> None:
        self.came: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._call_id: CallId | None = None
        self._early: set[CallId] = set()

    def name(self, call_id: CallId) -> None:
        self._call_id = call_id
        if call_id in self._early:
            self.hear(call_id)

    def hear(self, call_id: CallId) -> None:
        if self._call_id is None:
            self._early.add(call_id)
        elif call_id == self._call_id and not self.came.done():
            self.came.set_result(None)


_under_way: dict[bytes, set[Cancellation]] = {}


@contextmanager
def cancellation_of(token: bytes) -> Iterator[Cancellation]:
    """Listen for as long as a call with this Authorization header is under way."""
    _under_way.setdefault(token, set()).add(cancellation := Cancellation())
    try:
        yield cancellation
    finally:
        _under_way[token].discard(cancellation)
        if not _under_way[token]:
            del _under_way[token]


def cancel(token: bytes, call_id: CallId) -> None:
    for each in _under_way.get(token, ()):
        each.hear(call_id)
