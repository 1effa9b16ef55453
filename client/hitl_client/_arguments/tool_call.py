"""The arguments of a framework's tool call, as the adapters send them and get them back."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from typing import Any

from .._waiting import unusable_args
from ..errors import NotApproved
from ..result import Result
from .edits import as_approved
from .records import Record
from .schemas import fitted
from .validators import reason_of
from .view import View, same_json


class ValidatedArguments:
    """What the tool's validation made of the model's arguments: the values that it will be called with."""

    def __init__(
        self, tool: str, record: Record, sent: Any = None, *, hidden: Collection[str] = (), only: str = ""
    ) -> None:
        """`sent` is what the model wrote. `hidden` fields are the framework's own to fill in.

        `only` names a sole parameter that is shown without its name, as the tool's schema has it.
        """
        self._tool = tool
        self._record = record
        self._only = only
        self._view = View()
        for name, value in record.fields.items():
            if isinstance(value, Iterator):  # Pydantic makes a lazy one of an `Iterable`.
                record.fields[name] = list(value)
                record.put(name, record.fields[name])
        try:
            whole = self._view.show(record, checked=True)
        except TypeError as error:
            raise unusable_args(tool, error) from error
        self.hidden = {name: whole.pop(name) for name in hidden}
        self.shown: dict[str, Any] = _with_numbers_as_sent(whole[only] if only else whole, sent)

    def for_review(self, schema: Mapping[str, Any]) -> dict[str, Any]:
        """The call's part in a request, given the tool's schema."""
        return {
            "args": self.shown,
            "args_schema": fitted(schema, self.shown),
            "withheld": self._view.withheld,
        }

    def as_approved(self, result: Result) -> Any:
        """The record's object with the reviewer's edit, which passes the tool's own checks."""
        if same_json(result.args, self.shown):
            return self._record.value
        approved = {self._only: result.args} if self._only else {**result.args, **self.hidden}
        try:
            return as_approved(self._record, approved, self._view)
        except Exception as error:
            raise self.refused(error, result) from error

    def refused(self, error: Exception, result: Result) -> NotApproved:
        cause = f"the tool refuses a reviewer's edit of them: {reason_of(error)}"
        return unusable_args(self._tool, cause, result)


def _with_numbers_as_sent(shown: Any, sent: Any) -> Any:
    """A `Decimal` is shown as text, but where the model wrote a number, rules must still find one."""
    if isinstance(shown, dict) and isinstance(sent, dict):
        return {name: _with_numbers_as_sent(each, sent.get(name)) for name, each in shown.items()}
    if isinstance(shown, list) and isinstance(sent, list) and len(shown) == len(sent):
        return list(map(_with_numbers_as_sent, shown, sent))
    with contextlib.suppress(ArithmeticError):
        if isinstance(shown, str) and type(sent) in (int, float) and Decimal(shown) == Decimal(str(sent)):
            return sent
    return shown
