"""A call's arguments, flattened into the dotted paths that a rule can name."""

import re
from dataclasses import dataclass, field
from typing import Any, TypeGuard

from reviews.text.marks import INVISIBLE
from reviews.text.masking import MARKER
from reviews.triage.arguments import Role, leaves, role_by_name
from reviews.triage.traits import traits_of

LONGEST_VALUE = 64  # longer text is prose, not one of a set of values

_LONGEST_PATH = 255
_PLAIN_KEY = re.compile(r"[\w$@-][\w$@ -]{0,63}(?<! )")
_HIDDEN_KEY = object()

Scalar = str | int | float | bool


def is_identifier(path: str) -> bool:
    """An order's id may be written in digits, but a larger one is no riskier."""
    return role_by_name(path) in (Role.ID, Role.RECIPIENT)


def is_number(value: Any) -> TypeGuard[int | float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_quotable(value: Scalar) -> bool:
    return not isinstance(value, str) or (len(value) <= LONGEST_VALUE and not INVISIBLE.search(value))


@dataclass
class Arguments:
    paths: set[str] = field(default_factory=set)  # of every value, lists and secrets too
    values: dict[str, Scalar] = field(default_factory=dict)  # holds no secret
    quantities: set[str] = field(default_factory=set)  # the paths that a rule must keep within bounds
    shapes: set[tuple[str, str]] | None = None  # each path with its type; None if a rule cannot name them all
    beyond_rules: bool = False  # there is a quantity at a place that no path can name


def flatten(args: dict[str, Any], masked: dict[str, Any]) -> Arguments:
    """The arguments by path.

    `masked` is `args` as people see it; whatever differs between the two is a secret.
    """
    found = Arguments(shapes=_shapes(args, masked))
    for leaf in leaves(args):
        shown, keys = _shown_at(masked, leaf.steps), [step for step in leaf.steps if isinstance(step, str)]
        if shown is _HIDDEN_KEY or isinstance(leaf.value, dict | list):
            continue
        path = ".".join(keys)
        found.paths.add(path)
        if leaf.value is None or leaf.value != shown:
            continue
        is_a_quantity = leaf.role in (Role.AMOUNT, Role.NUMBER)
        # A path can name the first item of a list, but not every item of one that may grow.
        if (
            len(keys) == len(leaf.steps)
            and len(path) <= _LONGEST_PATH
            and all(map(_PLAIN_KEY.fullmatch, keys))
        ):
            found.values[path] = leaf.value
            found.quantities |= {path} if is_a_quantity else set()
        elif is_a_quantity:
            found.beyond_rules = True
    return found


def _shown_at(shown: Any, steps: tuple[str | int, ...]) -> Any:
    for step in steps:
        if isinstance(step, str) and (step not in shown or MARKER.search(step)):
            return _HIDDEN_KEY
        shown = shown[step]
    return shown


def _shapes(args: dict[str, Any], masked: dict[str, Any]) -> set[tuple[str, str]] | None:
    traits = traits_of(args)
    shown = traits.arguments if masked == args else traits_of(masked).arguments
    is_plain = all(
        path in shown and path.isprintable() and len(path) <= _LONGEST_PATH and not MARKER.search(path)
        for path in traits.arguments
    )
    return traits.shapes if traits.is_complete and is_plain else None
