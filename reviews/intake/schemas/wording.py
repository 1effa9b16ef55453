"""What is wrong with a value, in plain words. The library's messages would quote secrets."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from jsonschema import ValidationError

from reviews.intake.schemas.formats import FORMATS

Path = tuple[str | int, ...]

_TYPES = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "yes or no",
    "array": "a list",
    "object": "a group of fields",
    "null": "no value",
}
_BOUNDS = {
    "minimum": "This must be at least {}.",
    "maximum": "This must be at most {}.",
    "exclusiveMinimum": "This must be more than {}.",
    "exclusiveMaximum": "This must be less than {}.",
    "multipleOf": "This must be a multiple of {}.",
    "divisibleBy": "This must be a multiple of {}.",
    "minLength": "This needs at least {} character{s}.",
    "maxLength": "This may have at most {} character{s}.",
    "minItems": "This needs at least {} item{s}.",
    "maxItems": "This may have at most {} item{s}.",
    "minProperties": "This needs at least {} field{s}.",
    "maxProperties": "This may have at most {} field{s}.",
}
_NO_SUCH_FIELD = "The agent takes no field of this name."
_SENTENCES = {
    "additionalProperties": _NO_SUCH_FIELD,
    "unevaluatedProperties": "This has a field that the agent does not take.",
    "uniqueItems": "Each item may appear only once.",
    "items": "This has too many items.",
    "additionalItems": "This has too many items.",
    "contains": "This lacks an item that the agent needs.",
    "dependencies": "Some of these fields must be given together.",
    "dependentRequired": "Some of these fields must be given together.",
    "anyOf": "This fits none of the forms that the agent takes.",
    "oneOf": "This must fit exactly one of the forms that the agent takes.",
}


def causes(error: ValidationError) -> Iterator[ValidationError]:
    """The error itself or, where no alternative fitted, the errors of the one that was surely meant."""
    branches: dict[object, list[ValidationError]] = {}
    for inner in error.context or ():
        branches.setdefault(inner.relative_schema_path[0] if inner.relative_schema_path else None, []).append(
            inner
        )
    meant = [errors for errors in branches.values() if not any(map(_rules_out, errors))]
    if len(meant) > 1:
        meant = [errors for errors in meant if not any(map(_is_wrong_tag, errors))]
    if len(meant) != 1:
        yield error
        return
    for inner in meant[0]:
        yield from causes(inner)


def _rules_out(error: ValidationError) -> bool:
    return not error.relative_path and error.validator in ("type", "const", "not", None)


def _is_wrong_tag(error: ValidationError) -> bool:
    """Whether it is the field that tells the alternatives of a union apart."""
    demand: Any = error.validator_value
    is_fixed = error.validator == "const" or (error.validator == "enum" and len(demand) == 1)
    return is_fixed and len(error.relative_path) == 1


def described(error: ValidationError) -> Iterator[tuple[Path, str]]:
    path = tuple(error.absolute_path)
    demand: Any = error.validator_value
    value: Any = error.instance
    if error.validator != "required":
        yield path, _sentence(error)
    elif isinstance(demand, list):
        yield from (((*path, name), "This is required.") for name in demand if name not in value)
    else:  # draft 3 says it on the field itself
        yield path, "This is required."


def _sentence(error: ValidationError) -> str:
    keyword = str(error.validator)
    demand: Any = error.validator_value
    schema: dict[str, Any] = error.schema if isinstance(error.schema, dict) else {}
    if keyword in ("minimum", "maximum") and schema.get(exclusive := f"exclusive{keyword.title()}") is True:
        keyword = exclusive
    if keyword in _BOUNDS:
        return _BOUNDS[keyword].format(_spelt(demand), s="" if demand == 1 else "s")
    if keyword in ("format", "pattern"):
        if known := FORMATS.get(str(schema.get("format"))):
            return known.demand
        examples = schema.get("examples")
        example = f", such as {_spelt(examples[0])}" if isinstance(examples, list) and examples else ""
        return f"This is not written in the way that the agent expects{example}."
    if allowed := [word for each in error.context or [error] for word in _allowed(each)]:
        return f"This must be {' or '.join(dict.fromkeys(allowed))[:300]}."
    return _SENTENCES.get(keyword, "The agent does not take this here.")


def _allowed(error: ValidationError) -> list[str]:
    demand: Any = error.validator_value
    if error.parent and error.relative_path:
        return []
    if error.validator == "type":
        names = demand if isinstance(demand, list) else [demand]
        return [_TYPES[name] for name in map(str, names) if name in _TYPES]
    if error.validator == "enum":
        return [_spelt(each) for each in demand]
    return [_spelt(demand)] if error.validator == "const" else []


def _spelt(value: Any) -> str:
    if isinstance(value, float):
        return f"{Decimal(str(value)).normalize():f}"
    return f"“{value}”" if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
