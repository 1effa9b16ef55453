"""Putting a reviewer's edit or words into a tool's result, where the model is sure to read them.

Many clients show a model only `structuredContent` when there is one, and check it against the tool's schema.
"""

from __future__ import annotations

import json

from .messages import Message, part, parts

FIELD = "reviewer_notice"
_CLOSING = ("additionalProperties", "unevaluatedProperties")
# With one of these at its top, a schema may refuse a further field whatever its `properties` say.
_INTRICATE = {"$ref", "$dynamicRef", "allOf", "anyOf", "oneOf", "not", "if", "const", "enum"}
_INTRICATE |= {"propertyNames", "patternProperties", "maxProperties", "dependentSchemas", "dependencies"}


def with_room_for_notice(tool: Message) -> Message:
    """The tool as the client is to see it: an output schema that refuses unknown fields allows ours."""
    schema = part(tool, "outputSchema")
    if not _can_hold_notice(schema) or all(schema.get(name, True) is True for name in _CLOSING):
        return tool
    properties = {**part(schema, "properties"), FIELD: {"type": "string"}}
    return {**tool, "outputSchema": {**schema, "properties": properties}}


def _can_hold_notice(schema: Message) -> bool:
    return not schema.keys() & _INTRICATE and FIELD not in part(schema, "properties")


def with_notice(response: Message, notice: str | None, tool: Message) -> Message:
    if notice is None:
        return response
    if "error" in response:
        fault = part(response, "error")
        return {**response, "error": {**fault, "message": f"{notice}\n\n{fault.get('message', '')}"}}
    result, schema = dict(part(response, "result")), part(tool, "outputSchema")
    texts, structured = [notice], result.get("structuredContent")
    if isinstance(structured, dict) and FIELD not in structured and _can_hold_notice(schema):
        result["structuredContent"] = {FIELD: notice, **structured}
    elif structured is not None:
        # It has no room, so all goes as text. Under a schema, clients take that only from a failed call.
        del result["structuredContent"]
        if schema and not result.get("isError"):
            result["isError"] = True
            texts.append(
                "The call ran and succeeded; do not repeat it. It is marked only so that you read this."
            )
        texts.append(f"Its output: {json.dumps(structured, ensure_ascii=False)}")
    result["content"] = [*({"type": "text", "text": text} for text in texts), *parts(result, "content")]
    return {**response, "result": result}
