"""Python values as JSON that a reviewer can read and edit, and back."""

from __future__ import annotations

import contextlib
import dataclasses
import types
import typing
from collections.abc import Mapping, Sequence
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

JSON_TYPES: dict[Any, str] = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    Sequence: "array",
    dict: "object",
    Mapping: "object",
}


def to_json(value: Any) -> Any:
    """Raises TypeError for a value that cannot be shown for what it is."""
    if isinstance(value, Enum):
        return to_json(value.value)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal | UUID | PurePath):
        return str(value)
    if isinstance(value, Mapping):
        return {_key(key): to_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(each) for each in value]
    if isinstance(value, set | frozenset):
        return sorted(map(to_json, value), key=repr)
    if hasattr(type(value), "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {each.name: to_json(getattr(value, each.name)) for each in dataclasses.fields(value)}
    raise TypeError(f"a {type(value).__name__} has no JSON form")


def _key(key: Any) -> str:
    return str(to_json(key))


def from_json(data: Any, like: Any) -> Any:
    """Build a value of the same sort as `like`. Raises if `data` is not one."""
    if data is None:
        return None
    if isinstance(like, date | time):
        return like.fromisoformat(data)
    build: Any = type(like)
    if isinstance(like, Enum | Decimal | UUID | PurePath):
        return build(data)
    if isinstance(like, list | tuple | set | frozenset) and isinstance(data, list):
        # Each item is like the one in its place, and those that an edit adds are like the last.
        items = list(like) or [None]
        return build(from_json(each, items[min(n, len(items) - 1)]) for n, each in enumerate(data))
    if isinstance(like, dict) and isinstance(data, dict):
        return {name: from_json(each, like.get(name)) for name, each in data.items()}
    if hasattr(type(like), "model_validate"):
        return like.model_validate(data)
    if dataclasses.is_dataclass(like) and not isinstance(like, type):
        return build(**{name: from_json(each, getattr(like, name)) for name, each in data.items()})
    return data


def schema_of(value: Any, hint: Any) -> dict[str, Any]:
    """What an edit of this argument must look like. One that could not be rebuilt cannot be edited."""
    if not can_rebuild(value):
        # Not `const`, which would quote the value, secrets and all, in the error that a reviewer sees.
        return {"readOnly": True}
    if isinstance(value, Enum):
        return {"enum": [to_json(member) for member in type(value)]}
    if isinstance(value, Decimal):
        return {"type": "string", "pattern": r"^[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?$"}
    if type(value) in JSON_TYPES:
        return _schema_of_hint(hint)
    return {"type": JSON_TYPES.get(type(to_json(value)), "string")}


def can_rebuild(value: Any) -> bool:
    with contextlib.suppress(Exception):  # The class's own constructor may raise anything.
        return bool(from_json(to_json(value), value) == value)
    return False


def _schema_of_hint(hint: Any) -> dict[str, Any]:
    origin, inner = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin is typing.Literal:
        return {"enum": to_json(inner)}
    if origin in (typing.Union, types.UnionType):
        # An edit arrives as plain JSON, so it can fill only the members that are plain JSON.
        members = [schema for schema in map(_schema_of_hint, inner) if schema]
        return {"anyOf": members} if members and Any not in inner else {}
    if origin not in JSON_TYPES:
        return {}
    schema: dict[str, Any] = {"type": JSON_TYPES[origin]}
    if inner:
        schema["items" if schema["type"] == "array" else "additionalProperties"] = _schema_of_hint(inner[-1])
    return schema
