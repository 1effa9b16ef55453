"""Serves `/mcp` straight from ASGI, as the API is served. A call that waits holds no thread and no turn."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from django.db import OperationalError
from django.http import HttpResponse

from reviews.api.gateway import Receive, Scope, Send, read_body, send_response
from reviews.api.turns import in_turn
from reviews.live.waiters import waiters
from reviews.mcp.cancellations import Cancellation, cancel, cancellation_of
from reviews.mcp.methods import Cancelled, Waiting, answer, answer_after, fault_for

T = TypeVar("T")


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    began = time.monotonic()
    if (body := await read_body(receive, send)) is None:
        return
    token = dict(scope["headers"]).get(b"authorization", b"")
    with cancellation_of(token) as cancellation:
        step = await _take_turn(partial(answer, scope, body), token, len(body))
        del body  # arguments can be large, and waiters many
        if isinstance(step, Cancelled):
            cancel(token, step.call_id)
            step = HttpResponse(status=202)
        elif isinstance(step, Waiting):
            if not await _wait(step, began, receive, cancellation):
                return
            is_wanted = not cancellation.came.done()
            step = await _take_turn(partial(answer_after, step, is_wanted=is_wanted), token, 0)
    await send_response(send, step)


async def _take_turn(work: Callable[[], T], token: bytes, body_size: int) -> T | HttpResponse:
    """Always among the writers: whatever reads an approval also spends it."""
    try:
        return await in_turn(work, caller=token, body_size=body_size)
    except OperationalError as error:
        return fault_for(error).response(None)


async def _wait(call: Waiting, began: float, receive: Receive, cancellation: Cancellation) -> bool:
    """False if the client has hung up. Whatever ends the wait, the request stands."""
    cancellation.name(call.call_id)
    hung_up = asyncio.ensure_future(receive())
    try:
        # A decision that came just before the subscription is found by the check of every second.
        with waiters.subscription(call.request_id) as closed:
            any_of: list[asyncio.Future[Any]] = [closed, hung_up, cancellation.came]
            left = max(0, began + call.seconds - time.monotonic())
            await asyncio.wait(any_of, timeout=left, return_when=asyncio.FIRST_COMPLETED)
        return not hung_up.done()
    finally:
        hung_up.cancel()
