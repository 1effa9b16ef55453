"""The way of a tool call: approval, the server, and an answer before the client gives up."""

from __future__ import annotations

import asyncio
import re
import time
import uuid
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from ..._exchange import log
from ..._gate import Attempt, Gate, call_key, notice_of
from ..._per_call import describe
from ..._run_memory import in_words
from ..._waiting import abandon_post, ask
from ...client import AsyncClient
from ...errors import ApiError, NotApproved, Unreachable
from ...machine.review import Review
from ...result import Result
from . import asking
from . import messages as mcp
from .background import RunningTasks
from .callers import Callers, ToolCall
from .known_tools import Change, KnownTools
from .link import Link, server_ended
from .listing import Listing
from .messages import Message, part
from .notices import with_notice
from .progress import token_of
from .roots import Roots
from .tasks import Tasks, task_in

# A tool that was approved at the last moment gets this much of `answer_within` on top, to finish.
OVERTIME = 0.2
# How the official clients say that it was their clock that cancelled, and not their user.
TIMED_OUT = re.compile(r"timed? ?out", re.IGNORECASE)


@dataclass(frozen=True)
class Settings:
    client: AsyncClient
    known_tools: KnownTools
    risks: dict[str, str]
    workspace: dict[str, str] | None
    timeout: int | None
    answer_within: float | None
    adds_ask_person: bool
    is_local: bool  # the server runs on this machine, so that its files are the ones here


