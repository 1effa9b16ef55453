"""What an edit changed."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from reviews.text import exact_json
from reviews.text.differences import figures_in, stretches
from reviews.text.marks import one_line

ABSENT: Any = object()
_MOST_CHANGES, _MOST_PLACES = 10, 6
_SHORT, _BESIDE = 80, 24


class Change(NamedTuple):
    path: str
    before: Any
    after: Any


def changes(before: Any, after: Any, path: str = "") -> Iterator[Change]:
    if before is after:
        return
    prefix = f"{path}." if path else ""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from changes(before.get(key, ABSENT), after.get(key, ABSENT), prefix + key)
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, (old, new) in enumerate(zip(before, after, strict=True)):
            yield from changes(old, new, f"{prefix}{index}")
    elif not is_same(before, after):
        yield Change(path, before, after)


def is_same(one: Any, other: Any) -> bool:
    if one is other or one is ABSENT or other is ABSENT:
        return one is other
    # Compared as text, because in Python 1, 1.0 and True are equal.
    return exact_json.dumps(one, sort_keys=True) == exact_json.dumps(other, sort_keys=True)


def in_words(before: Any, after: Any) -> list[str]:
    """A line for each of the first changes."""
    found = list(changes(before, after))
    more = [f"{len(found) - _MOST_CHANGES} more"] if len(found) > _MOST_CHANGES else []
    return [*map(_line, found[:_MOST_CHANGES]), *more]


def _line(change: Change) -> str:
    name, before, after = (
        "" if value is ABSENT else value if value and isinstance(value, str) else exact_json.dumps(value)
        for value in change
    )
    name = one_line(name, _SHORT)
    if not after:
        return f"{name} removed"
    if not before:
        return f"{name} set to {one_line(after, _SHORT)}"
    if max(len(before), len(after)) <= _SHORT:
        return f"{name} from {one_line(before, 10 * _SHORT)} to {one_line(after, 10 * _SHORT)}"
    return f"{name}: {_difference(before, after)}"


def _difference(before: str, after: str) -> str:
    """Such as `…we refund [$48 → $84] today…`. Where not all fit, changed numbers come first."""
    parts = stretches(before, after)
    places = [at for at, part in enumerate(parts) if part.is_changed]
    shown = sorted(places, key=lambda at: not figures_in(" ".join(parts[at])[:1000]))[:_MOST_PLACES]
    said = []
    for at in sorted(shown):
        old, new = (one_line(side.strip() or side, 2 * _SHORT) for side in parts[at])
        mark = f"{old} → {new}" if old and new else f"added: {new}" if new else f"removed: {old}"
        lead = parts[at - 1].new[-_BESIDE:] if at and at - 2 not in shown else ""
        tail = parts[at + 1].new[:_BESIDE] if at + 1 < len(parts) else ""
        start = "…" * (len(lead) == _BESIDE) + one_line(lead, _SHORT)
        gap = " " * (not all(parts[at]) and bool(start) and not start.endswith(" "))
        said.append(f"{start}{gap}[{mark}]{one_line(tail, _SHORT)}{'… ' * (len(tail) == _BESIDE)}")
    more = f" and {len(places) - len(shown)} more" * (len(places) > len(shown))
    return "".join(said).strip() + more
