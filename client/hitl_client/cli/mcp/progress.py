"""One call's progress notifications: the proxy's own while a person decides, then the server's."""

from __future__ import annotations

import asyncio
import itertools
import math
from collections.abc import Callable

from .messages import Message, part

HEARTBEAT_SECONDS = 10


def token_of(request: Message) -> object:
    return part(part(request, "params"), "_meta").get("progressToken")


class Progress:
    """MCP wants the number to rise with every notification, whoever sends it."""

    def __init__(self, to_client: Callable[[Message], None]) -> None:
        self._to_client = to_client
        self._token: object = None
        self._last = -math.inf
        self._beating: asyncio.Task[None] | None = None

    def address(self, token: object) -> None:
        """Send what follows under the token of the request that now listens; with None, nowhere."""
        self._token = token

    def start_beating(self) -> None:
        """Some clients give up on a call that stays silent."""
        self._beating = asyncio.create_task(self._beat())

    def stop_beating(self) -> None:
        if self._beating:
            self._beating.cancel()

    async def _beat(self) -> None:
        for beat in itertools.count(1):
            await asyncio.sleep(1 if beat == 1 else HEARTBEAT_SECONDS)
            # So small that the server's own figures can follow as they are.
            self.tell({"progress": beat / 1e9, "message": "Waiting for a person"})

    def tell(self, params: Message) -> None:
        figure = params.get("progress")
        if self._token is not None and isinstance(figure, int | float):
            self._last = max(figure, math.nextafter(self._last, math.inf))
            params = {**params, "progressToken": self._token, "progress": self._last}
            self._to_client({"method": "notifications/progress", "params": params})
