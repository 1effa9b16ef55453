"""LangChain and LangGraph."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from .._gate import Attempt, Gate, GateOptions, call_key
from ..client import BaseClient, Client
from ..errors import NotApproved

if TYPE_CHECKING:
    from typing_extensions import Unpack

Output = ToolMessage | Command[Any]


class NeedsYouMiddleware(AgentMiddleware[Any, Any, Any]):
    """Middleware for `create_agent`; its two methods also fit LangGraph's `ToolNode`.

    List it last, so that no other middleware changes a call after it was approved.
    """

    def __init__(self, client: BaseClient | None = None, **options: Unpack[GateOptions]) -> None:
        super().__init__()
        self._gate = Gate(client or Client(), **options)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Output]
    ) -> Output:
        if self._gate.skips(request.tool_call["name"]):
            return handler(request)
        try:
            with self._gate.approved(**_fields(request)) as attempt:
                return _conclude(attempt, request, handler(_as_approved(request, attempt)))
        except NotApproved as refusal:
            return _refused(request, refusal)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Output]]
    ) -> Output:
        if self._gate.skips(request.tool_call["name"]):
            return await handler(request)
        try:
            async with self._gate.approved_async(**_fields(request)) as attempt:
                return _conclude(attempt, request, await handler(_as_approved(request, attempt)))
        except NotApproved as refusal:
            return _refused(request, refusal)


def _fields(request: ToolCallRequest) -> dict[str, Any]:
    call = request.tool_call
    thread = request.runtime.config.get("configurable", {}).get("thread_id")
    return {
        "tool": call["name"],
        "args": call["args"],
        "args_schema": _schema(request.tool),
        "session": None if thread is None else str(thread),
        "key": call_key(_turn(request.state), call["id"], call["name"], call["args"]),
        "correlation": {"tool_call_id": call["id"]} if call["id"] else None,
    }


def _turn(state: Any) -> str | None:
    """The id of the model's message, which a checkpoint keeps and the next turn does not share."""
    messages = state.get("messages", ()) if isinstance(state, dict) else getattr(state, "messages", state)
    if not isinstance(messages, list):
        return None
    return next((each.id for each in reversed(messages) if isinstance(each, AIMessage)), None)


def _schema(tool: BaseTool | None) -> dict[str, Any] | None:
    schema: Any = tool.tool_call_schema if tool else None
    if schema is None or isinstance(schema, dict):
        return schema
    made = schema.model_json_schema() if hasattr(schema, "model_json_schema") else schema.schema()
    # LangChain drops a name that the tool does not take, so a misspelt edit would run with the default.
    return {"additionalProperties": False, **made}


def _as_approved(request: ToolCallRequest, attempt: Attempt) -> ToolCallRequest:
    return request.override(tool_call={**request.tool_call, "args": attempt.result.args})


def _refused(request: ToolCallRequest, refusal: NotApproved) -> ToolMessage:
    return ToolMessage(
        refusal.message,
        name=request.tool_call["name"],
        tool_call_id=request.tool_call["id"],
        status="success" if refusal.reason == "done" else "error",
    )


def _conclude(attempt: Attempt, request: ToolCallRequest, output: Output) -> Output:
    return cast(Output, _visit(attempt, request, output))


def _visit(attempt: Attempt, request: ToolCallRequest, output: Any) -> Any:
    """Find this call's message, wherever the tool put it; note a failure, and tell the model of an edit."""
    if type(output) is list:
        return [_visit(attempt, request, each) for each in output]
    if type(output) is dict:
        return {name: _visit(attempt, request, each) for name, each in output.items()}
    if isinstance(output, Command):
        return replace(output, update=_visit(attempt, request, output.update))
    if not isinstance(output, ToolMessage) or output.tool_call_id != request.tool_call["id"]:
        return output
    if output.status == "error":
        attempt.failure = output.text
    if not attempt.notice:
        return output
    if isinstance(output.content, str):
        return output.model_copy(update={"content": f"{attempt.notice}\n\n{output.content}"})
    return output.model_copy(update={"content": [{"type": "text", "text": attempt.notice}, *output.content]})
