"""The proxy's rules. Every message passes at once, except a `tools/call`, which needs approval."""

from __future__ import annotations

import json
from collections.abc import Callable

from . import asking, tasks
from . import messages as mcp
from .calls import Calls, Settings
from .link import Link, Server
from .messages import Id, Message, part, parts
from .notices import with_room_for_notice

GREETINGS = ("initialize", "server/discover")
# The client's requests whose answers the proxy reads, and may add to.
WATCHED = (*GREETINGS, "tools/list", *tasks.METHODS)


class Relay:
    def __init__(self, settings: Settings, to_client: Callable[[bytes], None], server: Server) -> None:
        self._adds_ask_person = settings.adds_ask_person
        self._known_tools = settings.known_tools
        self._to_client = to_client
        self._link = Link(server)
        self._calls = Calls(settings, self._link, self._reply)
        self._watched: dict[Id, Message] = {}
        self._closing = False

    def from_client(self, line: bytes) -> None:
        if self._closing or not line.strip():
            return
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return self._reply(mcp.error(None, mcp.PARSE_ERROR, "That line is not JSON."))
        if not isinstance(message, dict):
            return self._reply(mcp.error(None, mcp.INVALID_REQUEST, "Send one message a line, not a batch."))
        if self._calls.roots.hear(message):
            return
        method = message.get("method")
        if method == "tools/call":
            return self._calls.begin(message)
        if method == "notifications/cancelled":
            return self._calls.cancel(message)
        if method == "tools/list":
            self._calls.listing.forget()
        if method in WATCHED and mcp.is_id(message.get("id")):
            self._watched[message["id"]] = message
        # Written out anew, so that the server cannot read in it anything but what was read here.
        self._link.send(message)

    def from_server(self, line: bytes) -> None:
        message = mcp.read_object(line)
        passed = self._notified(message) if "method" in message else self._answered(message)
        if passed is not None:
            self._to_client(line if passed == message else mcp.line_of(passed))

    async def withdraw_held(self) -> None:
        self._closing = True
        await self._calls.withdraw_held()

    async def finish(self) -> None:
        await self._calls.finish()

    def _reply(self, message: Message) -> None:
        self._to_client(mcp.line_of(message))

    def _notified(self, message: Message) -> Message | None:
        """What the client gets of a notification or a request of the server's."""
        method, params = message["method"], part(message, "params")
        if method == "notifications/tools/list_changed":
            self._calls.listing.forget()
        if method == "notifications/progress" and self._calls.take_progress(params):
            return None
        if method in tasks.NOTIFICATIONS:
            return {**message, "params": self._calls.tasks.heard(params)}
        return message

    def _answered(self, response: Message) -> Message | None:
        """What the client gets of a response."""
        if self._link.take(response):
            return None
        request = self._watched.pop(response["id"], None) if mcp.is_id(response.get("id")) else None
        if not request:
            return response
        if request["method"] in tasks.METHODS:
            return self._calls.tasks.answered(request, response)
        if request["method"] in GREETINGS:
            return asking.offering_tools(response) if self._adds_ask_person else response
        if tools := parts(page := part(response, "result"), "tools"):
            self._known_tools.see(tools, by_model=True)
            response = {**response, "result": {**page, "tools": list(map(with_room_for_notice, tools))}}
        return asking.with_tool(request, response) if self._adds_ask_person else response
