"""Reading server-sent events."""

from __future__ import annotations

from collections.abc import AsyncIterator

import httpx


class EventStream:
    """One stream, over as many connections as it takes. It remembers where to go on, and how soon."""

    def __init__(self) -> None:
        self.last_id: bytes | None = None
        self.pause = 1.0

    async def messages(self, response: httpx.Response) -> AsyncIterator[bytes]:
        event: dict[bytes, list[bytes]] = {}
        async for line in _lines(response):
            if line:
                name, _, value = line.partition(b":")
                event.setdefault(name, []).append(value.removeprefix(b" "))
                continue
            self.last_id = event.get(b"id", [self.last_id])[-1]
            if (retry := event.get(b"retry", [b""])[-1]).isdigit():
                self.pause = int(retry) / 1000
            data = b" ".join(event.get(b"data", []))
            if data.strip() and event.get(b"event", [b"message"])[-1] == b"message":
                yield data
            event = {}


async def _lines(response: httpx.Response) -> AsyncIterator[bytes]:
    """httpx's own would also break at U+2028, which JSON may hold as it is."""
    begun: list[bytes] = []
    async for chunk in response.aiter_bytes():
        *ended, rest = chunk.split(b"\n")
        for end in ended:
            yield b"".join([*begun, end]).removesuffix(b"\r")
            begun = []
        begun.append(rest)