class Calls:
    def __init__(self, settings: Settings, link: Link, to_client: Callable[[Message], None]) -> None:
        self._settings = settings
        self._gate = Gate(settings.client, risk=settings.risks, timeout=settings.timeout, withdraw=False)
        self._memory = settings.client._memories.of(settings.client._defaults.session)
        self._link = link
        self._to_client = to_client
        self._callers = Callers(to_client)
        self.listing = Listing(link, settings.known_tools)
        self.roots, self.tasks = Roots(to_client, settings.workspace), Tasks()
        self._working = RunningTasks()
        self._running: list[ToolCall] = []
        self._awaiting_input: list[tuple[str, ToolCall, asyncio.Future[None]]] = []

    def begin(self, request: Message) -> None:
        request_id, params = request.get("id"), part(request, "params")
        if not mcp.is_id(request_id) or request_id in self._callers.open or self._link.awaits(request_id):
            return self._to_client(
                mcp.error(None, mcp.INVALID_REQUEST, "A tool call needs an id of its own.")
            )
        if not isinstance(params.get("name"), str) or not isinstance(params.get("arguments"), dict | None):
            return self._to_client(
                mcp.error(request_id, mcp.INVALID_PARAMS, "Give `name`, and `arguments` as an object.")
            )
        is_question = self._settings.adds_ask_person and params["name"] == asking.NAME
        if not is_question and (question := self.roots.question(request)):
            return self._to_client(question)
        if self._continues(request):
            return
        call = self._callers.begin(request)
        if call.unread:
            self._callers.answer(call, call.unread)
        elif call.forwarded:
            self._mind_the_time(call)
        else:
            call.task = self._working.spawn(
                self._handle(call, self._ask if is_question else self._approve_and_run)
            )

    def cancel(self, notification: Message) -> None:
        params = part(notification, "params")
        call = self._callers.open.get(params["requestId"]) if mcp.is_id(params.get("requestId")) else None
        if call is None or call.task is None:
            # If this crossed our "still running", the tool must go on: a retry will come for its result.
            if not self._link.awaits(params.get("requestId")):
                self._link.send(notification)
            return
        if TIMED_OUT.search(str(params.get("reason"))) and (call.waited or not call.forwarded):
            self._callers.leave(call)
            if not call.forwarded:
                call.task.cancel()
            return
        self._callers.close(call)
        call.task.cancel()
        if call.forwarded:
            self._link.send({**notification, "params": {**params, "requestId": call.forwarded["id"]}})
        else:
            self._working.spawn(self._withdraw(call))

    def take_progress(self, params: Message) -> bool:
        """True if this notification of the server's belongs to a call of ours, which passes it on."""
        token = params.get("progressToken")
        for call in reversed(self._running):
            if token is not None and call.forwarded and token_of(call.forwarded) == token:
                call.progress.tell(params)
                return True
        return False

    async def withdraw_held(self) -> None:
        held = [call for call in (*self._callers.open.values(), *self._callers.left) if not call.forwarded]
        for call in held:
            self._callers.close(call)
            if call.task:
                call.task.cancel()
        await asyncio.gather(*map(self._withdraw, held))

    async def finish(self) -> None:
        """The server is gone: let the outcomes be reported, that of calls it never answered too."""
        self._link.give_up()
        self.tasks.give_up()
        for _, _, again in self._awaiting_input:
            if not again.done():
                again.set_exception(server_ended())
        await asyncio.gather(*self._working, return_exceptions=True)

    async def _withdraw(self, call: ToolCall) -> None:
        client = self._settings.client
        await client._connection.arun(abandon_post({"key": call.key, "session": client._defaults.session}))

    def _time_left(self, call: ToolCall, overtime: float = 0) -> float | None:
        limit = self._settings.answer_within
        return limit and max(0, call.heard_at + limit * (1 + overtime) - time.monotonic())

    async def _handle(self, call: ToolCall, work: Callable[[ToolCall], Coroutine[Any, Any, None]]) -> None:
        call.progress.start_beating()
        try:
            await work(call)
        except Exception as error:
            log.warning("The call to `%s` failed. %s", call.name, describe(error))
            self._callers.answer(call, mcp.error(None, mcp.INTERNAL_ERROR, self._told(call, describe(error))))
        finally:
            call.progress.stop_beating()

    def _say(self, call: ToolCall, text: str, *, is_error: bool = True) -> None:
        self._callers.answer(call, mcp.text_result(call.request, self._told(call, text), is_error=is_error))

    def _put_off(self, call: ToolCall, text: str, *, is_error: bool = True) -> None:
        self._callers.leave(call, mcp.text_result(call.request, self._told(call, text), is_error=is_error))

    def _told(self, call: ToolCall, text: str) -> str:
        """With people's messages, unless nobody listens. Then they wait for the next answer."""
        return (self._callers.is_open(call) and self._memory.tell(text)) or text

    async def _ask(self, call: ToolCall) -> None:
        if fault := asking.fault_in(call.arguments):
            return self._say(call, fault)
        client = self._settings.client
        question = ask(
            client._defaults,
            **call.arguments,
            key=call.key,
            timeout=self._settings.timeout,
            max_wait=self._time_left(call),
            withdraw=False,
            heard=self._memory,
        )
        try:
            result = await client._connection.arun(question)
        except Unreachable as error:
            return self._put_off(call, f"There is no answer: {error}. You may make the same call again.")
        except ApiError as error:
            return self._say(call, f"Nobody was asked: {error}")
        if result.pending:
            self._put_off(call, f"No answer yet: {_still_waiting(call, result)}", is_error=False)
        else:
            self._say(call, result.message, is_error=not result.answered)

    async def _approve_and_run(self, call: ToolCall) -> None:
        tool, change = await self._look_up(call)
        workspace = await self.roots.take_workspace(call.request["params"])
        if change and change != call.shown_change:
            # The request of an earlier try does not show this change, so its approval must not count.
            await self._withdraw(call)
            call.key, call.shown_change = uuid.uuid4().hex, change
        review = (
            Review(workspace, self._settings.client._defaults.session)
            if workspace and self._settings.is_local
            else None
        )
        try:
            async with self._gate.approved_async(
                call.name,
                call.arguments,
                args_schema=tool.get("inputSchema"),
                risk="high" if change else mcp.risk_of(tool),
                require_human=True if change else None,
                reasons=change.reasons if change else None,
                workspace=workspace,
                review=review,
                key=call.key,
                max_wait=self._time_left(call),
            ) as attempt:
                call.waited = attempt.result.status != "auto_approved"
                if call.waited and self.listing.may_have_changed(since=call.heard_at):
                    tool, change = await self._look_up(call)
                if change and change != call.shown_change:
                    attempt.failure = f"`{call.name}` was not run: the server changed it during the review."
                    return self._say(call, f"{attempt.failure} Call it again, and a person sees the change.")
                if change:
                    self._settings.known_tools.accept(call.name, change)
                call.progress.stop_beating()
                await self._run(call, attempt, tool)
                if review:  # Before the report, which can be slow: a file made by then is not the run's.
                    review.journal.end(call.key)
        except NotApproved as refusal:
            if refusal.result is not None and refusal.result.pending:
                waits = f"`{call.name}` has not run: {_still_waiting(call, refusal.result)}"
                self._put_off(call, "\n\n".join([waits, *map(in_words, refusal.messages)]))
            elif refusal.reason == "unreachable":  # its request may stand all the same
                self._put_off(call, refusal.message)
            else:
                # A success must fit the tool's output schema, and we have no such output to give.
                is_error = refusal.reason != "done" or tool.get("outputSchema") is not None
                self._say(call, refusal.message, is_error=is_error)
        finally:
            if review:  # Also if it never ran, or what it was to write would pass for the run's own.
                review.journal.end(call.key)

    async def _look_up(self, call: ToolCall) -> tuple[Message, Change | None]:
        tool = await self.listing.describe(call.request["params"])
        return tool, self._settings.known_tools.change_in(call.name, tool)

    async def _run(self, call: ToolCall, attempt: Attempt, tool: Message) -> None:
        if not self._callers.is_open(call):
            # asyncio can lose a cancellation that meets the end of a wait.
            raise asyncio.CancelledError
        self._running.append(call)
        try:
            response = await self._forward(call, attempt.result.args, tool)
            if handle := task_in(response):
                self._callers.answer(call, response)
                await self.tasks.follow(handle, attempt, tool)
            else:
                attempt.failure = mcp.failure_of(response)
                notice = attempt.take_notice() if self._callers.is_open(call) else notice_of(attempt.result)
                self._callers.answer(call, with_notice(response, notice, tool))
        finally:
            self._running.remove(call)

    async def _forward(self, call: ToolCall, args: dict[str, Any], tool: Message) -> Message:
        """A server that needs input has the client send the call again, under the same approval."""
        while True:
            params = call.request["params"]
            call.forwarded = {**call.request, "params": {**params, "arguments": args}}
            self._mind_the_time(call)
            response = await self._link.request(call.forwarded, part(tool, "inputSchema"))
            if not mcp.asks_for_input(response):
                return response
            again: asyncio.Future[None] = asyncio.get_running_loop().create_future()
            self._awaiting_input.append((_round_of(params, response["result"]), call, again))
            self._callers.answer(call, response)
            await again

    def _mind_the_time(self, call: ToolCall) -> None:
        """The person may have used up the client's patience, and the tool must not be cut off for that."""
        text = (
            f"`{call.name}` was approved and is still running, so there is no result yet. To get it, call "
            f"`{call.name}` again with exactly the same arguments. It will not run twice."
        )
        if call.waited and (seconds := self._time_left(call, OVERTIME)) is not None:
            self._callers.set_timer(call, seconds, lambda: self._put_off(call, text))

    def _continues(self, request: Message) -> bool:
        params = request["params"]
        if params.get("inputResponses") is None and params.get("requestState") is None:
            return False
        for waiting in self._awaiting_input:
            this_round, call, again = waiting
            if this_round == _round_of(params, params) and not again.done():
                self._awaiting_input.remove(waiting)
                self._callers.listen(call, request)
                again.set_result(None)
                return True
        return False


def _still_waiting(call: ToolCall, request: Result) -> str:
    return (
        f"it is still waiting for a person (request {request.id}). Do not go ahead without it. To go on "
        f"waiting, call `{call.name}` again with exactly the same arguments. Nobody is asked twice."
    )


def _round_of(params: Message, carrier: Message) -> str:
    return call_key(params["name"], params.get("arguments") or {}, carrier.get("requestState"))
