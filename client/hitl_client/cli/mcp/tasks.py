"""Calls that the server answers with a task's handle. They end when the client hears that the task has."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass

from ..._gate import Attempt
from . import messages as mcp
from .messages import Message, part
from .notices import with_notice

METHODS = ("tasks/get", "tasks/result", "tasks/cancel")
NOTIFICATIONS = ("notifications/tasks", "notifications/tasks/status")


def task_in(response: Message) -> Message:
    """The handle that a result is, in either revision; empty for any other result."""
    result = part(response, "result")
    handle = result if result.get("resultType") == "task" else part(result, "task")
    return handle if isinstance(handle.get("taskId"), str) else {}


@dataclass
class _Followed:
    notice: str | None
    tool: Message
    # What went wrong, or None for a success.
    failure: asyncio.Future[str | None]

    def end(self, failure: str | None) -> None:
        if not self.failure.done():
            self.failure.set_result(failure)


class Tasks:
    def __init__(self) -> None:
        self._followed: dict[str, _Followed] = {}

    async def follow(self, handle: Message, attempt: Attempt, tool: Message) -> None:
        """Wait for the task's end, and note it in the attempt. If none is heard, no outcome is known."""
        followed = _Followed(attempt.take_notice(), tool, asyncio.get_running_loop().create_future())
        self._followed[handle["taskId"]] = followed
        if handle.get("resultType") != "task":  # in the 2026 revision the client has yet to get the result
            self.heard(handle)
        attempt.unknown = True
        attempt.failure = await followed.failure
        attempt.unknown = False
        if followed.notice is None:  # a notice is kept, since a result can be fetched again
            self._followed.pop(handle["taskId"], None)

    def give_up(self) -> None:
        for followed in self._followed.values():
            followed.failure.cancel()

    def heard(self, state: Message) -> Message:
        """Note a task's state. It is returned with the notice in the call's result, if it holds that."""
        if not (followed := self._followed.get(str(state.get("taskId")))):
            return state
        if state.get("status") not in ("completed", "failed", "cancelled"):
            return state
        if ending := {name: state[name] for name in ("result", "error") if isinstance(state.get(name), dict)}:
            followed.end(mcp.failure_of(ending))
            return {**state, **with_notice(ending, followed.notice, followed.tool)}
        if state["status"] != "completed":  # how a completed one went is in its result
            followed.end(str(state.get("statusMessage") or f"the task is {state['status']}"))
        return state

    def answered(self, request: Message, response: Message) -> Message:
        """Note the answer to a client's question about a task, and return it as the client is to get it."""
        if request["method"] != "tasks/result":
            if "result" not in response:
                return response
            return {**response, "result": self.heard(part(response, "result"))}
        followed = self._followed.get(str(part(request, "params").get("taskId")))
        # These two tell of the question, and nothing of the call.
        if not followed or part(response, "error").get("code") in (mcp.INVALID_PARAMS, mcp.NO_CONNECTION):
            return response
        followed.end(mcp.failure_of(response))
        return with_notice(response, followed.notice, followed.tool)
