"""`ask_person`, the tool that `--ask-person` adds to the server's own."""

from __future__ import annotations

from . import messages as mcp
from .messages import Message, part, parts

NAME = "ask_person"
FIELDS = {
    "question": {
        "type": "string",
        "description": "The question, with all that someone who has not seen your work needs to know.",
    },
    "options": {"type": "array", "items": {"type": "string"}, "description": "Answers to choose from."},
    "multiple": {"type": "boolean", "description": "With options: several may be picked."},
    "allow_other": {"type": "boolean", "description": "With options: their own words are allowed too."},
}
TOOL = {
    "name": NAME,
    "description": "Ask a person a question and wait for the answer. If it is still waiting, make the same "
    "call again: nobody is asked twice.",
    "inputSchema": {
        "type": "object",
        "properties": FIELDS,
        "required": ["question"],
        "additionalProperties": False,
    },
    "annotations": {"readOnlyHint": False, "destructiveHint": False, "openWorldHint": False},
}


def fault_in(arguments: Message) -> str | None:
    """What is wrong with the names. Needs You checks the values."""
    if unknown := sorted(arguments.keys() - FIELDS.keys()):
        return f"`{NAME}` takes only {', '.join(FIELDS)}, and not {', '.join(unknown)}."
    return "Give a `question`." if arguments.get("question") is None else None


def offering_tools(response: Message) -> Message:
    """The server's greeting, which must promise tools even if it has none."""
    if not (result := part(response, "result")):
        return response
    return {**response, "result": {**result, "capabilities": {"tools": {}, **part(result, "capabilities")}}}


def with_tool(request: Message, response: Message) -> Message:
    """A page of the listing: the first gains our tool, and none has the server's own of that name."""
    if part(response, "error").get("code") == mcp.METHOD_NOT_FOUND:
        nothing = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        response = {"id": response["id"], "result": nothing}
    if "result" not in response:
        return response
    page = part(response, "result")
    tools = [each for each in parts(page, "tools") if each.get("name") != NAME]
    is_first = part(request, "params").get("cursor") is None
    return {**response, "result": {**page, "tools": [*tools, TOOL] if is_first else tools}}
