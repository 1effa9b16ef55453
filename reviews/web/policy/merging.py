"""Putting what one admin changed on top of what another saved meanwhile.

Each function takes a value as the form opened with it, as it is now, and as this admin typed it.
"""

from typing import TypeVar

from reviews.web.policy.condition_rows import ConditionRow

T = TypeVar("T")


def names(opened: list[str], now: list[str], typed: list[str]) -> list[str]:
    """Both admins' additions and removals. An empty list means any, so a merge never yields or widens one."""
    merged = [name for name in now if name in typed or name not in opened]
    merged += [name for name in typed if name not in opened and name not in merged]
    return merged if merged and opened and now and typed else typed


def entries(opened: dict[str, T], now: dict[str, T], typed: dict[str, T]) -> dict[str, T]:
    """Both admins' additions, changes and removals, by key."""
    kept = {key: value for key, value in now.items() if key in typed or key not in opened}
    return kept | {key: value for key, value in typed.items() if opened.get(key) != value}


def conditions(
    opened: list[ConditionRow], now: list[ConditionRow], typed: list[ConditionRow]
) -> list[ConditionRow]:
    """Where both changed the same condition, the typed one takes the place of the other's."""
    merged = list(now)
    added = [row for row in typed if row not in opened]
    for old in (row for row in opened if row not in typed):
        mine, theirs = _successor(old, added), _successor(old, [row for row in merged if row not in opened])
        if mine and (replaced := old if old in merged else theirs):
            merged[merged.index(replaced)] = mine
            added.remove(mine)
        elif old in merged:
            merged.remove(old)
    return merged + [row for row in added if row not in merged]


def _successor(old: ConditionRow, rows: list[ConditionRow]) -> ConditionRow | None:
    on_its_argument = [row for row in rows if row.arg.strip() == old.arg]
    # The first sign tells an upper bound from a lower one.
    return min(on_its_argument, key=lambda row: row.op[:1] != old.op[:1], default=None)
