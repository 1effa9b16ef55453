"""The text that a person marked as secret. One handoff remembers it, to keep it out of what is sent."""

from __future__ import annotations

import re
from dataclasses import replace

from ..result import Result

# Anything shorter is in every text.
LEAST_LENGTH = 3


def _plain(text: str) -> str:
    """Pages regroup a code, or put it in capitals."""
    return re.sub(r"[\s-]", "", text).casefold()


class Secrets:
    def __init__(self) -> None:
        self._texts: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._texts)

    def take_from(self, result: Result) -> Result:
        """Remember the secret text of its steps, and return the result without it."""
        if not result.steps:
            return result
        self._texts |= {_plain(step.get("text") or "") for step in result.steps if step.get("secret")} - {""}
        steps = [{**step, "text": None} if step.get("secret") else step for step in result.steps]
        return replace(result, steps=steps)

    def are_in(self, text: str) -> bool:
        plain = _plain(text)
        return any(secret in plain for secret in self._texts if len(secret) >= LEAST_LENGTH)

    def hold(self, text: str) -> bool:
        """Whether the text is a part of one, as in a box for each digit of a code."""
        plain = _plain(text)
        return bool(plain) and any(plain in secret for secret in self._texts)
