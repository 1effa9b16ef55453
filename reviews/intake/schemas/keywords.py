"""A validator that reads keywords as the generators of schemas mean them, where jsonschema does not."""

import re
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import Any

from jsonschema import ValidationError
from jsonschema.exceptions import UnknownType
from jsonschema.protocols import Validator
from jsonschema.validators import extend
from referencing import Registry
from referencing.exceptions import Unresolvable

from reviews.intake.schemas import patterns
from reviews.intake.schemas.drafts import draft_of
from reviews.intake.schemas.formats import FORMATS

_Errors = Iterator[ValidationError]
_Keyword = Callable[[Any, Any, Any, Any], Iterable[ValidationError] | None]
_UNREADABLE = (ArithmeticError, AttributeError, TypeError, ValueError, re.error, UnknownType, Unresolvable)


def validator_of(schema: dict[str, Any]) -> Validator:
    draft = draft_of(schema)
    # zod always names its draft, and Pydantic never does.
    keywords = _Keywords(draft.VALIDATORS, javascript_first="$schema" in schema)
    ours = extend(draft, keywords.table())  # type: ignore[no-untyped-call]
    # An empty registry has no way to fetch anything.
    validator: Validator = ours(_without_drafts(schema), registry=Registry())
    return validator


def _without_drafts(part: Any) -> Any:
    """At each `$schema` that it meets, jsonschema would go back to its own keywords."""
    if isinstance(part, list):
        return [_without_drafts(item) for item in part]
    if not isinstance(part, dict):
        return part
    return {
        name: item if name in ("const", "enum") else _without_drafts(item)
        for name, item in part.items()
        if not (name == "$schema" and isinstance(item, str))
    }


class _Keywords:
    def __init__(self, stock: dict[str, _Keyword], *, javascript_first: bool) -> None:
        self._stock, self._javascript_first = stock, javascript_first
        self._skipped = 0
        self._following: set[tuple[int, int]] = set()

    def table(self) -> dict[str, _Keyword]:
        ours: dict[str, _Keyword] = {
            "$ref": self._reference,
            "additionalProperties": self._additional_properties,
            "anyOf": self._any_of,
            "divisibleBy": _multiple_of,
            "format": _format,
            "multipleOf": _multiple_of,
            "pattern": self._pattern,
            "patternProperties": self._pattern_properties,
        }
        return {name: self._forgiving(name, ours.get(name, stock)) for name, stock in self._stock.items()}

    def _forgiving(self, name: str, keyword: _Keyword) -> _Keyword:
        """The keyword, such that a demand that cannot be read costs only its own check."""

        def check(validator: Any, demand: Any, value: Any, schema: Any) -> list[ValidationError]:
            if value is None and schema.get("nullable") is True:  # OpenAPI's way to allow null
                return []
            skipped = self._skipped
            try:
                errors = list(keyword(validator, demand, value, schema) or ())
            except _UNREADABLE:
                self._skipped += 1
                return []
            if self._skipped > skipped and name in ("not", "oneOf", "if"):
                # A skipped check counts as passed, and here passing can be held against the value.
                return [error for error in errors if error.context]
            return errors

        return check

    def _reference(self, validator: Any, reference: str, value: Any, schema: Any) -> _Errors:
        visit = id(schema), id(value)
        if visit in self._following:
            raise ValueError("The reference leads back to itself.")
        self._following.add(visit)
        try:
            yield from self._stock["$ref"](validator, reference, value, schema) or ()
        finally:
            self._following.remove(visit)

    def _matches(self, pattern: str, text: str) -> bool:
        return patterns.matches(pattern, text, javascript_first=self._javascript_first)

    def _pattern(self, validator: Any, pattern: str, value: Any, schema: Any) -> _Errors:
        if isinstance(value, str) and not self._matches(pattern, value):
            yield ValidationError("")

    def _pattern_properties(self, validator: Any, by_pattern: Any, value: Any, schema: Any) -> _Errors:
        for name, item in value.items() if isinstance(value, dict) else ():
            for pattern, inner in by_pattern.items():
                if self._matches(pattern, name):
                    yield from validator.descend(item, inner, path=name)

    def _additional_properties(self, validator: Any, inner: Any, value: Any, schema: Any) -> _Errors:
        for name, item in value.items() if isinstance(value, dict) else ():
            covered = (self._matches(pattern, name) for pattern in schema.get("patternProperties", ()))
            if name in schema.get("properties", ()) or any(covered):
                continue
            if inner is False:
                yield ValidationError("", path=[name])
            else:
                yield from validator.descend(item, inner, path=name)

    def _any_of(self, validator: Any, branches: Any, value: Any, schema: Any) -> _Errors:
        yield from self._stock["anyOf"](validator, branches, value, schema) or ()
        # Pydantic's Decimal is a number or its digits as text, with the bounds written only on the number.
        types = [branch.get("type") for branch in branches if isinstance(branch, dict)]
        is_digits = isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,99}(\.[0-9]{1,99})?", value)
        if is_digits and types[:2] == ["number", "string"] and not self._javascript_first:
            yield from validator.descend(float(value), branches[0])


def _multiple_of(validator: Any, step: Any, value: Any, schema: Any) -> _Errors:
    # By their digits: in binary, 19.99 is no multiple of 0.01.
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError("")


def _format(validator: Any, name: str, value: Any, schema: Any) -> _Errors:
    if isinstance(value, str) and name in FORMATS and not FORMATS[name].takes(value):
        yield ValidationError("")
