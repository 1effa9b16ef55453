"""Pydantic AI."""

from __future__ import annotations

import inspect
import json
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError
from pydantic_ai import ModelResponse, ModelRetry, RunContext, ToolDenied, ToolReturn
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset
from pydantic_core import to_jsonable_python

from .._gate import Attempt, Gate, GateOptions, call_key, same_json
from .._waiting import unusable_args
from ..client import BaseClient, Client
from ..errors import NotApproved

if TYPE_CHECKING:
    from typing_extensions import Unpack


class NeedsYouCapability(AbstractCapability[Any]):
    """Holds every tool of the agent until it is approved. The session is the run's `conversation_id`."""

    def __init__(self, client: BaseClient | None = None, **options: Unpack[GateOptions]) -> None:
        self._gate = Gate(client or Client(), **options)

    def get_ordering(self) -> CapabilityOrdering:
        # Nothing may come between the approval and the tool.
        return CapabilityOrdering(position="innermost")

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _GuardedToolset(toolset, self._gate)


@dataclass
class _GuardedToolset(WrapperToolset[Any]):
    gate: Gate

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        if self.gate.skips(name):
            return await self.wrapped.call_tool(name, tool_args, ctx, tool)
        try:
            shown = _shown(name, tool_args, tool)
            turn = next((each for each in reversed(ctx.messages) if isinstance(each, ModelResponse)), None)
            async with self.gate.approved_async(
                name,
                shown,
                args_schema=tool.tool_def.parameters_json_schema,
                session=ctx.conversation_id,
                # Not the arguments: validation may fill in another default, such as the time, on a replay.
                key=call_key(turn and turn.timestamp.timestamp(), ctx.tool_call_id, name),
                correlation={"tool_call_id": ctx.tool_call_id} if ctx.tool_call_id else None,
            ) as attempt:
                if not same_json(attempt.result.args, shown):
                    tool_args = await _validated(name, attempt, ctx, tool)
                return await self._run(name, tool_args, ctx, tool, attempt.notice)
        except NotApproved as refusal:
            return refusal.message if refusal.reason == "done" else ToolDenied(refusal.message)

    async def _run(
        self,
        name: str,
        args: dict[str, Any],
        ctx: RunContext[Any],
        tool: ToolsetTool[Any],
        notice: str | None,
    ) -> Any:
        try:
            output = await self.wrapped.call_tool(name, args, ctx, tool)
        except (ModelRetry, ToolFailed) as error:
            if notice:
                error.message = f"{notice}\n\n{error.message}"
            raise
        if not notice:
            return output
        # The history keeps the model's own arguments, so without this it would never learn of an edit.
        wrapped = output if isinstance(output, ToolReturn) else ToolReturn(output)
        value = wrapped.return_value
        told = f"{notice}\n\n{value}" if isinstance(value, str) else [notice, *_as_list(value)]
        return replace(wrapped, return_value=told)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _shown(name: str, args: dict[str, Any], tool: ToolsetTool[Any]) -> dict[str, Any]:
    """The validated arguments, which are what the tool will get, in the shape of its schema."""
    try:
        shown: dict[str, Any] = to_jsonable_python(args)
    except ValueError as error:
        raise unusable_args(name, error) from error
    if len(shown) == 1:
        # The schema of a tool whose one parameter is a model is that model's.
        ((parameter, value),) = shown.items()
        fields = tool.tool_def.parameters_json_schema.get("properties", {})
        if isinstance(value, dict) and fields and parameter not in fields and value.keys() & fields.keys():
            return value
    return shown


async def _validated(
    name: str, attempt: Attempt, ctx: RunContext[Any], tool: ToolsetTool[Any]
) -> dict[str, Any]:
    """An edit passes the same checks as the model's own arguments."""
    try:
        args: dict[str, Any] = tool.args_validator.validate_json(
            json.dumps(attempt.result.args), context=ctx.validation_context
        )
        if tool.args_validator_func and inspect.isawaitable(check := tool.args_validator_func(ctx, **args)):
            await check
    except (ValidationError, ModelRetry, ToolFailed) as error:
        raise unusable_args(
            name, f"the tool refuses a reviewer's edit of them: {error}", attempt.result
        ) from error
    return args
