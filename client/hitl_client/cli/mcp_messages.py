"""The shapes of MCP's JSON-RPC messages, as far as the proxy reads or makes them."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

Message = dict[str, Any]

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603


def line_of(message: Message) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}, separators=(",", ":")).encode() + b"\n"


def part(message: Mapping[str, Any], name: str) -> Message:
    value = message.get(name)
    return value if isinstance(value, dict) else {}


def is_id(value: object) -> bool:
    return type(value) in (str, int)


def error(request_id: object, code: int, text: str) -> Message:
    return {"id": request_id, "error": {"code": code, "message": text}}


def text_result(request_id: object, text: str, *, is_error: bool) -> Message:
    # Clients of the 2026 revision refuse a result without `resultType`; older ones ignore it.
    result = {"resultType": "complete", "content": [{"type": "text", "text": text}], "isError": is_error}
    return {"id": request_id, "result": result}


def risk_of(tool: Mapping[str, Any]) -> str:
    """By MCP's defaults, a tool that says nothing about itself is destructive."""
    hints = part(tool, "annotations")
    if hints.get("readOnlyHint") is True:
        return "safe"
    return "medium" if hints.get("destructiveHint") is False else "high"


def asks_for_input(response: Message) -> bool:
    return part(response, "result").get("resultType") == "input_required"


def failure_of(response: Message) -> str | None:
    if "error" in response:
        return str(part(response, "error").get("message", "error"))
    result = part(response, "result")
    if not result.get("isError"):
        return None
    return " ".join(str(each["text"]) for each in result.get("content") or [] if "text" in each) or "error"


def with_notice(response: Message, notice: str | None) -> Message:
    if notice is None:
        return response
    if "error" in response:
        fault = part(response, "error")
        return {**response, "error": {**fault, "message": f"{notice}\n\n{fault.get('message', '')}"}}
    result = part(response, "result")
    content = [{"type": "text", "text": notice}, *(result.get("content") or [])]
    return {**response, "result": {**result, "content": content}}
