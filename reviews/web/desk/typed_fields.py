"""Form fields for a JSON value, typed by its schema where there is one and else by the value."""

import copy
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Self

from django.http import QueryDict

from reviews.text import exact_json
from reviews.text.changes import ABSENT
from reviews.text.marks import INVISIBLE
from reviews.text.masking import MARKER, Masker

_MOST_FIELDS = 200
_DEEPEST = 4


def as_source(value: Any) -> str:
    """JSON that a text box shows and sends back without loss."""
    return INVISIBLE.sub(lambda found: json.dumps(found[0])[1:-1], exact_json.pretty(value))


@dataclass
class Field:
    name: str
    path: tuple[str, ...]
    widget: str  # line, lines, number, choice, choices or json
    original: Any
    label: str
    help: str = ""
    required: bool = False
    choices: list[Any] = field(default_factory=list)
    typed: list[str] = field(default_factory=list)
    error: str = ""

    @property
    def text(self) -> str:
        return self.typed[0] if self.typed else ""

    @property
    def height(self) -> int:
        return min(max(self.text.count("\n") + len(self.text) // 90 + 1, 2), 18)

    @property
    def options(self) -> list[tuple[str, bool]]:
        return [(_in_words(choice), str(index) in self.typed) for index, choice in enumerate(self.choices)]

    def untouched(self) -> list[str]:
        """What the browser sends if the person leaves the field alone."""
        if self.widget in ("choice", "choices"):
            picks = (
                self.original if self.widget == "choices" and self.original is not ABSENT else [self.original]
            )
            picked = [str(index) for index, choice in enumerate(self.choices) if _among(choice, picks)]
            return picked or ([""] if self.widget == "choice" else [])
        if self.original is ABSENT:
            return [""]
        return [
            self.original.replace("\r\n", "\n")
            if self.widget in ("line", "lines")
            else as_source(self.original)
        ]

    def value(self) -> Any:
        if self.typed == self.untouched():
            return self.original
        if self.widget in ("line", "lines"):
            had_crlf = self.original is not ABSENT and "\r\n" in self.original
            return self.text.replace("\n", "\r\n") if had_crlf else self.text
        if self.widget == "choices":
            return [choice for index, choice in enumerate(self.choices) if str(index) in self.typed]
        if self.widget == "choice":
            return next(
                (choice for index, choice in enumerate(self.choices) if str(index) == self.text), ABSENT
            )
        if not self.text.strip():
            return ABSENT
        if self.widget == "number" and not re.fullmatch(
            r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?", self.text.strip()
        ):
            raise exact_json.BadJson("Give a number, such as 12 or 12.5.")
        return exact_json.parse(self.text)


class TypedFields:
    def __init__(
        self, value: Any, schema: Any, masker: Masker, typed: QueryDict | None, *, titled: bool = False
    ) -> None:
        """Arguments go by their real names, since those are what runs. `titled` lets a title stand in."""
        self._value, self._root, self._masker, self._titled = value, schema, masker, titled
        self.error = ""
        self.fields = list(islice(self._fields(value, schema, (), required=True), _MOST_FIELDS + 1))
        if len(self.fields) > _MOST_FIELDS:
            self.fields = [Field("", (), "json", value, "Value")]
        for index, each in enumerate(self.fields):
            each.name = f"field-{index}"
            sent = typed.getlist(each.name) if typed and "fields-shown" in typed else each.untouched()
            each.typed = [text.replace("\r\n", "\n") for text in sent]

    @classmethod
    def for_answer(cls, schema: dict[str, Any], masker: Masker, typed: QueryDict | None) -> Self:
        properties = _plain(schema, schema).get("properties")
        if not properties:
            return cls(ABSENT, schema, masker, typed, titled=True)
        defaults = {k: v["default"] for k, v in properties.items() if isinstance(v, dict) and "default" in v}
        given = masker.value({k: v for k, v in defaults.items() if v is not None})
        return cls(given, schema, masker, typed, titled=True)

    def _fields(self, value: Any, schema: Any, path: tuple[str, ...], *, required: bool) -> Iterator[Field]:
        schema = _plain(schema, self._root)
        properties, present = schema.get("properties", {}), value if isinstance(value, dict) else {}
        if (isinstance(value, dict) or value is ABSENT) and (present or properties) and len(path) < _DEEPEST:
            needed = schema.get("required", [])
            for key in present | properties:
                yield from self._fields(
                    present.get(key, ABSENT),
                    properties.get(key),
                    (*path, key),
                    required=required and key in needed,
                )
            return
        widget, choices = self._widget(value, schema)
        label = ".".join(path) or "Answer"
        title = self._masker.text(schema.get("title", ""))
        hint = self._masker.text(schema.get("description", ""))
        if title and self._titled and len(path) < 2:
            label = title
        elif title and title.lower() != label.replace("_", " ").lower():
            hint = f"{title}. {hint}".strip()
        yield Field("", path, widget, value, label, hint, required, choices)

    def _widget(self, value: Any, schema: dict[str, Any]) -> tuple[str, list[Any]]:
        kind = schema.get("type") if value is ABSENT else _TYPE_NAMES.get(type(value), "number")
        choices = self._masker.value(schema.get("enum", [True, False] if kind == "boolean" else []))
        if choices and (value is ABSENT or _among(value, choices)):
            return "choice", choices
        choices = self._masker.value(_plain(schema.get("items"), self._root).get("enum", []))
        if choices and kind == "array" and (value is ABSENT or all(_among(item, choices) for item in value)):
            return "choices", choices
        if kind in ("number", "integer"):
            return "number", []
        if kind != "string":
            return "json", []
        if value is ABSENT or MARKER.fullmatch(value):
            return "line", []
        mixed_line_ends = "\r\n" in value and "\n" in value.replace("\r\n", "")
        if mixed_line_ends or INVISIBLE.search(value.replace("\r\n", "\n")):
            return "json", []  # a text box would change or hide these
        return ("lines" if "\n" in value or len(value) > 60 else "line"), []

    def value(self) -> Any:
        """The whole value as typed. Look at `has_errors` before using it."""
        result = copy.deepcopy(self._value) if isinstance(self._value, dict) else {}
        for each in self.fields:
            try:
                new = each.value()
            except exact_json.BadJson as error:
                each.error = str(error)
                continue
            if not each.path:
                return None if new is ABSENT else new
            if new is not each.original:
                parent = result
                for key in each.path[:-1]:
                    parent = parent.setdefault(key, {})
                if new is ABSENT:
                    parent.pop(each.path[-1], None)
                else:
                    parent[each.path[-1]] = new
        return result

    @property
    def has_errors(self) -> bool:
        return bool(self.error) or any(each.error for each in self.fields)

    def blame(self, errors: dict[str, str]) -> None:
        """Put each of the workflow's errors, named like `args.amount`, beside its field."""
        for place, message in errors.items():
            path = f"{place.partition('.')[2]}."
            owner = next(
                (f for f in self.fields if not f.path or path.startswith(f"{'.'.join(f.path)}.")), None
            )
            if owner:
                owner.error = f"{owner.error} {message}".strip()
            else:
                self.error = f"{self.error} {path[:-1]}{': ' if path != '.' else ''}{message}".strip()


_TYPE_NAMES = {str: "string", bool: "boolean", list: "array", dict: "object", type(None): "null"}


def _in_words(choice: Any) -> str:
    if isinstance(choice, bool):
        return "yes" if choice else "no"
    return choice if isinstance(choice, str) else as_source(choice)


def _among(value: Any, choices: list[Any]) -> bool:
    return any(type(value) is type(choice) and value == choice for choice in choices)


def _plain(schema: Any, root: Any) -> dict[str, Any]:
    """Follows references and "this or null". Whatever else it cannot follow becomes a JSON field."""
    for _ in range(8):
        if not isinstance(schema, dict):
            return {}
        rest = {key: item for key, item in schema.items() if key not in ("$ref", "anyOf")}
        real = [option for option in schema.get("anyOf", ()) if option != {"type": "null"}]
        if "$ref" in schema:
            target = root
            for key in schema["$ref"].split("/")[1:]:
                target = target.get(key) if isinstance(target, dict) else None
        elif len(real) == 1:
            target = real[0]
        else:
            return schema
        schema = (target if isinstance(target, dict) else {}) | rest
    return {}
