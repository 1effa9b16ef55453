"""Pydantic's validation of one object, run on its edited fields only.

A field that was left alone holds a validator's output. Fed back in, it would be converted a second time
(euros to cents, text to its hash) or refused. So the object's core schema is copied without those checks.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

Schema = Mapping[str, Any]
# Makes the object from its values, the names that were given, and the names that were left alone.
Build = Callable[[dict[str, Any], set[str], set[str]], Any]

FIELD_LISTS = ("model-fields", "dataclass-args", "typed-dict")
WRAPPERS = ("default", "nullable", "function-before", "function-after", "function-wrap")


@dataclass(frozen=True)
class Kept:
    """What was left alone: whole fields by name, and items inside the edited fields by `id`."""

    fields: Collection[str]
    items: Collection[int] = ()


class Validator:
    def __init__(
        self, schema: Schema, config: Schema | None = None, context: Any = None, by_alias: bool = True
    ) -> None:
        self._definitions = list(schema.get("definitions", ()))
        self._context = context
        # From the outside in: the object's own validators, its class, and last what lists its fields.
        self._layers = [self._resolved(schema["schema"] if "definitions" in schema else schema)]
        while self._layers[-1]["type"] not in FIELD_LISTS and not self._layers[-1].get("root_model"):
            self._layers.append(self._resolved(self._layers[-1]["schema"]))
        self._config = next((each["config"] for each in self._layers if "config" in each), config or {})
        self._by_alias = by_alias and self._config.get("validate_by_alias", True)
        self._fields = _fields_of(self._layers[-1])

    @classmethod
    def of(cls, dataclass: type) -> Validator | None:
        """None for a class that Pydantic cannot read, which it then took as it came."""
        from pydantic import PydanticUserError, TypeAdapter

        with contextlib.suppress(PydanticUserError, KeyError):
            return cls(vars(dataclass).get("__pydantic_core_schema__") or TypeAdapter(dataclass).core_schema)
        return None

    @property
    def input_names(self) -> dict[str, str]:
        """Each field's name in the JSON Schema: its first alias that is one plain key, or else its own."""
        return {
            name: next(iter(_plain_aliases(field) if self._by_alias else ()), name)
            for name, field in self._fields.items()
        }

    def validate(self, values: Mapping[str, Any], kept: Kept, build: Build) -> Any:
        """`values` and `kept` go by the input's names. A field that is left out takes its default."""
        from pydantic_core import SchemaValidator, core_schema

        names = self.input_names
        attributes = {shown: name for name, shown in names.items()}
        given, untouched = ({attributes.get(each, each) for each in group} for group in (values, kept.fields))
        fields = {
            name: _kept(values[shown], shown)
            if shown in kept.fields
            else _checked(self._fields[name], shown, kept)
            for name, shown in names.items()
        }
        fields |= {name: _kept(values[name], name) for name in kept.fields if name not in attributes}
        innermost = self._layers[-1]
        extra = innermost.get("extra_behavior") or self._config.get("extra_fields_behavior")
        schema: Any = core_schema.typed_dict_schema(
            fields,
            # An edit of a name that is then ignored would not be what runs.
            extra_behavior="allow" if extra == "allow" else "forbid",
            extras_schema=innermost.get("extras_schema"),
            config={**self._config, "validate_by_alias": True},  # type: ignore[arg-type]
        )
        for layer in reversed(self._layers):
            if layer["type"] in ("model", "dataclass", "typed-dict"):
                schema = core_schema.no_info_after_validator_function(
                    lambda checked: build(checked, given, untouched), schema
                )
            elif "function" in layer:
                schema = {"type": layer["type"], "function": layer["function"], "schema": schema}
        validator = SchemaValidator(core_schema.definitions_schema(schema, self._definitions))
        # Lax, since an edit arrives as JSON, in which even a strict date is text.
        return validator.validate_python(dict(values), strict=False, by_name=True, context=self._context)

    def _resolved(self, schema: Schema) -> Schema:
        if schema["type"] != "definition-ref":
            return schema
        return self._resolved(next(each for each in self._definitions if each["ref"] == schema["schema_ref"]))


def _fields_of(schema: Schema) -> Mapping[str, Schema]:
    if schema.get("root_model"):
        return {"root": {"schema": schema["schema"]}}
    fields = schema["fields"]
    return fields if isinstance(fields, dict) else {each["name"]: each for each in fields}


def _plain_aliases(field: Schema) -> list[str]:
    alias = field.get("validation_alias") or []
    if isinstance(alias, str):
        return [alias]
    return [path[0] for path in alias if isinstance(path, list) and len(path) == 1]


def _checked(field: Schema, shown: str, kept: Kept) -> Any:
    from pydantic_core import core_schema

    required = field["schema"]["type"] != "default" and field.get("required", True)
    return core_schema.typed_dict_field(
        _sparing(field["schema"], kept), required=required, validation_alias=shown
    )


def _sparing(schema: Schema, kept: Kept) -> Any:
    """The schema of an edited list, dict or the like, without checks on the items that were left alone."""
    from pydantic_core import core_schema

    def item(inner: Any) -> Any:
        if isinstance(inner, list):  # A tuple's.
            return [item(each) for each in inner]
        if inner["type"] == "default":
            return {**inner, "schema": item(inner["schema"])}
        return core_schema.no_info_wrap_validator_function(
            lambda value, check: value if id(value) in kept.items else check(value), _sparing(inner, kept)
        )

    made = {word: each for word, each in schema.items() if word != "ref"}
    made |= {word: item(made[word]) for word in ("items_schema", "values_schema") if word in made}
    if made["type"] == "typed-dict":
        made["fields"] = {
            name: {**each, "schema": item(each["schema"])} for name, each in made["fields"].items()
        }
    elif made["type"] in WRAPPERS:
        made["schema"] = _sparing(made["schema"], kept)
    return made


def _kept(value: Any, shown: str) -> Any:
    """The value itself, whatever a validator that ran before the fields has made of it."""
    from pydantic_core import core_schema

    itself = core_schema.no_info_plain_validator_function(lambda _: value)
    schema = core_schema.with_default_schema(itself, default_factory=lambda: value)
    return core_schema.typed_dict_field(schema, required=False, validation_alias=shown)


def reason_of(error: Exception) -> str:
    """Why a value was refused. Pydantic's own text quotes the input, which may hold a secret."""
    if not hasattr(error, "error_count"):
        return str(error)
    faults = error.errors(include_input=False)  # type: ignore[attr-defined]
    return "; ".join(
        f"{'.'.join(map(str, each['loc']))}: {each['msg']}".removeprefix(": ") for each in faults
    )
