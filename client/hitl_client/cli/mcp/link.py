"""The proxy's line to the MCP server, whatever carries it, and the requests whose answers it awaits."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Protocol

from .messages import Id, Message, is_id

SECONDS_TO_STOP = 2


class Server(Protocol):
    def send(self, message: Message, input_schema: Message | None = None) -> None:
        """Pass a message on, without waiting. A tool call comes with its tool's schema."""

    async def listen(self, hear: Callable[[bytes], None]) -> None:
        """Give `hear` each message of the server's as one line. Returns when the server has ended."""

    async def stop(self, listening: asyncio.Task[None]) -> int:
        """End the server or the session with it, and return the proxy's exit code."""


class Link:
    def __init__(self, server: Server) -> None:
        self.send = server.send
        self._responses: dict[Id, asyncio.Future[Message]] = {}

    async def request(self, request: Message, input_schema: Message | None = None) -> Message:
        response: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        self._responses[request["id"]] = response
        self.send(request, input_schema)
        return await response

    def awaits(self, request_id: object) -> bool:
        return is_id(request_id) and request_id in self._responses and not self._responses[request_id].done()

    def take(self, response: Message) -> bool:
        """True if it answers one of the proxy's requests. The answer to a cancelled one is dropped."""
        if not is_id(response.get("id")) or response["id"] not in self._responses:
            return False
        if not (awaited := self._responses.pop(response["id"])).done():
            awaited.set_result(response)
        return True

    def give_up(self) -> None:
        for awaited in self._responses.values():
            if not awaited.done():
                awaited.set_exception(server_ended())


def server_ended() -> ConnectionError:
    return ConnectionError("the MCP server ended before the call did")
