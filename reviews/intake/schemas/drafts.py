"""Which draft of JSON Schema a schema follows, and whether it can be used at all."""

from collections.abc import Iterator
from typing import Any

from jsonschema import Draft4Validator, Draft7Validator, Draft202012Validator, SchemaError
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, specification_with


def draft_of(schema: dict[str, Any]) -> type[Validator]:
    """The draft that the schema names, or else one that it fits: some generators name none."""
    faults = []
    for draft in (validator_for(schema, Draft202012Validator), Draft7Validator, Draft4Validator):
        # Formats are left unchecked, or one pattern that Python cannot read would cost the whole schema.
        fault = next(draft(draft.META_SCHEMA, registry=Registry()).iter_errors(schema), None)
        if fault is None:
            return draft
        faults.append(fault)
    raise SchemaError.create_from(faults[0])


def fault_in(schema: dict[str, Any]) -> str | None:
    """Why the schema is refused, or None."""
    try:
        draft = draft_of(schema)
        named = draft.META_SCHEMA["$schema"]
        root = specification_with(named, DRAFT202012).create_resource(schema)
        resolver = Registry().resolver_with_root(root)
        for reference in _references(root):
            if not reference.startswith("#"):
                return "Only a local `$ref`, starting with #, is allowed: nothing is ever fetched."
            resolver.lookup(reference)
    except SchemaError as error:
        return f"This is not a valid JSON Schema, at {error.json_path}."
    except Unresolvable:
        return "A `$ref` points at nothing in this schema."
    except (ArithmeticError, AttributeError, RecursionError, TypeError, ValueError):
        return "This is not a valid JSON Schema."
    return None


def _references(resource: Resource[Any]) -> Iterator[str]:
    if isinstance(resource.contents, dict):
        yield from (resource.contents[name] for name in ("$ref", "$dynamicRef") if name in resource.contents)
    for inner in resource.subresources():
        yield from _references(inner)
