"""OpenAI Agents SDK."""

from __future__ import annotations

import asyncio
import copy
import functools
import inspect
import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from agents import FunctionTool, ToolOutputFileContent, ToolOutputImage, ToolOutputText, function_tool
from agents.function_schema import function_schema
from agents.tool import (
    default_tool_timeout_error_message,
    invoke_function_tool,
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from .._arguments.records import Model
from .._arguments.tool_call import ValidatedArguments
from .._arguments.validators import reason_of
from .._arguments.view import revealed, same_json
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
    # A tool that `function_tool` did not make takes the JSON as it is.
    function = _Function(tool) if hasattr(tool, "__wrapped__") else None

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        name = tool.qualified_name
        try:
            args = _parse(name, arguments)
            validated = function and function.validate(name, args)
            plain = {"args": args, "args_schema": tool.params_json_schema}
            async with gate.approved_async(
                name,
                **(validated.for_review(tool.params_json_schema) if validated else plain),
                session=context.run_config.group_id if context.run_config else None,
                key=call_key(context.tool_call_id, name, args),
                correlation={"tool_call_id": context.tool_call_id},
            ) as attempt:
                runner, approved = tool, attempt.result.args
                if function and validated:
                    values = validated.as_approved(attempt.result)
                    runner = function.with_values(values)
                    approved = args if same_json(approved, validated.shown) else revealed(values)
                return _with_notice(attempt.notice, await _run(runner, approved, context, attempt))
        except NotApproved as refusal:
            return refusal.message

    outer = copy.copy(tool)
    outer.on_invoke_tool = invoke
    # The tool's time limit is for running it, not for the reviewer; and a refusal fits no output schema.
    outer.timeout_seconds = None
    outer.output_json_schema = None
    outer._output_type_adapter = None
    return outer


class _Function:
    """The Python function behind a tool, so that its arguments are validated once, before they are shown."""

    def __init__(self, tool: FunctionTool) -> None:
        self._tool = tool
        wrapped: Any = tool.__wrapped__
        self._call = wrapped if inspect.isroutine(wrapped) or inspect.isclass(wrapped) else wrapped.__call__
        self._schema = function_schema(
            self._call,
            name_override=tool.name,
            use_docstring_info=False,
            strict_json_schema=tool.strict_json_schema,
        )

    def validate(self, name: str, args: dict[str, Any]) -> ValidatedArguments:
        try:
            values = self._schema.params_pydantic_model.model_validate_json(json.dumps(args))
        except ValidationError as error:
            raise unusable_args(name, reason_of(error)) from error
        return ValidatedArguments(name, Model(values), args)

    def with_values(self, values: BaseModel) -> FunctionTool:
        """A copy of the tool that runs with `values`, whatever JSON it is given."""

        async def run(context: ToolContext[Any]) -> Any:
            args, kwargs = self._schema.to_call_args(values)
            call: Any = functools.partial(
                self._call, *[context] * self._schema.takes_context, *args, **kwargs
            )
            output = await (call() if inspect.iscoroutinefunction(self._call) else asyncio.to_thread(call))
            declared = self._tool._output_type_adapter
            return declared.validate_python(output) if declared else output

        runner = copy.copy(self._tool)
        runner.on_invoke_tool = function_tool(run).on_invoke_tool
        return runner


def _parse(name: str, arguments: str) -> dict[str, Any]:
    try:
        args = json.loads(arguments or "{}")
    except ValueError as error:
        raise unusable_args(name, f"they are not JSON: {error}") from error
    if not isinstance(args, dict):
        raise unusable_args(name, "they are not a JSON object")
    return args


async def _run(tool: FunctionTool, args: Any, context: ToolContext[Any], attempt: Attempt) -> Any:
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
    context.tool_arguments = json.dumps(args)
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
