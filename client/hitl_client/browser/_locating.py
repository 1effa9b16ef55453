"""Finding an element by the selector that was learned for it, or by the agent's own."""

from __future__ import annotations

from collections.abc import Mapping
from urllib.parse import urlsplit

from playwright.sync_api import Error

from .. import _routes
from .._exchange import Deadline, log
from ..client import BaseClient
from ..errors import HitlError
from ._driving import Page, Script

POLL_MS = 50


def check_ui_ref(ui_ref: Mapping[str, str]) -> None:
    if not (isinstance(ui_ref, Mapping) and ui_ref.get("name") and {*ui_ref} <= {"name", "selector", "site"}):
        raise ValueError("`ui_ref` is a mapping with a `name`, and optionally a `selector` and a `site`.")


def with_site(ui_ref: Mapping[str, str], url: str) -> dict[str, str]:
    """The site is the page's host, unless the agent names one."""
    return {**ui_ref, "site": ui_ref.get("site") or urlsplit(url).netloc.rpartition("@")[2] or "local"}


def selector_of(
    client: BaseClient, page: Page, ui_ref: Mapping[str, str], timeout: float
) -> Script[str | None]:
    """The first selector to name exactly one element, and that one visible."""
    check_ui_ref(ui_ref)
    candidates = yield from _candidates(client, with_site(ui_ref, page.url), page)
    deadline = Deadline.after(timeout)
    while candidates:
        for selector in candidates:
            if (yield page.locator(selector).count()) == 1 and (yield page.locator(selector).is_visible()):
                return selector
        if not deadline.seconds_left:
            break
        yield page.wait_for_timeout(POLL_MS)
    return None


def _candidates(client: BaseClient, ui_ref: Mapping[str, str], page: Page) -> Script[list[str]]:
    own = [ui_ref["selector"]] if ui_ref.get("selector") else []
    try:
        artifacts = yield _routes.artifacts(
            client._defaults, "ui_ref_update", site=ui_ref["site"], within=_routes.BEST_EFFORT_SECONDS
        )
    except HitlError as error:
        log.warning("Learned selectors could not be looked up. %s", error)
        return own
    learned = next((each for each in artifacts if each["ui_ref"]["name"] == ui_ref["name"]), None)
    if not learned or not (yield from _is_readable(page, selector := learned["ui_ref"]["selector"])):
        return own
    # An own selector that is not the one which failed has been mended since.
    return [selector, *own] if [learned.get("from")] == own else [*own, selector]


def _is_readable(page: Page, selector: str) -> Script[bool]:
    """A learned selector may have been typed by a person."""
    try:
        yield page.locator(selector).count()
    except Error:
        log.warning("Playwright cannot use the learned selector %r.", selector)
        return False
    return True
