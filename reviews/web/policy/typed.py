"""Values as people type them, and conditions as rows of a form."""

import re
from dataclasses import dataclass, field
from typing import Any, Self

from django.http import QueryDict
from pydantic import ValidationError

from reviews.policy.conditions import ORDERINGS, type_of
from reviews.policy.problems import problems
from reviews.policy.schema import Condition
from reviews.text import exact_json

TYPES = {"": "Automatic", "text": "Text", "number": "Number", "boolean": "True or false"}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?")


def read_value(text: str, kind: str = "") -> Any:
    """With no `kind`, what looks like a number or like true or false is taken for one."""
    word = text.strip().lower()
    if kind in ("", "number") and (number := _NUMBER.fullmatch(word)):
        return float(word) if number[1] or number[2] else int(word)
    if kind in ("", "boolean") and word in ("true", "false"):
        return word == "true"
    if kind == "number":
        raise ValueError(f'"{text}" is not a number; write it like 50 or 1200.75')
    if kind == "boolean":
        raise ValueError(f'"{text}" is neither true nor false')
    return text


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


@dataclass
class ConditionRow:
    arg: str = ""
    op: str = "=="
    type: str = ""
    value: str = ""
    error: str = field(default="", compare=False)

    @classmethod
    def showing(cls, condition: Condition) -> Self:
        values = condition.value if isinstance(condition.value, tuple) else (condition.value,)
        kinds = {type_of(value) or "" for value in values}
        text = "\n".join(value if isinstance(value, str) else exact_json.dumps(value) for value in values)
        return cls(condition.arg, condition.op, kinds.pop() if len(kinds) == 1 else "", _unix_lines(text))

    @classmethod
    def all_in(cls, data: QueryDict) -> list[Self]:
        columns = [data.getlist(name) for name in ("arg", "op", "type", "value")]
        rows = [cls(*map(_unix_lines, cells)) for cells in zip(*columns, strict=False)]
        return [row for row in rows if row.arg.strip() or row.value.strip()]

    @property
    def height(self) -> int:
        return min(self.value.count("\n") + 1, 8)

    def read(self, earlier: tuple[Condition, ...]) -> Condition | None:
        """None, with `error` set, if it is wrong."""
        for condition in earlier:
            if self == self.showing(condition):
                return condition  # a file can say things that a form cannot, such as ["1", 1]
        try:
            return Condition(arg=self.arg, op=self.op, value=self._value())
        except ValidationError as error:
            place, cause = problems(error)[0]
            self.error = f"the argument {cause}" if place == ("arg",) else cause
        except ValueError as error:
            self.error = str(error)
        return None

    def _value(self) -> Any:
        if not self.value and self.type != "text":
            raise ValueError("give a value, or choose the type Text to mean empty text")
        if self.op == "shell_only":
            return lines_of(self.value)
        if self.op == "in":
            return [read_value(line, self.type) for line in lines_of(self.value)]
        text = self.value.strip("\n") if self.op in ("contains", "matches") else self.value.strip()
        if "\n" in text:
            raise ValueError('give one value; for several, choose "is one of" or add a rule')
        if self.op in ("glob", "matches"):
            return text
        return read_value(text, "number" if self.op in ORDERINGS else self.type)


def _unix_lines(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)
