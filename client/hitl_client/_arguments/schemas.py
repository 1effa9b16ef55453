"""The JSON Schema that a reviewer's edit must satisfy."""

from __future__ import annotations

import math
import operator
import re
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from enum import Enum
from typing import Any

from .edits import is_editable
from .view import View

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


def schema_of(value: Any, shown: Any, hint: Any) -> dict[str, Any]:
    """What an edit of a guarded function's argument must look like."""
    if not is_editable(value):
        # Not `const`, which would quote the value, secrets and all, in the error that a reviewer sees.
        return {"readOnly": True}
    if isinstance(value, Enum) and value in list(type(value)):
        return {"enum": View().show(list(type(value)))}
    if isinstance(value, Decimal):
        return {"type": "string", "pattern": r"^[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?$"}
    if type(value) in JSON_TYPES:
        return _schema_of_hint(hint)
    return {"type": JSON_TYPES.get(type(shown), "string")}


def _schema_of_hint(hint: Any) -> dict[str, Any]:
    origin, inner = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin is typing.Literal:
        return {"enum": View().show(inner)}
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


_NUMBER = (int, float)
_ZONE = re.compile(r"(Z|[+-]\d\d:\d\d)$")

# For each keyword, the types that it applies to, and whether a value meets its demand.
_DEMANDS: dict[str, tuple[Any, Callable[[Any, Any], object]]] = {
    "minimum": (_NUMBER, operator.ge),
    "maximum": (_NUMBER, operator.le),
    "exclusiveMinimum": (_NUMBER, operator.gt),
    "exclusiveMaximum": (_NUMBER, operator.lt),
    "multipleOf": (_NUMBER, lambda value, step: Decimal(str(value)) % Decimal(str(step)) == 0),
    "minLength": (str, lambda value, least: len(value) >= least),
    "maxLength": (str, lambda value, most: len(value) <= most),
    "pattern": (str, lambda value, pattern: re.search(pattern, value)),
    "format": (str, lambda value, name: name not in ("date-time", "time") or _ZONE.search(value)),
    "minItems": (list, lambda value, least: len(value) >= least),
    "maxItems": (list, lambda value, most: len(value) <= most),
    "uniqueItems": (list, lambda value, _: len(set(map(repr, value))) == len(value)),
    "enum": (object, lambda value, choices: value in choices),
    # No demand, but JSON cannot hold it.
    "default": (object, lambda _, default: default not in (math.inf, -math.inf)),
    "const": (object, operator.eq),
    "type": (object, lambda value, names: _is_of_type(value, names)),
}


def fitted(schema: Mapping[str, Any], shown: Any) -> dict[str, Any]:
    """`schema` without the demands that `shown` itself does not meet.

    A tool's schema is for its input, and what is shown is what will run: a default, a converted number, a
    secret's stand-in. Left alone, none of these may stand in the way of an edit to another argument.
    """
    return dict(_fitted(schema, shown, schema))


def _fitted(schema: Any, value: Any, root: Mapping[str, Any]) -> Any:
    if not isinstance(schema, Mapping):
        return schema or {}
    if "$ref" in schema:
        target = _referred_to(schema["$ref"], root)
        if (fit := _fitted(target, value, root)) == target:
            return schema
        return {**fit, **{word: each for word, each in schema.items() if word != "$ref"}}
    fit = {word: demand for word, demand in schema.items() if _meets(value, word, demand)}
    for word in ("anyOf", "oneOf"):
        if word in fit and (members := _members(fit[word], value, root)) != fit[word]:
            fit = {name: each for name, each in fit.items() if name not in (word, "discriminator")}
            fit["anyOf"] = members
    if isinstance(value, dict):
        _fit_object(fit, value, root)
    if isinstance(value, list):
        _fit_array(fit, value, root)
    return fit


def _members(members: list[Any], value: Any, root: Mapping[str, Any]) -> list[Any]:
    """A union with its nearest member fitted, or with one more if none is of the value's type."""
    fits = [_fitted(each, value, root) for each in members]
    if any(map(operator.eq, fits, members)):
        return members
    typed = [place for place, each in enumerate(fits) if "type" in each]
    if not typed:
        return [*members, {"type": JSON_TYPES.get(type(value), "string")}]
    # The member that lost the least is the one that was meant.
    nearest = max(typed, key=lambda place: _tags(fits[place]))
    return [fits[place] if place == nearest else each for place, each in enumerate(members)]


def _tags(schema: Mapping[str, Any]) -> int:
    fields = [each for each in schema.get("properties", {}).values() if isinstance(each, Mapping)]
    return len(schema.get("required", ())) + sum("const" in each for each in fields)


def _fit_object(schema: dict[str, Any], value: dict[str, Any], root: Mapping[str, Any]) -> None:
    if "required" in schema:
        schema["required"] = [name for name in schema["required"] if name in value]
    declared, other = schema.get("properties", {}), schema.get("additionalProperties", {})
    for name, each in value.items():
        before = declared.get(name, other)
        if (fit := _fitted(before, each, root)) != before:
            schema["properties"] = {**schema.get("properties", {}), name: fit}


def _fit_array(schema: dict[str, Any], value: list[Any], root: Mapping[str, Any]) -> None:
    first = schema.get("prefixItems", [])
    if first:
        fits = [_fitted(one, each, root) for one, each in zip(first, value, strict=False)]
        schema["prefixItems"] = [*fits, *first[len(fits) :]]
    if "items" in schema:
        for each in value[len(first) :]:
            schema["items"] = _fitted(schema["items"], each, root)


def _meets(value: Any, word: str, demand: Any) -> bool:
    applies_to, meets = _DEMANDS.get(word, ((), operator.eq))
    try:
        return not isinstance(value, applies_to) or bool(meets(value, demand))
    except (re.error, ArithmeticError, TypeError):
        return True  # The server's to judge.


def _is_of_type(value: Any, names: str | list[str]) -> bool:
    own = {JSON_TYPES.get(type(value), "string")}
    if type(value) in _NUMBER:
        own |= {"number", "integer"} if value % 1 == 0 else {"number"}
    return bool(own & ({names} if isinstance(names, str) else set(names)))


def _referred_to(reference: str, root: Mapping[str, Any]) -> Any:
    target: Any = root
    for step in reference.split("/")[1:]:
        target = target.get(step, {})
    return target
