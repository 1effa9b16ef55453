"""A whole handoff: a picture, the person's steps, and a new picture, until the page is past its blocker."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

from playwright.sync_api import Error

from .. import _routes, _waiting
from .._exchange import Deadline
from .._heard import Heard
from ..client import BaseClient
from ..errors import ApiError, NotApproved, Unreachable
from ..result import Result
from . import _picture
from ._driving import Page, Script
from ._locating import POLL_MS, check_ui_ref, with_site
from ._secrets import Secrets
from ._steps import Click, Replay
from ._teaching import selector_meant

Until = str | Callable[[Any], object] | None


class HandoffOptions(TypedDict, total=False):
    ui_ref: Mapping[str, str] | None
    live_url: str | None
    full_page: bool
    max_rounds: int
    max_wait: float | None
    settle: float
    # The API's fields. There is no `key`, as each picture is another request.
    summary: str | None
    session: str | None
    risk: str | None
    timeout: float | None
    correlation: Mapping[str, str] | None
    links: Sequence[Mapping[str, str]] | None
    context: Mapping[str, Any] | None
    reasons: Sequence[str] | None


@dataclass(frozen=True)
class Past:
    """The page is past its blocker."""

    requests: list[Result]
    """One for each picture, with the person's `comment`, and without secret text."""
    selector: str | None = None
    """The selector of the `ui_ref`'s element, if a click showed which it is."""
    messages: Sequence[dict[str, str]] = ()
    """What people said to the run meanwhile."""


@dataclass
class _Round:
    result: Result
    had_steps: bool
    clicks: list[Click] = field(default_factory=list)
    trouble: str | None = None


def get_past(
    client: BaseClient,
    page: Page,
    blocker: str,
    instructions: str,
    until: Until,
    *,
    ui_ref: Mapping[str, str] | None = None,
    full_page: bool = False,
    max_rounds: int = 8,
    max_wait: float | None = None,
    settle: float = 5,
    **fields: Any,
) -> Script[Past]:
    if strays := fields.keys() - HandoffOptions.__annotations__.keys():
        raise TypeError(f"get_past() has no option {min(strays)!r}.")
    if max_rounds < 1:
        raise ValueError("`max_rounds` must be 1 or more.")
    if ui_ref is not None:
        check_ui_ref(ui_ref)
        ui_ref = with_site(ui_ref, page.url)
    asking = {"blocker": blocker.strip().lower(), "instructions": instructions, "ui_ref": ui_ref, **fields}
    handoff = _Handoff(client, page, asking, until, full_page, settle)
    try:
        yield from handoff.run(max_rounds, Deadline.after(max_wait))
    except NotApproved as error:
        refusal = error
    except Unreachable as error:
        refusal = _not_past(f"it needs a person, and {error}. You may try again later", "unreachable")
    except ApiError as error:
        refusal = _not_past(f"asking a person failed: {error}", error.code)
    except Error as error:
        refusal = _not_past(f"the browser failed: {handoff.first_line(error)}", "browser_failed")
    else:
        selector = handoff.selector()
        yield from handoff.report(is_past=True, selector=selector)
        return Past([each.result for each in handoff.rounds], selector, handoff.heard.messages)
    if refusal.reason != "unreachable":
        yield from handoff.report(is_past=False)
    refusal.messages = handoff.heard.messages
    raise refusal


def _not_past(why: str, reason: str, result: Result | None = None) -> NotApproved:
    return NotApproved(f"The page is not past its blocker: {why}.", reason, result)


