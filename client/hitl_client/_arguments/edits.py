"""Putting the approved JSON back into the Python values that it was made from.

What was left alone is the very object that went out. Only the containers around an edit are made anew.
"""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from .records import Record, is_root_model, record_of
from .validators import Kept
from .view import BINARY, SEQUENCES, View, is_secret, read_scalar, revealed, same_json

_NOTHING: Any = object()
_FARTHEST_MOVE = 100  # places; it keeps the pairing of a long list's items linear
PLAIN = (type(None), int, float, str, list, dict)


class NotEditable(ValueError):
    """JSON does not say enough about this value to make another like it."""


@dataclass(frozen=True)
class _Final:
    """A value that is ready to run. What is not wrapped in this still waits for a validator."""

    value: Any


def as_approved(own: Any, approved: Any, view: View, checked: bool = False) -> Any:
    """`own`, changed to what `approved` says. Raises whatever its classes raise to refuse that."""
    return _unwrapped(_Planner(view).plan(own, approved, checked))


def is_editable(value: Any) -> bool:
    return not isinstance(value, Mapping) or all(type(key) is str for key in value)


class _Planner:
    """Tells what was left alone from what was edited. An edit under a validator stays JSON for now."""

    def __init__(self, view: View) -> None:
        self._view = view

    def plan(self, own: Any, approved: Any, checked: bool) -> Any:
        # Looked at afresh: the caller's object may have been changed while the reviewer read it.
        if self._is_shown_as(own, approved, checked):
            return _Final(own)
        if is_root_model(own):
            approved = {"root": approved}
        if isinstance(approved, dict) and (record := record_of(own, checked)):
            return self._record(record, approved, checked)
        # Plain JSON can replace plain JSON, and a validator takes anything. A date cannot become a list.
        free = checked or own is _NOTHING or isinstance(own, PLAIN)
        if isinstance(approved, dict) and (free or isinstance(own, Mapping)):
            return self._mapping(own if isinstance(own, Mapping) else {}, approved, checked)
        if isinstance(approved, list) and (free or isinstance(own, SEQUENCES)):
            return self._sequence(own if isinstance(own, SEQUENCES) else [], approved, checked)
        if (
            not free
            and approved is not None
            and (isinstance(approved, dict | list) or record_of(own, checked))
        ):
            raise ValueError(f"this is no {type(own).__name__}")
        return self._scalar(own, approved, checked)

    def _is_shown_as(self, own: Any, approved: Any, checked: bool) -> bool:
        if isinstance(own, float | Decimal) and type(approved) in (int, float):
            return Decimal(str(own)) == Decimal(str(approved))
        try:
            return own is not _NOTHING and same_json(self._view.show(own, checked), approved)
        except TypeError:
            return False

    def _scalar(self, own: Any, approved: Any, checked: bool) -> Any:
        if isinstance(approved, str) and not isinstance(own, str):
            if approved in self._view.secrets:
                return _Final(self._view.secrets[approved])
            if any(stand_in in approved for stand_in in self._view.secrets):
                raise ValueError("a secret can be kept or replaced, but not changed in part")
            content = own.get_secret_value() if is_secret(own) else own
            if isinstance(content, bytes | bytearray) and approved.startswith(BINARY):
                return read_scalar(approved, content) if checked else _Final(read_scalar(approved, own))
        return approved if checked else _Final(read_scalar(approved, own))

    def _mapping(self, own: Mapping[Any, Any], approved: dict[str, Any], checked: bool) -> Any:
        if not checked and not is_editable(own):
            raise NotEditable("it cannot be edited")
        values = {name: own[key] for name, key in self._view.keys(own, checked).items()}
        plans = {
            name: self.plan(values.get(name, _NOTHING), each, checked) for name, each in approved.items()
        }
        return plans if checked else _Final(_dict_like(own, _unwrapped(plans)))

    def _sequence(self, own: Any, approved: list[Any], checked: bool) -> Any:
        likes = self._counterparts(list(own), approved, checked)
        plans = [self.plan(like, each, checked) for like, each in zip(likes, approved, strict=True)]
        return plans if checked else _Final(_sequence_like(own, _unwrapped(plans)))

    def _counterparts(self, items: list[Any], approved: list[Any], checked: bool) -> list[Any]:
        """A moved item is found again, and an edited one by what it shares. New ones are like the last."""
        shown: dict[int, Any] = {}
        places: dict[str, list[int]] = {}
        for place, item in enumerate(items):
            with contextlib.suppress(TypeError):
                shown[place] = self._view.show(item, checked)
                places.setdefault(repr(shown[place]), []).append(place)
        found = [same.pop(0) if (same := places.get(repr(each))) else None for each in approved]
        left = sorted(set(range(len(items))).difference(found))
        edited = [at for at, place in enumerate(found) if place is None]
        # The closest pairs first; among equals, those that keep the order.
        pairs = sorted(
            (-_shared(shown.get(place), approved[at]), abs(one - other), at, place)
            for one, at in enumerate(edited)
            for other, place in enumerate(left)
            if abs(one - other) <= _FARTHEST_MOVE
        )
        taken: set[int] = set()
        for *_, at, place in pairs:
            if found[at] is None and place not in taken:
                found[at] = place
                taken.add(place)
        last = items[-1] if items else _NOTHING
        return [last if place is None else items[place] for place in found]

    def _record(self, record: Record, approved: dict[str, Any], checked: bool) -> Any:
        shown, computed = self._view.fields(record, checked), self._view.computed(record)
        validated = record.validator is not None
        plans = {
            name: _Final(record.fields[name])
            if name in record.fields and same_json(shown[name], each)
            else self.plan(record.fields.get(name, _NOTHING), each, validated)
            for name, each in approved.items()
            if name not in computed
        }
        try:
            made = _remade(record, plans)
        except Exception as refusal:
            if not checked:
                raise
            return _Refused(plans, type(record.value), refusal)
        for name in approved.keys() & computed.keys():
            if approved[name] not in (computed[name], self._view.computed(made).get(name)):
                raise ValueError(f"{name}: it follows from the other fields, so it cannot be edited")
        return _Final(made.value)


