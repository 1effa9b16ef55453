"""Objects with named fields: Pydantic models, dataclasses, and the parameters of a tool.

Fields are read from the object itself. A serializer may leave one out or rewrite it, and it would still run.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

from .validators import Kept, Validator


class Record:
    """An object's fields, under the names that its input uses."""

    def __init__(self, value: Any, attributes: Mapping[str, Any], validator: Validator | None) -> None:
        self.value = value
        self.validator = validator
        aliases = validator.input_names if validator else {}
        self._attribute_names = {aliases.get(name, name): name for name in attributes}
        if len(self._attribute_names) < len(attributes):
            raise TypeError(f"two fields of a {type(value).__name__} go by one name")
        self.fields = {shown: attributes[name] for shown, name in self._attribute_names.items()}

    def attribute(self, name: str) -> str:
        return self._attribute_names.get(name, name)

    def computed(self) -> dict[str, Any]:
        """Values that follow from the fields. They are shown, but cannot be edited."""
        return {}

    def remade(self, fields: Mapping[str, Any], kept: Kept) -> Record:
        """A new object like this one. Its own checks run on all but what is `kept`, and may raise."""
        assert self.validator
        return self._like(self.validator.validate(fields, kept, self._build))

    def put(self, name: str, value: Any) -> None:
        """Set a field of an object that `remade` gave, frozen or not, without any check."""
        object.__setattr__(self.value, self.attribute(name), value)

    def _like(self, value: Any) -> Record:
        raise NotImplementedError

    def _build(self, attributes: dict[str, Any], given: set[str], kept: set[str]) -> Any:
        raise NotImplementedError


class Parameters(Record):
    """A tool's validated arguments, in a dict."""

    def __init__(self, value: dict[str, Any], validator: Validator) -> None:
        super().__init__(value, value, validator)

    def put(self, name: str, value: Any) -> None:
        self.value[self.attribute(name)] = value

    def _like(self, value: Any) -> Record:
        assert self.validator
        return Parameters(value, self.validator)

    def _build(self, attributes: dict[str, Any], given: set[str], kept: set[str]) -> Any:
        return attributes


class Model(Record):
    def __init__(self, value: Any, by_alias: bool = True) -> None:
        self._by_alias = by_alias
        self._class = type(value)
        declared = {name: each for name, each in vars(value).items() if name in self._class.model_fields}
        self._extra = value.__pydantic_extra__ or {}
        if declared.keys() & self._extra.keys():
            raise TypeError(f"an extra field of a {self._class.__name__} has the name of a declared one")
        validator = Validator(self._class.__pydantic_core_schema__, by_alias=by_alias)
        super().__init__(value, declared | self._extra, validator)

    def computed(self) -> dict[str, Any]:
        fields = self._class.model_computed_fields
        return {each.alias or name: getattr(self.value, name) for name, each in fields.items()}

    def put(self, name: str, value: Any) -> None:
        (self._extra if name in self._extra else vars(self.value))[self.attribute(name)] = value

    def _like(self, value: Any) -> Record:
        return Model(value, self._by_alias)

    def _build(self, attributes: dict[str, Any], given: set[str], kept: set[str]) -> Any:
        made = self._assemble(attributes, given - (kept - self.value.model_fields_set))
        if private := self.value.__pydantic_private__:
            # One that follows from the fields is worked out anew; one that was set from outside stays.
            own = {self.attribute(name): each for name, each in self.fields.items()}
            derived = self._assemble(own, given).__pydantic_private__
            made.__pydantic_private__ |= {
                name: each for name, each in private.items() if name not in derived or derived[name] != each
            }
        return made

    def _assemble(self, attributes: dict[str, Any], fields_set: set[str]) -> Any:
        """Not `model_construct`, which would read the names as aliases."""
        made = object.__new__(self._class)
        declared = self._class.model_fields
        extra = {name: each for name, each in attributes.items() if name not in declared}
        vars(made).update({name: each for name, each in attributes.items() if name in declared})
        object.__setattr__(made, "__pydantic_fields_set__", fields_set)
        if not self._class.__pydantic_root_model__:
            allows_extra = self.value.__pydantic_extra__ is not None
            object.__setattr__(made, "__pydantic_extra__", extra if allows_extra else None)
        if self._class.__pydantic_post_init__ or not self._class.__pydantic_root_model__:
            object.__setattr__(made, "__pydantic_private__", None)
        if self._class.__pydantic_post_init__:
            made.model_post_init(None)
        return made


class Dataclass(Record):
    def __init__(self, value: Any, checked: bool) -> None:
        self._checked = checked
        attributes = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
        is_pydantic = "__pydantic_core_schema__" in vars(type(value))
        super().__init__(value, attributes, Validator.of(type(value)) if checked or is_pydantic else None)

    def remade(self, fields: Mapping[str, Any], kept: Kept) -> Record:
        if self.validator:
            return super().remade(fields, kept)
        late = {each.name for each in dataclasses.fields(self.value) if not each.init}
        return self._like(type(self.value)(**{name: fields[name] for name in fields if name not in late}))

    def _like(self, value: Any) -> Record:
        return Dataclass(value, self._checked)

    def _build(self, attributes: dict[str, Any], given: set[str], kept: set[str]) -> Any:
        """Without `__init__`, in which a Pydantic dataclass would validate everything again."""
        made = object.__new__(type(self.value))
        for name, each in attributes.items():
            object.__setattr__(made, name, each)
        if hasattr(made, "__post_init__"):
            made.__post_init__()
        return made


def record_of(value: Any, checked: bool) -> Record | None:
    """`checked` says that Pydantic validated the value, so that it must also validate an edit."""
    if isinstance(value, Record):
        return value
    if hasattr(type(value), "model_validate"):
        return Model(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return Dataclass(value, checked)
    return None


def is_root_model(value: Any) -> bool:
    return bool(getattr(type(value), "__pydantic_root_model__", False))