@dataclass
class _Handoff:
    client: BaseClient
    page: Page
    asking: dict[str, Any]
    until: Until
    full_page: bool
    settle: float
    rounds: list[_Round] = field(default_factory=list)
    secrets: Secrets = field(default_factory=Secrets)
    heard: Heard = field(default_factory=Heard)

    def run(self, max_rounds: int, deadline: Deadline) -> Script[None]:
        """Returns only once the page is past."""
        if (yield from self._until_holds(within=0)):
            return
        note = None
        while len(self.rounds) < max_rounds and (deadline.seconds_left or not self.rounds):
            had_steps = yield from self._round(note, deadline)
            if self.until is None and not had_steps:
                return
            if (yield from self._until_holds(within=self.settle)):
                return
            note = self.rounds[-1].trouble or _note(had_steps=had_steps, can_tell=self.until is not None)
        why = f"a person has tried {len(self.rounds)} time(s). Do not work around it"
        raise _not_past(why, "not_past", self.rounds[-1].result)

    def _round(self, note: str | None, deadline: Deadline) -> Script[bool]:
        """Ask once, and carry out the steps. False if there were none: the person says that it is past."""
        picture = yield from self._take_picture()
        result = yield _waiting.handoff(
            self.client._defaults,
            url=_picture.address(picture.href, self.secrets),
            screenshot=picture.image,
            round=len(self.rounds) + 1,
            note=note,
            heard=self.heard,
            max_wait=deadline.seconds_left,
            **self.asking,
        )
        steps = (result.replay and result.steps) or []
        result = self.secrets.take_from(result)
        if result.status != "done":
            raise NotApproved(f"The page is not past its blocker. {result.message}", result.status, result)
        had_steps = any(step["type"] != "confirm" for step in steps)
        self.rounds.append(this := _Round(result, had_steps))
        if had_steps:
            own_selector = (self.asking["ui_ref"] or {}).get("selector")
            replay = Replay(self.page, picture, self.settle, own_selector, this.clicks)
            this.trouble = yield from replay.run(steps)
        with contextlib.suppress(Error):
            yield picture.seen.dispose()
        if self.page.is_closed() and self.until is None:
            raise _not_past("it was closed", "browser_failed", result)
        return had_steps

    def _take_picture(self) -> Script[_picture.Picture]:
        settling = Deadline.after(self.settle)
        while True:
            try:
                return (yield from _picture.take(self.page, self.secrets, full_page=self.full_page))
            except Error:  # as when the page is on its way to another
                if not settling.seconds_left:
                    raise
            yield self.page.wait_for_timeout(POLL_MS)

    def _until_holds(self, within: float) -> Script[bool]:
        settling = Deadline.after(within)
        while self.until is not None:
            try:
                if isinstance(self.until, str):
                    if (yield self.page.locator(f"{self.until} >> visible=true").count()):
                        return True
                elif (yield self.until(self.page)):
                    return True
            except Error:  # the page is on its way to another, unless `until` itself is at fault
                if not self.rounds:
                    raise
            if not settling.seconds_left:
                break
            yield self.page.wait_for_timeout(POLL_MS)
        return False

    def first_line(self, error: Error) -> str:
        line = error.message.partition("\n")[0].rstrip(".")
        return "(its words hold secret text)" if self.secrets.are_in(line) else line

    def selector(self) -> str | None:
        """What the clicks teach. A captcha's steps are only ever a person's, so they teach nothing."""
        if not (ui_ref := self.asking["ui_ref"]) or self.asking["blocker"] == "captcha":
            return None
        selector = selector_meant(ui_ref["name"], [each.clicks for each in self.rounds if each.had_steps])
        return None if selector is None or self.secrets.are_in(selector) else selector

    def report(self, *, is_past: bool, selector: str | None = None) -> Script[None]:
        """Say how each round went. Only one carries the selector, so that a handoff counts once."""
        ending = "The page got past." if is_past else "The page did not get past."
        for each in reversed(self.rounds):
            taught = selector if any(click.selector == selector for click in each.clicks) else None
            selector = None if taught else selector
            detail = ending if each is self.rounds[-1] else f"Another picture followed. {ending}"
            detail = f"{each.trouble or ''} {detail}".strip()
            yield _routes.report(self.client._defaults, each.result, is_past, detail, selector=taught)


def _note(*, had_steps: bool, can_tell: bool) -> str:
    if not had_steps:
        return "You said that it is past, but the page that I need is not there. This is what I see."
    if can_tell:
        return "I carried out the steps, but the page that I need is not there yet. This is what I see."
    return "I carried out the steps. This is what I see now."
