"""Carrying out a person's steps on the page that they saw, and on no other."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from playwright.sync_api import Error

from .._exchange import Deadline
from ._driving import Page, Script
from ._locating import POLL_MS
from ._picture import Picture

# A page has settled once none of the calls that the steps set off has been open for this many seconds.
QUIET_BETWEEN_STEPS = 0.1
QUIET_AT_THE_END = 0.4

_IS_THE_TARGET = "(all, seen) => all.length === 1 && all[0] === seen.target"
_CHANGED = "the page was no longer as in the picture"


@dataclass(frozen=True)
class Click:
    """What was under a click on the picture."""

    name: str
    is_field: bool
    label: str | None  # what the person called it
    selector: str | None
    is_last: bool  # of its round's steps


class _Stopped(Exception):
    """Says why a step was not carried out. It never quotes the step's text."""


@dataclass
class Replay:
    page: Page
    picture: Picture
    settle: float
    own_selector: str | None
    clicks: list[Click] = field(default_factory=list)
    _open_calls: set[object] = field(default_factory=set)

    def run(self, steps: Sequence[Mapping[str, Any]]) -> Script[str | None]:
        """Returns None if all were carried out, or else a sentence about where they stopped."""
        if any(step.get("secret") and step.get("text") is None for step in steps):
            return "No step was carried out, because the secret text had been erased. Please type it again."
        with self._watching_calls():
            trouble = yield from self._in_order(steps)
            yield from self._settle(QUIET_AT_THE_END)
        return trouble

    def _in_order(self, steps: Sequence[Mapping[str, Any]]) -> Script[str | None]:
        for index, step in enumerate(steps):
            try:
                if index:
                    yield from self._settle(QUIET_BETWEEN_STEPS)
                after_click = index > 0 and steps[index - 1]["type"] == "click"
                yield from self._take(step, after_click=after_click, is_last=index == len(steps) - 1)
            except _Stopped as stopped:
                return f"I stopped before step {index + 1}, because {stopped}."
            except Error:  # its message can quote what was typed
                return f"Step {index + 1} failed in the browser, and I stopped there."
        return None

    def _take(self, step: Mapping[str, Any], *, after_click: bool, is_last: bool) -> Script[None]:
        if step["type"] not in ("scroll", "confirm") and not (yield from self._ask("isCurrent")):
            raise _Stopped(_CHANGED)
        match step:
            case {"type": "click", "x": x, "y": y}:
                yield from self._click(x, y, step.get("label"), is_last=is_last)
            case {"type": "click", "selector": str(selector)}:
                yield self.page.locator(selector).click(timeout=max(self.settle, 1) * 1000)
            case {"type": "type", "text": str(text)}:
                if field := step.get("selector"):
                    yield self.page.locator(field).focus(timeout=max(self.settle, 1) * 1000)
                yield from self._type(text, replacing=after_click or bool(field))
            case {"type": "key_press", "text": str(key)}:
                yield self.page.keyboard.press(key)
            case {"type": "scroll"}:
                yield from self._scroll(step.get("x", 0), step.get("y", 0))
            case {"type": "confirm"}:
                pass
            case _:
                raise _Stopped(f"I cannot carry out such a step ({step['type']})")

    def _ask(self, method: str, argument: object = None) -> Script[Any]:
        try:
            return (
                yield self.picture.seen.evaluate(f"(seen, argument) => seen.{method}(argument)", argument)
            )
        except Error:  # another document has taken its place
            raise _Stopped(_CHANGED) from None

    def _click(self, x: float, y: float, label: str | None, *, is_last: bool) -> Script[None]:
        if not (found := (yield from self._ask("aim", self.picture.point(x, y)))):
            raise _Stopped(_CHANGED)
        selector = yield from self._first_that_works(found["selectors"])
        yield self.page.mouse.click(found["x"], found["y"])
        self.clicks.append(Click(found["name"], found["isField"], label, selector, is_last))

    def _first_that_works(self, selectors: Sequence[str]) -> Script[str | None]:
        """The agent's own comes first: while that works there is nothing to learn."""
        for selector in [self.own_selector, *selectors] if self.own_selector and selectors else selectors:
            with contextlib.suppress(Error):
                if (yield self.page.locator(selector).evaluate_all(_IS_THE_TARGET, self.picture.seen)):
                    return selector
        return None

    def _type(self, text: str, *, replacing: bool) -> Script[None]:
        if not (yield from self._ask("takesText")):
            raise _Stopped("no field was selected. Click the field first")
        if replacing:  # nobody can delete an earlier try on a picture
            yield self.page.keyboard.press("ControlOrMeta+a")
        yield self.page.keyboard.type(text)

    def _scroll(self, right: float, down: float) -> Script[None]:
        if not (right or down):
            return
        if not self.clicks and (size := self.page.viewport_size):
            yield self.page.mouse.move(size["width"] / 2, size["height"] / 2)
        yield self.page.mouse.wheel(right, down)

    @contextlib.contextmanager
    def _watching_calls(self) -> Iterator[None]:
        def opened(call: Any) -> None:
            if call.resource_type in ("document", "xhr", "fetch", "script", "stylesheet", "image"):
                self._open_calls.add(call)

        def closed(call: Any) -> None:
            self._open_calls.discard(call)

        page: Any = self.page
        listeners = {"request": opened, "requestfinished": closed, "requestfailed": closed}
        for event, listener in listeners.items():
            page.on(event, listener)
        try:
            yield
        finally:
            for event, listener in listeners.items():
                page.remove_listener(event, listener)

    def _settle(self, quiet_for: float) -> Script[None]:
        settling, quiet = Deadline.after(self.settle), Deadline.after(quiet_for)
        while settling.seconds_left and quiet.seconds_left:
            yield self.page.wait_for_timeout(POLL_MS)
            if self._open_calls:
                quiet = Deadline.after(quiet_for)
        self._open_calls.clear()  # one that never ends is waited for once
