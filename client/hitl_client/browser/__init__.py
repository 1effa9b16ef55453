"""For agents that drive a browser with Playwright: a whole handoff in one call, and learned selectors."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING

try:
    from playwright import async_api, sync_api
except ImportError as error:
    raise ImportError(f"hitl_client.browser needs the `playwright` extra of hitl-client: {error}") from error

from ..client import BaseClient
from . import _driving, _handoff, _locating
from ._handoff import HandoffOptions, Past

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Past", "get_past", "get_past_async", "locate", "locate_async"]


def get_past(
    client: BaseClient,
    page: sync_api.Page,
    blocker: str,
    instructions: str,
    *,
    until: str | Callable[[sync_api.Page], object] | None = None,
    **options: Unpack[HandoffOptions],
) -> Past:
    """Have a person get `page` past a captcha, login or consent wall. Anything less raises NotApproved.

    It sends a screenshot, carries out the person's steps, and comes back with a new screenshot until they say
    that it is past. With `until`, a selector or a function of the page, it ends when that holds.
    """
    return _driving.run(
        client, page, _handoff.get_past(client, page, blocker, instructions, until, **options)
    )


async def get_past_async(
    client: BaseClient,
    page: async_api.Page,
    blocker: str,
    instructions: str,
    *,
    until: str | Callable[[async_api.Page], Awaitable[object] | object] | None = None,
    **options: Unpack[HandoffOptions],
) -> Past:
    """`get_past` for Playwright's async API."""
    script = _handoff.get_past(client, page, blocker, instructions, until, **options)
    return await _driving.run_async(client, page, script)


def locate(
    client: BaseClient, page: sync_api.Page, ui_ref: Mapping[str, str], *, timeout: float = 5
) -> sync_api.Locator | None:
    """Find an element by its learned selector or its own. None if neither shows within `timeout` seconds."""
    selector = _driving.run(client, page, _locating.selector_of(client, page, ui_ref, timeout))
    return page.locator(selector) if selector else None


async def locate_async(
    client: BaseClient, page: async_api.Page, ui_ref: Mapping[str, str], *, timeout: float = 5
) -> async_api.Locator | None:
    """`locate` for Playwright's async API."""
    selector = await _driving.run_async(client, page, _locating.selector_of(client, page, ui_ref, timeout))
    return page.locator(selector) if selector else None