def _shared(one: Any, other: Any) -> int:
    """How many fields two JSON objects have alike."""
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return 0
    return sum(name in other and same_json(value, other[name]) for name, value in one.items())


class _Refused(dict[str, Any]):
    """An edit that its object's class refused. It may yet be meant for another member of a union."""

    def __init__(self, plans: dict[str, Any], by: type, refusal: Exception) -> None:
        super().__init__(plans)
        self.by = by
        self.refusal = refusal


def _remade(record: Record, plans: dict[str, Any]) -> Record:
    kept = {name for name, plan in plans.items() if _is_own(plan, record.fields.get(name, _NOTHING))}
    # Copies, since a validator may change its input in place.
    copies = _mapped(plans, lambda value: _Final(_copied(value)))
    leaves = list(_leaves(copies))
    # Small numbers are shared objects, so one that was typed can have the `id` of one that was not.
    items = {id(each.value) for each in leaves if isinstance(each, _Final)} - set(map(id, leaves))
    try:
        made = record.remade(_unwrapped(copies), Kept(kept, items))
    except Exception:
        if refused := next((each for each in plans.values() if isinstance(each, _Refused)), None):
            raise refused.refusal from None
        raise
    twice: Mapping[str, Any] = {}
    if record.validator:
        with contextlib.suppress(Exception):
            again = {name: _copied(each) for name, each in made.fields.items()}
            twice = record.remade(again, Kept(kept)).fields
    for name, plan in plans.items():
        made.put(name, _settled(plan, made.fields[name], twice.get(name, _NOTHING)))
    return made


def _is_own(plan: Any, own: Any) -> bool:
    return isinstance(plan, _Final) and plan.value is own


def _settled(plan: Any, once: Any, twice: Any) -> Any:
    """What runs for `plan`, given what validating it gave, and what validating that gave again.

    A validator that tidies (lower case, rounding) gives the same twice, and its result is taken. One that
    converts (euros to cents) does not. The reviewer saw and edited a converted value, so theirs is taken.
    """
    if isinstance(plan, _Final):
        return plan.value
    if isinstance(plan, _Refused) and type(once) is plan.by:
        raise plan.refusal
    tidied = _same(once, twice)
    parts, again = _parts(once), _parts(twice)
    if not isinstance(plan, list | dict):
        return once if tidied or parts or _same(once, plan) else read_scalar(plan, once)
    plans: dict[Any, Any] = dict(enumerate(plan)) if isinstance(plan, list) else plan
    left_alone = {place: each.value for place, each in plans.items() if isinstance(each, _Final)}
    if not plans.keys() <= parts.keys() or (isinstance(plan, list) and len(parts) != len(plan)):
        if tidied and all(any(_same(each, part) for part in parts.values()) for each in left_alone.values()):
            return once
        raise ValueError("its validation would also change what was not edited")
    if not all(_same(each, parts[place]) for place, each in left_alone.items()):
        again = {}  # Its parts were reordered or converted, so they tell only of what type each is.
    values = {
        place: _settled(each, parts[place], again.get(place, _NOTHING)) for place, each in plans.items()
    }
    if isinstance(once, SEQUENCES):
        return _sequence_like(once, list(values.values()))
    if record := record_of(once, checked=True):
        for name, each in values.items():
            record.put(name, each)
        return once
    keys = View().keys(once, checked=True)
    return _dict_like(once, {key: values.get(name, once[key]) for name, key in keys.items()})


def _parts(value: Any) -> Mapping[Any, Any]:
    if isinstance(value, SEQUENCES):
        return dict(enumerate(value))
    if isinstance(value, Mapping):
        return {name: value[key] for name, key in View().keys(value, checked=True).items()}
    record = record_of(value, checked=True)
    return record.fields if record else {}


def _same(one: Any, other: Any) -> bool:
    try:
        return same_json(revealed(one), revealed(other))
    except TypeError:
        return type(one) is type(other) and bool(one == other)


def _mapped(plan: Any, change: Callable[[Any], Any]) -> Any:
    """The plan with `change` made to each value that is ready."""
    if isinstance(plan, list):
        return [_mapped(each, change) for each in plan]
    if isinstance(plan, dict):
        return {name: _mapped(each, change) for name, each in plan.items()}
    return change(plan.value) if isinstance(plan, _Final) else plan


def _unwrapped(plan: Any) -> Any:
    return _mapped(plan, lambda value: value)


def _leaves(plan: Any) -> Iterator[Any]:
    if isinstance(plan, list | dict):
        for each in plan.values() if isinstance(plan, dict) else plan:
            yield from _leaves(each)
    else:
        yield plan


def _copied(value: Any) -> Any:
    with contextlib.suppress(Exception):  # A lock or a connection cannot be copied.
        return copy.deepcopy(value)
    return value


def _sequence_like(like: Any, items: list[Any]) -> Any:
    return like._make(items) if hasattr(like, "_make") else type(like)(items)


def _dict_like(like: Mapping[Any, Any], items: dict[Any, Any]) -> Any:
    if not isinstance(like, dict):
        return items
    made = copy.copy(like)  # A defaultdict keeps its factory.
    made.clear()
    for key, each in items.items():
        made[key] = each
    return made
