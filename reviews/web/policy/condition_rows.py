"""A rule's conditions as rows of its form."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Self

from django.http import QueryDict
from pydantic import ValidationError

from reviews.policy.problems import in_form_words, problems
from reviews.triage import digits
from reviews.triage.conditions import COMPARES_VALUES, ORDERINGS, type_of
from reviews.triage.schema import Condition
from reviews.web.policy.typed import lines_of, read_value, unquoted

TYPES = {"": "Automatic", "text": "Text", "number": "Number", "boolean": "True or false"}
_TAKES_A_LIST = ("in", "shell_only", "shell_runs", "inside", "comes_from")
_THOUSANDS = re.compile(r"-?[0-9]{1,3}(,[0-9]{3})+(\.[0-9]+)?")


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
        row = cls(condition.arg, condition.op, "", _unix_lines("\n".join(map(digits.spelling, values))))
        automatic = replace(row).read(())
        if condition.number_or_text or len(kinds) > 1 or str(automatic) == str(condition):
            return row
        return replace(row, type=kinds.pop())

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
            return self._condition()
        except ValidationError as error:
            place, cause = problems(error)[0]
            self.error = f"the argument {cause}" if place == ("arg",) else in_form_words(cause)
        except ValueError as error:
            self.error = str(error)
        return None

    def _condition(self) -> Condition:
        is_blank = not self.value.strip() and (self.op != "contains" or not self.value)
        # An empty list has a complaint of its own.
        if is_blank and self.type != "text" and self.op not in _TAKES_A_LIST:
            raise ValueError("give a value, or choose the type Text to mean empty text")
        texts = self._texts()
        values = list(map(self._value, texts))
        # Nobody has said whether the tool sends these digits as a number or as text, so take both.
        is_open = not self.type and self.op in COMPARES_VALUES
        either = is_open and any(digits.number_in(text) is not None for text in texts)
        value = values if self.op in _TAKES_A_LIST else values[0]
        return Condition(arg=self.arg, op=self.op, value=value, number_or_text=either)

    def _texts(self) -> list[str]:
        if self.op not in _TAKES_A_LIST:
            text = self.value.strip("\n") if self.op in ("contains", "matches") else self.value.strip()
            if "\n" in text:
                raise ValueError('give one value; for several, choose "is one of" or add a rule')
            return [text]
        lines = lines_of(self.value)
        if len(lines) != 1 or self.type == "text":
            return lines
        if _THOUSANDS.fullmatch(lines[0]):
            raise ValueError(f'"{lines[0]}" may be one number or several; put each on a line, with no commas')
        return lines_of(lines[0].replace(",", "\n"))

    def _value(self, text: str) -> Any:
        if self.op in ORDERINGS:
            return read_value(text, "number")
        if self.op == "comes_from":
            return unquoted(text).lower()
        if self.op not in COMPARES_VALUES:
            return unquoted(text) if self.op == "inside" else text
        if self.type:
            return read_value(text, self.type)
        if self.op == "contains":
            return text  # quotes and "true" are what is looked for
        value = read_value(text)
        # As a number, 1.10 would lose the spelling that a text is compared with.
        is_respelt = type_of(value) == "number" and digits.spelling(value) != text
        return unquoted(text) if is_respelt or isinstance(value, str) else value


def _unix_lines(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)
