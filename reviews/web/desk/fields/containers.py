"""The fields that hold other fields: a group, a list, and a choice between forms."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from django.http import QueryDict

from reviews.text.changes import ABSENT
from reviews.web.desk.fields.controls import Field


@dataclass(kw_only=True)
class Group(Field):
    """An object, or a tuple with a member for each position."""

    widget = "group"
    members: dict[str, Field]  # in the schema's order
    is_tuple: bool = False
    unshown: set[str] = field(default_factory=set)  # the tags that picking this form has settled

    @property
    def in_order(self) -> list[Field]:
        """For templates, where `members.values` would find an argument named "values"."""
        return list(self.parts().values())

    def bind(self, typed: QueryDict) -> None:
        for each in self.in_order:
            each.bind(typed)

    def parts(self) -> dict[str, Field]:
        return {key: each for key, each in self.members.items() if key not in self.unshown}

    def value(self) -> Any:
        values = {key: each.value() for key, each in self.members.items()}
        given = {key: value for key, value in values.items() if value is not ABSENT}
        if not given and self.original is ABSENT and not self.is_new:
            return ABSENT
        if not self.is_tuple:
            order = self.original if isinstance(self.original, dict) else {}
            return {key: given[key] for key in order | given if key in given}
        for key in values.keys() - given.keys():  # or the items after it would move up
            self.members[key].error = self.members[key].error or "This is required."
        return list(given.values())


@dataclass(kw_only=True)
class Rows(Field):
    """A list. Each row has an id: its index in the original, or one that the page made up when adding it."""

    widget = "rows"
    rows: dict[str, Field]
    new_row: Callable[[str], Field]
    spare: Field  # what the page copies to add a row
    spare_id: str
    _filled: list[Field] = field(default_factory=list)

    @property
    def in_order(self) -> list[tuple[str, Field]]:
        return list(self.rows.items())

    def bind(self, typed: QueryDict) -> None:
        super().bind(typed)
        ids = [each for each in typed.getlist(self.name) if each.isascii() and each.isalnum()]
        self.rows = {each: self.rows.get(each) or self.new_row(each) for each in ids}
        for row in self.rows.values():
            row.bind(typed)

    def parts(self) -> dict[str, Field]:
        return {str(at): row for at, row in enumerate(self._filled)}

    def value(self) -> Any:
        values = [(row, row.value()) for row in self.rows.values()]
        self._filled = [row for row, value in values if value is not ABSENT or row.has_errors()]
        return [value for _, value in values if value is not ABSENT] or self.blank()


@dataclass(kw_only=True)
class Variants(Field):
    """A choice between forms, or between one form and none. The blanks are choices too."""

    widget = "variants"
    forms: list[tuple[str, Field]]
    picked: str  # a form's index, or "blank" and a blank's

    @property
    def options(self) -> list[tuple[str, str]]:
        blanks = [(f"blank{at}", words) for at, (words, _) in enumerate(self.blank_options)]
        return blanks + [(str(at), title) for at, (title, _) in enumerate(self.forms)]

    @property
    def chosen(self) -> Field | None:
        return next((form for at, (_, form) in enumerate(self.forms) if str(at) == self.picked), None)

    def bind(self, typed: QueryDict) -> None:
        self.picked = typed.get(self.name, self.picked)
        self.blank_picked = self.picked.removeprefix("blank")
        for _, form in self.forms:
            form.bind(typed)

    def value(self) -> Any:
        return self.chosen.value() if self.chosen else self.blank()

    def has_errors(self) -> bool:
        return bool(self.error) or bool(self.chosen and self.chosen.has_errors())

    def blame(self, path: str, message: str) -> None:
        if self.chosen:
            self.chosen.blame(path, message)
        else:
            super().blame(path, message)
