"""OpenAI Agents SDK."""

from __future__ import annotations

import copy
import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from agents import FunctionTool, ToolOutputFileContent, ToolOutputImage, ToolOutputText
from agents.tool import (
    default_tool_timeout_error_message,
    invoke_function_tool,
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from pydantic_core import to_json

from .._gate import Attempt, Gate, GateOptions, call_key, describe
from .._waiting import unusable_args
from ..client import BaseClient, Client
from ..errors import NotApproved

if TYPE_CHECKING:
    from agents import Tool
    from typing_extensions import Unpack


def guard_tools(
    tools: Iterable[Tool], client: BaseClient | None = None, **options: Unpack[GateOptions]
) -> list[Tool]:
    """Copies of `tools` that run only once approved. The session is the run's `RunConfig.group_id`."""
    gate = Gate(client or Client(), **options)
    return [tool if gate.skips(tool.name) else _guarded(tool, gate) for tool in tools]


def _guarded(tool: Tool, gate: Gate) -> FunctionTool:
    if not isinstance(tool, FunctionTool):
        raise TypeError(f"`{tool.name}` is not a function tool, so it cannot be held. Name it in `skip`.")

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        name = tool.qualified_name
        try:
            args = _parse(name, arguments)
            async with gate.approved_async(
                name,
                args,
                args_schema=tool.params_json_schema,
                session=context.run_config.group_id if context.run_config else None,
                key=call_key(context.tool_call_id, name, args),
                correlation={"tool_call_id": context.tool_call_id},
            ) as attempt:
                return _with_notice(attempt.notice, await _run(tool, context, attempt))
        except NotApproved as refusal:
            return refusal.message

    outer = copy.copy(tool)
    outer.on_invoke_tool = invoke
    # The tool's time limit is for running it, not for the reviewer; and a refusal fits no output schema.
    outer.timeout_seconds = None
    outer.output_json_schema = None
    outer._output_type_adapter = None
    return outer


def _parse(name: str, arguments: str) -> dict[str, Any]:
    try:
        args = json.loads(arguments or "{}")
    except ValueError as error:
        raise unusable_args(name, f"they are not JSON: {error}") from error
    if not isinstance(args, dict):
        raise unusable_args(name, "they are not a JSON object")
    return args


async def _run(tool: FunctionTool, context: ToolContext[Any], attempt: Attempt) -> Any:
    """Run the tool as the SDK would, but see the failures that it turns into text for the model."""

    async def failed(_: object, error: Exception) -> str:
        attempt.failure = describe(error)
        text = await maybe_invoke_function_tool_failure_error_function(
            function_tool=tool, context=context, error=error
        )
        if text is None:
            raise error
        return text

    def timed_out(_: object, error: Exception) -> Any:
        attempt.failure = describe(error)
        if tool.timeout_error_function:
            return tool.timeout_error_function(context, error)
        return default_tool_timeout_error_message(
            tool_name=tool.name, timeout_seconds=tool.timeout_seconds or 0
        )

    watched = set_function_tool_failure_error_function(copy.copy(tool), failed)
    watched.timeout_error_function = timed_out
    # A tool may read its arguments from the context, too.
    context.tool_arguments = json.dumps(attempt.result.args)
    output = await invoke_function_tool(
        function_tool=watched, context=context, arguments=context.tool_arguments
    )
    return output if tool.output_json_schema is None or isinstance(output, str) else to_json(output).decode()


def _with_notice(notice: str | None, output: Any) -> Any:
    if notice is None:
        return output
    parts = list(output) if isinstance(output, list | tuple) else [output]
    if parts and all(map(_is_content, parts)):
        return [ToolOutputText(text=notice), *parts]
    return f"{notice}\n\n{output}"


def _is_content(part: object) -> bool:
    if isinstance(part, dict):
        return part.get("type") in ("text", "image", "file")
    return isinstance(part, ToolOutputText | ToolOutputImage | ToolOutputFileContent)
