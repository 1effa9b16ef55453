"""A whole form: its fields, what was typed into them, and the value that results."""

from contextlib import suppress
from typing import Any

from django.http import QueryDict

from reviews.text.changes import ABSENT
from reviews.text.masking import Masker
from reviews.web.desk.fields.building import Builder, Place, numbered
from reviews.web.desk.fields.containers import Group
from reviews.web.desk.fields.controls import Field, Json
from reviews.web.desk.fields.shapes import TooLarge

_DEPTHS = (6, 4, 3, 2, 1)


class TypedFields:
    """Fields for a value. An answer starts from its defaults; arguments change only where edited."""

    def __init__(
        self,
        value: Any,
        schema: Any,
        masker: Masker,
        typed: QueryDict | None,
        *,
        is_answer: bool = False,
        as_json: bool = False,
    ) -> None:
        self.root, builder = _built(value, schema, masker, () if as_json else _DEPTHS, is_answer=is_answer)
        if typed and "fields-shown" in typed:
            if builder:
                builder.lift_limits()  # the rows that a person adds must not change the form under them
            self.root.bind(typed)

    @property
    def is_group(self) -> bool:
        return isinstance(self.root, Group)

    def value(self) -> Any:
        """The whole value as typed. Look at `has_errors` before using it."""
        value = self.root.value()
        return None if value is ABSENT else value

    @property
    def has_errors(self) -> bool:
        return self.root.has_errors()

    def blame(self, errors: dict[str, str]) -> None:
        """Put each of the workflow's errors, named like `args.amount`, beside its field."""
        for place, message in errors.items():
            self.root.blame(place.partition(".")[2], message)


def _built(
    value: Any, schema: Any, masker: Masker, depths: tuple[int, ...], *, is_answer: bool
) -> tuple[Field, Builder | None]:
    """The deepest form that is not too large, or else one box of JSON."""
    label = "Answer" if is_answer else "Arguments"
    for deepest in depths:
        with suppress(TooLarge):
            builder = Builder(schema, masker, titled=is_answer, deepest=deepest)
            root = Place(numbered("field"), label=label, is_new=is_answer)
            return builder.field(value, schema, root), builder
    return Json(name="field-0", original=value, label=label), None
