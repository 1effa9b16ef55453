"""The one vocabulary of arguments: how they are flattened, and what each value is to its call."""

import re
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from reviews.inspection.shell.options import named
from reviews.text import exact_json
from reviews.text.masking.names import is_prose, says_what_runs, words_of

# Not "30,50" or "1.000", which mean different numbers in different countries.
NUMBER = re.compile(
    r"\s*(?P<before>[$€£]?)\s*(?![-+]?[1-9]\d{0,2}\.\d{3}(?!\d))"
    r"(?P<digits>[-+]?(?:\d{1,3}(?:[,_]\d{3}){1,10}|\d{1,31})(?:\.\d{0,30})?(?:[eE][-+]?\d{1,2})?)"
    r"\s*(?P<after>[A-Z]{3}|[$€£%]|)\s*"
)
_AMOUNT = re.compile(r"(?:[A-Z]{3} |[A-Z]{0,2}[$€£¥₹] ?)?[-+]?\.?\d[\d.,_'\s]*(?:[^\W\d]{1,10}|[$€£¥₹%])?")
_LIKE_AN_ID = re.compile(r"(?=\S*\d)#?\w[\w#/:.-]{1,99}")


_QUANTITIES = named(
    "amount total subtotal sum price cost fee quantity qty count limit cent dollar euro usd eur gbp credit "
    "balance budget discount refund tip tax percent percentage rate size weight length max maximum min "
    "minimum replica seat night point timeout duration delay ms second minute hour day week byte value"
)
_UNITS = named("currency unit")
_IDS = named("id uuid guid zip postcode sku ref reference slug sha arn no nr")
# A value under one of these names says which one is meant.
_THINGS = named(
    "record customer client contact lead deal order invoice payment charge subscription booking reservation "
    "issue ticket case pr project repo repository owner org organization company team group tenant "
    "workspace board document page product item table database bucket cluster service instance namespace "
    "environment branch file path folder key name"
)
_RECIPIENTS = named(
    "to cc bcc recipient email phone channel payee beneficiary iban wallet account destination address "
    "host hostname domain server url endpoint"
)
# These name a recipient as `user` or `user_id`, but not as `user_message`.
_PARTIES = _RECIPIENTS | named("user username receiver assignee chat room mobile")
_NAMING = named("id uuid name number login handle")


class Role(Enum):
    RECIPIENT = auto()  # a person, an account or a host
    ID = auto()  # says which thing: it is the same or it is not
    AMOUNT = auto()  # more of it is more
    NUMBER = auto()  # its name does not tell whether it is an id or an amount
    UNIT = auto()
    CODE = auto()  # a command or a query
    TEXT = auto()  # and anything else, such as true or null


class Node(NamedTuple):
    """A value somewhere in a call's arguments."""

    steps: tuple[str | int, ...]
    value: Any

    @property
    def is_leaf(self) -> bool:
        return not (isinstance(self.value, Mapping | list) and self.value)

    @property
    def path(self) -> str:
        """As a rule names it, such as `items.0.sku`."""
        return ".".join(str(step) or '""' for step in self.steps)

    @property
    def name(self) -> str:
        """The same for each item of a list, such as `items.sku`.

        A key that could pass for a path is quoted.
        """
        keys = (step for step in self.steps if isinstance(step, str))
        return ".".join(k if k and "." not in k and "#" not in k else exact_json.dumps(k) for k in keys)

    @property
    def role(self) -> Role:
        by_name, value = role_by_name(self.name), self.value
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            return Role.TEXT
        if by_name is Role.AMOUNT and isinstance(value, str):
            if _last_word(self.name) != "value" and any(map(str.isdigit, value[:100])):
                return Role.AMOUNT
        elif by_name and (isinstance(value, str) or by_name not in (Role.TEXT, Role.CODE)):
            return by_name
        if not isinstance(value, str):
            return Role.NUMBER if isinstance(value, int) else Role.AMOUNT
        if len(value) <= 100 and (_AMOUNT.fullmatch(value.strip()) or NUMBER.fullmatch(value)):
            return Role.NUMBER if value.strip().isalnum() else Role.AMOUNT
        return Role.ID if _LIKE_AN_ID.fullmatch(value.strip()) else Role.TEXT


def nodes(value: Any, steps: tuple[str | int, ...] = ()) -> Iterator[Node]:
    """Every value in the arguments, each list and object before its parts."""
    if steps:
        yield Node(steps, value)
    if isinstance(value, Mapping | list):
        for step, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from nodes(item, (*steps, step))


def leaves(args: Mapping[str, Any]) -> Iterator[Node]:
    return (node for node in nodes(args) if node.is_leaf)


def role_by_name(name: str) -> Role | None:
    return _role_by_name(name[-128:])


@lru_cache(maxsize=4096)
def _role_by_name(name: str) -> Role | None:
    own = name.rpartition(".")[2]
    words, last = _words(own), _last_word(name)
    party = [word for word in _words(name) if word not in _NAMING][-1:]
    if _RECIPIENTS.intersection(words) or _PARTIES.intersection(party):
        return Role.RECIPIENT
    if last in _IDS or (last in ("number", "code") and len(words) > 1):
        return Role.ID
    if says_what_runs(own):
        return Role.CODE
    if last in _THINGS and not {"max", "min", "num", "total", "per"}.intersection(words):
        return Role.ID
    if last in _UNITS:
        return Role.UNIT
    if last in _QUANTITIES or _QUANTITIES.intersection(words[:1]) - {"refund", "value", "credit"}:
        return Role.TEXT if is_prose(own) else Role.AMOUNT
    return Role.TEXT if is_prose(own) else None


def _words(name: str) -> list[str]:
    return [word if word in ("address", "ms") else word.removesuffix("s") for word in words_of(name[-64:])]


def _last_word(name: str) -> str:
    return "".join(_words(name.rpartition(".")[2])[-1:])
