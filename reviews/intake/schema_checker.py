"""The only user of jsonschema. `schemas.violations` runs it as a script, so it imports nothing of ours."""

import json
import resource
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

_MESSAGES = {
    "type": "This must be of type {}.",
    "enum": "This must be one of {}.",
    "const": "This must be {}.",
    "minimum": "This must be at least {}.",
    "maximum": "This must be at most {}.",
    "exclusiveMinimum": "This must be more than {}.",
    "exclusiveMaximum": "This must be less than {}.",
    "minLength": "This needs at least {} characters.",
    "maxLength": "This may have at most {} characters.",
    "minItems": "This needs at least {} items.",
    "maxItems": "This may have at most {} items.",
    "pattern": "This must match the pattern {}.",
}


def fault_in(schema: dict[str, Any]) -> str | None:
    try:
        validator_for(schema, Draft202012Validator).check_schema(schema)
        root = Resource.from_contents(schema, DRAFT202012)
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


def _described(error: ValidationError, field: str) -> Iterator[tuple[str, str]]:
    """The library's own messages quote the value, which may be a secret."""
    path = ".".join([field, *map(str, error.absolute_path)])
    demand: Any = error.validator_value
    if error.validator == "required" and isinstance(error.instance, dict):
        yield from ((f"{path}.{name}", "This is required.") for name in demand if name not in error.instance)
    elif error.validator == "additionalProperties":
        yield path, error.message
    else:
        wording = _MESSAGES.get(str(error.validator), f"This must satisfy `{error.validator}`: {{}}.")
        yield path, wording.format(json.dumps(demand, ensure_ascii=False)[:300])


def _main() -> None:
    schema, value, field = json.load(sys.stdin.buffer)
    validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    errors = islice(validator.iter_errors(value), 50)
    json.dump([pair for error in errors for pair in _described(error, field)], sys.stdout)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CPU, (3, 3))  # ends it even if the server is killed first
    _main()
