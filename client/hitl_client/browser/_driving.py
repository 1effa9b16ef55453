"""Runs one script on either of Playwright's APIs.

A script is a generator that yields what each call of Playwright returned, and is sent its value: the same
thing with the sync API, and the awaited result with the async one. It may also yield a flow of the client.
"""

from __future__ import annotations

import inspect
from collections.abc import Generator
from typing import Any, TypeVar

from playwright import async_api, sync_api

from .._connection import Stepper
from ..client import BaseClient

T = TypeVar("T")
Script = Generator[Any, Any, T]
Page = sync_api.Page | async_api.Page


def run(client: BaseClient, page: Page, script: Script[T]) -> T:
    if isinstance(page, async_api.Page):
        raise TypeError("This page is of Playwright's async API. Use `get_past_async` or `locate_async`.")
    stepper = Stepper(script)
    for step in stepper:
        try:
            stepper.succeeded(client._connection.run(step) if inspect.isgenerator(step) else step)
        except BaseException as error:
            stepper.failed(error)
    return stepper.result


async def run_async(client: BaseClient, page: Page, script: Script[T]) -> T:
    if isinstance(page, sync_api.Page):
        raise TypeError("This page is of Playwright's sync API. Use `get_past` or `locate`.")
    stepper = Stepper(script)
    for step in stepper:
        try:
            begun: Any = client._connection.arun(step) if inspect.isgenerator(step) else step
            stepper.succeeded(await begun if inspect.isawaitable(begun) else begun)
        except BaseException as error:
            stepper.failed(error)
    return stepper.result
