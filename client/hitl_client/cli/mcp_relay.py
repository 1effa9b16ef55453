"""The proxy's rules. Every message passes at once, except a `tools/call`, which needs approval."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import json
import uuid
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from .._exchange import log
from .._gate import Gate, call_key, describe
from ..errors import NotApproved
from . import mcp_messages as mcp
from .mcp_messages import Message, part
from .mcp_roots import Roots

LISTING_SECONDS = 10
HEARTBEAT_SECONDS = 10


@dataclass
class ToolCall:
    """One call, from the client's first request to the server's last answer."""

    request: Message
    task: asyncio.Task[None] | None = None
    forwarded: bool = False


class Relay:
    def __init__(
        self,
        gate: Gate,
        to_client: Callable[[bytes], None],
        to_server: Callable[[bytes], None],
        workspace: dict[str, str] | None,
    ) -> None:
        self._gate = gate
        self._to_client = to_client
        self._to_server = to_server
        self._calls: dict[str | int, ToolCall] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._responses: dict[str | int, asyncio.Future[Message]] = {}
        self._awaiting_input: list[tuple[str, asyncio.Future[Message]]] = []
        self._tools: dict[str, Message] = {}
        self._listing = asyncio.Lock()
        self._roots = Roots(self._reply, workspace)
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
        if self._roots.hear(message):
            return
        method = message.get("method")
        if method == "tools/call":
            return self._begin(message)
        if method == "tools/list":
            self._tools = {}
        if method == "notifications/cancelled" and not self._cancel(part(message, "params").get("requestId")):
            return
        # Written out anew, so that the server cannot read in it anything but what was read here.
        self._to_server(mcp.line_of(message))

    def from_server(self, line: bytes) -> None:
        with contextlib.suppress(ValueError, RecursionError):
            message = json.loads(line)
            if isinstance(message, dict):
                if message.get("method") == "notifications/tools/list_changed":
                    self._tools = {}
                if (
                    "method" not in message
                    and mcp.is_id(message.get("id"))
                    and message["id"] in self._responses
                ):
                    # One that nobody waits for any more answers a cancelled call, and is dropped.
                    if not (response := self._responses.pop(message["id"])).done():
                        response.set_result(message)
                    return
        self._to_client(line)

    async def withdraw_held(self) -> None:
        self._closing = True
        held = [call.task for call in self._calls.values() if call.task and not call.forwarded]
        for task in held:
            task.cancel()
        await asyncio.gather(*held, return_exceptions=True)

    async def finish(self) -> None:
        """The server is gone: let the outcomes be reported, that of calls it never answered too."""
        for future in [*self._responses.values(), *(future for _, future in self._awaiting_input)]:
            if not future.done():
                future.set_exception(ConnectionError("the MCP server ended before the call did"))
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _reply(self, message: Message) -> None:
        self._to_client(mcp.line_of(message))

    def _begin(self, request: Message) -> None:
        request_id, params = request.get("id"), part(request, "params")
        if not mcp.is_id(request_id) or request_id in self._calls:
            return self._reply(mcp.error(None, mcp.INVALID_REQUEST, "A tool call needs an id of its own."))
        if not isinstance(params.get("name"), str) or not isinstance(params.get("arguments"), dict | None):
            return self._reply(
                mcp.error(request_id, mcp.INVALID_PARAMS, "Give `name`, and `arguments` as an object.")
            )
        if question := self._roots.question(request):
            return self._reply(question)
        if not self._continues(request):
            call = self._calls[request["id"]] = ToolCall(request)
            call.task = self._spawn(self._handle(call))
            call.task.add_done_callback(lambda _: self._forget(call))

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _is_wanted(self, call: ToolCall) -> bool:
        return self._calls.get(call.request["id"]) is call

    def _forget(self, call: ToolCall) -> None:
        if self._is_wanted(call):
            del self._calls[call.request["id"]]

    def _cancel(self, request_id: Any) -> bool:
        """Returns whether the server has seen that request, and so must hear of this too."""
        call = self._calls.pop(request_id, None) if mcp.is_id(request_id) else None
        if call is None or call.task is None:
            return True
        call.task.cancel()
        return call.forwarded

    async def _handle(self, call: ToolCall) -> None:
        params = call.request["params"]
        heartbeat = self._spawn(self._keep_alive(part(params, "_meta").get("progressToken")))
        tool: Message = {}
        try:
            tool = await self._describe(params)
            async with self._gate.approved_async(
                params["name"],
                params.get("arguments") or {},
                args_schema=tool.get("inputSchema"),
                risk=mcp.risk_of(tool),
                workspace=await self._roots.take_workspace(params),
            ) as attempt:
                heartbeat.cancel()
                response = await self._forward(call, attempt.result.args)
                attempt.failure = mcp.failure_of(response)
                self._answer(call, mcp.with_notice(response, attempt.notice))
        except NotApproved as refusal:
            # A success must fit the tool's output schema, and we have no such output to give.
            is_error = refusal.reason != "done" or tool.get("outputSchema") is not None
            self._answer(call, mcp.text_result(call.request["id"], refusal.message, is_error=is_error))
        except Exception as error:
            log.warning("The call to `%s` failed. %s", params["name"], describe(error))
            self._answer(call, mcp.error(call.request["id"], mcp.INTERNAL_ERROR, describe(error)))
        finally:
            heartbeat.cancel()

    def _answer(self, call: ToolCall, response: Message) -> None:
        if self._is_wanted(call):
            self._forget(call)
            self._reply(response)

    async def _forward(self, call: ToolCall, args: dict[str, Any]) -> Message:
        """A server that needs input has the client send the call again, under the same approval."""
        if self._closing or not self._is_wanted(call):
            # asyncio can lose a cancellation that meets the end of a wait.
            raise asyncio.CancelledError
        call.forwarded = True
        while True:
            params = call.request["params"]
            response = await self._request({**call.request, "params": {**params, "arguments": args}})
            if not mcp.asks_for_input(response):
                return response
            again: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
            self._awaiting_input.append((_round_of(params, response["result"]), again))
            self._answer(call, response)
            call.request = await again
            self._calls[call.request["id"]] = call

    def _continues(self, request: Message) -> bool:
        params = request["params"]
        if params.get("inputResponses") is None and params.get("requestState") is None:
            return False
        for waiting in self._awaiting_input:
            if waiting[0] == _round_of(params, params) and not waiting[1].done():
                self._awaiting_input.remove(waiting)
                waiting[1].set_result(request)
                return True
        return False

    async def _request(self, request: Message) -> Message:
        response: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        self._responses[request["id"]] = response
        self._to_server(mcp.line_of(request))
        return await response

    async def _describe(self, params: Message) -> Message:
        """The proxy lists the tools itself, as a client may call one without ever listing it."""
        async with self._listing:
            if params["name"] not in self._tools:
                with contextlib.suppress(asyncio.TimeoutError):
                    self._tools = await asyncio.wait_for(
                        self._list_tools(part(params, "_meta")), LISTING_SECONDS
                    )
            return self._tools.get(params["name"], {})

    async def _list_tools(self, meta: Message) -> dict[str, Message]:
        # Since the 2026 revision every request names its protocol version and client in `_meta`.
        protocol = {
            name: value for name, value in meta.items() if name.startswith("io.modelcontextprotocol/")
        }
        params: Message = {"_meta": protocol} if protocol else {}
        tools: dict[str, Message] = {}
        while True:
            request = {"id": f"hitl-{uuid.uuid4().hex}", "method": "tools/list", "params": params}
            page = part(await self._request(request), "result")
            tools |= {tool["name"]: tool for tool in page.get("tools") or []}
            if not page.get("nextCursor"):
                return tools
            params = {**params, "cursor": page["nextCursor"]}

    async def _keep_alive(self, token: object) -> None:
        """Some clients give up on a call that stays silent."""
        if token is None:
            return
        for beat in itertools.count(1):
            await asyncio.sleep(1 if beat == 1 else HEARTBEAT_SECONDS)
            # Progress must rise, so stay below whatever the server will report later.
            params = {
                "progressToken": token,
                "progress": beat / 1e9,
                "message": "Waiting for a person to approve",
            }
            self._reply({"method": "notifications/progress", "params": params})


def _round_of(params: Message, carrier: Message) -> str:
    return call_key(params["name"], params.get("arguments") or {}, carrier.get("requestState"))
