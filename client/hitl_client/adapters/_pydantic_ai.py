"""Pydantic AI."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError
from pydantic_ai import (
    ApprovalRequired,
    DeferredToolResults,
    ModelMessage,
    ModelResponse,
    ModelRetry,
    RunContext,
    ToolDenied,
    ToolReturn,
)
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset
from pydantic_core import SchemaValidator, core_schema

from .._arguments.records import Parameters
from .._arguments.tool_call import ValidatedArguments
from .._arguments.validators import Validator
from .._arguments.view import same_json
from .._gate import call_key
from ..client import BaseClient
from ..errors import NotApproved
from ..result import Result
from ._adapter_gate import AdapterGate, AdapterOptions, Undecided

if TYPE_CHECKING:
    from typing_extensions import Unpack

# What Pydantic AI makes of a function's parameters. Any other validator is a toolset's own.
FUNCTION_SCHEMAS = ("definitions", "function-wrap", "typed-dict")


class NeedsYouCapability(AbstractCapability[Any]):
    """Holds every tool of the agent until it is approved. The session is the run's `conversation_id`.

    With `defer=True` a call that waits ends the run with `DeferredToolRequests`; see `deferred_results`.
    """

    def __init__(self, client: BaseClient | None = None, **options: Unpack[AdapterOptions]) -> None:
        self._gate = AdapterGate(client, options)

    async def deferred_results(self, messages: Sequence[ModelMessage]) -> DeferredToolResults | None:
        """What to resume a saved run with, or None if none of the calls that it paused for is decided.

        The results only let the calls back in. Its request says whether each runs, is refused or pauses.
        """
        turn = _turn(messages)
        if turn is None:
            return None
        later = messages[max(at for at, each in enumerate(messages) if each is turn) + 1 :]
        answered = {getattr(part, "tool_call_id", None) for each in later for part in each.parts}
        results, decided = DeferredToolResults(), False
        for call in turn.tool_calls:
            if call.tool_call_id in answered:
                continue
            key = _key(turn, call.tool_call_id, call.tool_name)
            if (request := await self._gate.find(key, turn.conversation_id)) is not None:
                results.approvals[call.tool_call_id] = True
                decided |= not request.pending
        return results if decided else None

    def get_ordering(self) -> CapabilityOrdering:
        # Nothing may come between the approval and the tool.
        return CapabilityOrdering(position="innermost")

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _GuardedToolset(toolset, self._gate)


@dataclass
class _GuardedToolset(WrapperToolset[Any]):
    gate: AdapterGate

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        if self.gate.skips(name):
            return await self.wrapped.call_tool(name, tool_args, ctx, tool)
        try:
            arguments = _arguments(name, tool_args, ctx, tool)
            turn = _turn(ctx.messages)
            async with self.gate.approved_async(
                name,
                **arguments.for_review(tool.tool_def.parameters_json_schema),
                session=ctx.conversation_id,
                key=_key(turn, ctx.tool_call_id, name),
                said=turn and turn.text,
                correlation={"tool_call_id": ctx.tool_call_id} if ctx.tool_call_id else None,
            ) as attempt:
                if not same_json(attempt.result.args, arguments.shown):
                    tool_args = await _edited(name, arguments, attempt.result, ctx, tool)
                return await self._run(name, tool_args, ctx, tool, attempt.notice)
        except NotApproved as refusal:
            return refusal.message if refusal.reason == "done" else ToolDenied(refusal.message)
        except Undecided as undecided:
            raise ApprovalRequired(metadata=undecided.details) from None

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


def _turn(messages: Sequence[ModelMessage]) -> ModelResponse | None:
    return next((each for each in reversed(messages) if isinstance(each, ModelResponse)), None)


def _key(turn: ModelResponse | None, call_id: str | None, name: str) -> str:
    # Not the arguments: validation may fill in another default, such as the time, on a replay.
    return call_key(turn and turn.timestamp.timestamp(), call_id, name)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _arguments(
    name: str, args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
) -> ValidatedArguments:
    """The validated arguments, which are what the tool will get, in the shape of its schema."""
    schema, config = _core_schema(tool.args_validator)
    only = ""
    definitions = schema.get("definitions", [])
    outer = schema["schema"] if definitions else schema
    if outer["type"] == "function-wrap" and len(args) == 1:
        # The schema of a tool whose one parameter is a model is that model's.
        (only,) = args
        outer = core_schema.typed_dict_schema({only: core_schema.typed_dict_field(outer["schema"])})
    elif outer["type"] != "typed-dict":
        # An MCP tool, say, whose arguments are plain JSON.
        outer = core_schema.typed_dict_schema({}, extra_behavior="allow")
    validator = Validator(core_schema.definitions_schema(outer, definitions), config, ctx.validation_context)
    return ValidatedArguments(name, Parameters(dict(args), validator), only=only)


def _core_schema(validator: Any) -> tuple[Any, Any]:
    """A validator's schema and configuration, which it gives away only for pickling."""
    # A plugin such as Logfire wraps the validator, but hands out this method of the real one.
    real = getattr(getattr(validator, "isinstance_python", None), "__self__", None)
    if not isinstance(real, SchemaValidator):
        return core_schema.any_schema(), None
    made_from: Any = real.__reduce__()[1]
    return made_from[0], made_from[1]


async def _edited(
    name: str, arguments: ValidatedArguments, result: Result, ctx: RunContext[Any], tool: ToolsetTool[Any]
) -> dict[str, Any]:
    args: dict[str, Any] = arguments.as_approved(result)
    try:
        if _core_schema(tool.args_validator)[0]["type"] not in FUNCTION_SCHEMAS:
            args = tool.args_validator.validate_python(args, context=ctx.validation_context)
        if tool.args_validator_func and inspect.isawaitable(check := tool.args_validator_func(ctx, **args)):
            await check
    except (ValidationError, ModelRetry, ToolFailed) as error:
        raise arguments.refused(error, result) from error
    return args
