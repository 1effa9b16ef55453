"""Which of a person's clicks was on the element that the agent could not use."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ._steps import Click

_FIELD = {"field", "box", "input"}
_FILLER = {"the", "button", "link", "checkbox", *_FIELD}


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def _essence(name: str) -> list[str]:
    return [word for word in _words(name) if word not in _FILLER]


def selector_meant(name: str, rounds: Sequence[Sequence[Click]]) -> str | None:
    """The selector of the click that the person marked, or else of the one on an element of that name, or
    else of the only click outside text fields, if that was the last thing done.

    In doubt it is None, because a learned selector is used with nobody looking.
    """
    clicks = [click for each in rounds for click in each]
    marked = [click for click in clicks if (click.label or "").casefold() == name.casefold()][-1:]
    named = [click for click in clicks if _essence(click.name) == _essence(name) != []]
    got_it_past = clicks and any(click.is_last and not click.is_field for click in rounds[-1])
    pressed = [click for click in clicks if not click.is_field]
    meant = marked or named or (pressed if got_it_past and _FIELD.isdisjoint(_words(name)) else [])
    selectors = {click.selector for click in meant}
    return selectors.pop() if len(selectors) == 1 else None
