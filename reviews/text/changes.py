"""What an edit changed."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from reviews.text import exact_json

ABSENT: Any = object()


class Change(NamedTuple):
    path: str
    before: Any
    after: Any


def changes(before: Any, after: Any, path: str = "") -> Iterator[Change]:
    prefix = f"{path}." if path else ""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from changes(before.get(key, ABSENT), after.get(key, ABSENT), prefix + key)
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, (old, new) in enumerate(zip(before, after, strict=True)):
            yield from changes(old, new, f"{prefix}{index}")
    # Compared as text, because in Python 1, 1.0 and True are equal.
    elif before is ABSENT or after is ABSENT or exact_json.dumps(before) != exact_json.dumps(after):
        yield Change(path, before, after)
