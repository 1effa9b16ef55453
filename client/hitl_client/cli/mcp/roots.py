"""Asking an MCP client for its roots, the first of which is taken as the workspace."""

from __future__ import annotations

import asyncio
import contextlib
import uuid
from collections.abc import Callable
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ...machine.project import guessed_workspace
from .messages import META, Message, part, parts

ANSWER_SECONDS = 5
CAPABILITIES = f"{META}clientCapabilities"
# Marks the proxy's own question, whose answer the server must not see.
OURS = "hitl-roots"


class Roots:
    """A client that shook hands is sent a request. One of the 2026 revision is asked inside each call."""

    def __init__(self, to_client: Callable[[Message], None], given: dict[str, str] | None) -> None:
        self._to_client = to_client
        self._given = given
        self._offered = False
        self._asked: tuple[str, asyncio.Future[Message]] | None = None

    def hear(self, message: Message) -> bool:
        """Note a message from the client. True if it was meant for the proxy alone."""
        method, params = message.get("method"), part(message, "params")
        if method == "initialize":
            self._offered = part(params, "capabilities").get("roots") is not None
        if method == "notifications/roots/list_changed":
            self._asked = None
        if method is not None or not str(message.get("id")).startswith(OURS):
            return False
        if self._asked and self._asked[0] == message["id"] and not self._asked[1].done():
            self._asked[1].set_result(part(message, "result"))
        return True

    def question(self, call: Message) -> Message | None:
        """The reply that has the client send this call again, with its roots; None if that is not needed."""
        params = call["params"]
        offered = part(part(params, "_meta"), CAPABILITIES).get("roots") is not None
        if self._given or not offered or params.get("requestState") or params.get("inputResponses"):
            return None
        asking = {"inputRequests": {OURS: {"method": "roots/list"}}, "requestState": OURS}
        return {"id": call["id"], "result": {"resultType": "input_required", **asking}}

    async def take_workspace(self, params: Message) -> dict[str, str] | None:
        """The workspace for a call. The answer to `question` is removed from its `params`."""
        if params.get("requestState") == OURS:
            answer = part(part(params, "inputResponses"), OURS)
            del params["requestState"]
            params.pop("inputResponses", None)
            return _workspace_in(answer)
        if self._given or not self._offered:
            return self._given
        if self._asked is None:
            self._asked = f"{OURS}-{uuid.uuid4().hex}", asyncio.get_running_loop().create_future()
            self._to_client({"id": self._asked[0], "method": "roots/list"})
        answered = self._asked[1]
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(asyncio.shield(answered), ANSWER_SECONDS)
        if not answered.done():
            answered.set_result({})  # A silent client is waited for once, not on every call.
        return _workspace_in(answered.result())


def _workspace_in(answer: Message) -> dict[str, str] | None:
    for root in parts(answer, "roots"):
        with contextlib.suppress(KeyError, TypeError, ValueError, AttributeError):
            address = urlsplit(root["uri"])
            is_local = address.scheme == "file" and address.netloc in ("", "localhost")
            if is_local and (workspace := guessed_workspace(url2pathname(address.path))):
                return workspace
    return None
