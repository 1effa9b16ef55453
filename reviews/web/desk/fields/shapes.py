"""What a schema allows at one place, as far as a form needs to know.

The schema is an agent's, so any keyword may hold anything. What cannot be followed is of no known kind.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

from reviews.text import exact_json
from reviews.text.changes import ABSENT

T = TypeVar("T")

_MOST_STEPS = 5000  # references can double at every level
_LONGEST_CHAIN = 12
_KINDS = {str: "string", bool: "boolean", int: "integer", list: "array", dict: "object", type(None): "null"}
_GIVES_A_SHAPE = {"$ref", "type", "const", "enum", "properties", "anyOf", "oneOf", "allOf"}


class TooLarge(Exception):
    """The form would be too large to use."""


class Option(NamedTuple):
    value: Any
    title: str = ""


@dataclass
class Shape:
    """One alternative. `kind` is a JSON Schema type, "choice", "decimal", or empty if anything goes."""

    kind: str
    schema: dict[str, Any] = field(default_factory=dict)
    options: list[Option] = field(default_factory=list)

    def get(self, keyword: str, sort: type[T]) -> T:
        return member(self.schema, keyword, sort)

    @property
    def positions(self) -> list[Any]:
        """The schemas of a tuple's items."""
        return self.get("prefixItems", list) or self.get("items", list)


@dataclass
class Allowed:
    shapes: list[Shape]
    nullable: bool
    title: str
    description: str
    default: Any


def member(schema: Any, keyword: str, sort: type[T]) -> T:
    """The keyword's value if it is of that sort, or else an empty one."""
    found = schema.get(keyword) if isinstance(schema, dict) else None
    return found if isinstance(found, sort) else sort()


def kind_of(value: Any) -> str:
    return "" if value is ABSENT else _KINDS.get(type(value), "number")


def same(one: Any, other: Any) -> bool:
    """Equal as JSON. In Python, 1 and True are equal too."""
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def schema_like(value: Any) -> dict[str, Any]:
    """A schema for one more value of the same build, for a list that has none."""
    if isinstance(value, dict):
        return {"type": "object", "properties": {name: schema_like(item) for name, item in value.items()}}
    if isinstance(value, list):
        return {"type": "array", "items": schema_like(value[0]) if value else {}}
    return {} if value is None else {"type": kind_of(value).replace("integer", "number")}


class Reader:
    """Reads the parts of one schema."""

    def __init__(self, root: Any) -> None:
        self._root = root
        self.steps_left: float = _MOST_STEPS

    def allowed(self, schema: Any) -> Allowed:
        shapes = [shape for each in self._alternatives(schema, 0) for shape in _shapes(each)]
        nullable = any(shape.kind == "null" for shape in shapes)
        options = [option for shape in shapes for option in shape.options]
        shapes = [shape for shape in shapes if shape.kind not in ("null", "choice")]
        # This is how Pydantic writes a Decimal. It names no draft, where zod does.
        kinds = [shape.kind for shape in shapes]
        if kinds == ["number", "string"] and not member(self._root, "$schema", str):
            shapes = [Shape("decimal", shapes[0].schema)]
        whole = self._flat(schema, 0)
        if "const" in whole:  # its title names the field, not the value
            options = [Option(option.value) for option in options]
        if options:
            shapes.insert(0, Shape("choice", options=options))
        return Allowed(
            shapes,
            nullable,
            member(schema, "title", str),  # a title behind a reference is a class's name
            member(whole, "description", str),
            whole.get("default", ABSENT),
        )

    def tags(self, shape: Shape) -> dict[str, Any]:
        """The fields of an object that have one fixed value, which tell the members of a union apart."""
        fixed = {name: _options(self._flat(part, 0)) for name, part in shape.get("properties", dict).items()}
        return {name: options[0].value for name, options in fixed.items() if len(options) == 1}

    def _alternatives(self, schema: Any, depth: int) -> Iterator[dict[str, Any]]:
        flat = self._flat(schema, depth)
        branches = member(flat, "anyOf", list) or member(flat, "oneOf", list)
        # zod 3 writes "may be left out" as a branch that nothing fits.
        branches = [branch for branch in branches if branch is not False and branch != {"not": {}}]
        if not any(isinstance(branch, dict) and _GIVES_A_SHAPE & branch.keys() for branch in branches):
            yield flat
            return
        shared = {name: item for name, item in flat.items() if name not in ("anyOf", "oneOf", "title")}
        for branch in branches:
            for alternative in self._alternatives(branch, depth + 1):
                yield _merged(shared, alternative)

    def _flat(self, schema: Any, depth: int) -> dict[str, Any]:
        """With `$ref` and `allOf` written out."""
        self.steps_left -= 1
        if self.steps_left < 0:
            raise TooLarge
        if not isinstance(schema, dict) or depth > _LONGEST_CHAIN:
            return {}
        flat: dict[str, Any] = {}
        for part in [*member(schema, "allOf", list), *self._referenced(member(schema, "$ref", str))]:
            flat = _merged(flat, self._flat(part, depth + 1))
        return _merged(flat, {name: item for name, item in schema.items() if name not in ("$ref", "allOf")})

    def _referenced(self, reference: str) -> list[Any]:
        if reference != "#" and not reference.startswith("#/"):
            return []
        target = self._root
        try:
            for step in unquote(reference).split("/")[1:]:
                name = step.replace("~1", "/").replace("~0", "~")
                target = target[int(name) if isinstance(target, list) else name]
        except (LookupError, TypeError, ValueError):
            return []
        return [target]


def _merged(base: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    merged = base | more
    if "properties" in base:
        known, added = member(base, "properties", dict), member(more, "properties", dict)
        both = {name: {"allOf": [known[name], added[name]]} for name in known.keys() & added.keys()}
        merged["properties"] = known | added | both
    if member(base, "required", list):
        merged["required"] = base["required"] + member(more, "required", list)
    return merged


def _options(schema: dict[str, Any]) -> list[Option]:
    if "const" in schema:
        return [Option(schema["const"], member(schema, "title", str))]
    titles = dict(enumerate(member(schema, "enumNames", list)))  # as MCP's older forms name their choices
    return [Option(value, str(titles.get(at, ""))) for at, value in enumerate(member(schema, "enum", list))]


def _shapes(schema: dict[str, Any]) -> Iterator[Shape]:
    if schema.get("nullable") is True:
        yield Shape("null")
    if options := _options(schema):
        for option in options:
            yield Shape("null") if option.value is None else Shape("choice", options=[option])
        return
    implied = "object" if "properties" in schema else "array" if "items" in schema else ""
    for kind in member(schema, "type", list) or [member(schema, "type", str) or implied]:
        if kind == "boolean":
            yield yes_or_no()
        else:
            yield Shape(kind if kind in (*_KINDS.values(), "number") else "", schema)


def yes_or_no() -> Shape:
    return Shape("choice", options=[Option(True, "yes"), Option(False, "no")])


def words_for(option: Option) -> str:
    if option.title:
        return option.title
    return option.value if isinstance(option.value, str) and option.value else exact_json.dumps(option.value)
