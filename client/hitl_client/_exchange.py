"""One call to the API, with its retries, and no I/O.

The client's logic is written once, as generators ("flows") that yield the step they need next: a `Call`, a
`Sleep` or an `Await`. A driver, blocking or async, takes the step and sends back what came of it, or throws
what went wrong.
"""

from __future__ import annotations

import json
import logging
import math
import random
import time
from collections.abc import Awaitable, Generator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import httpx

from .errors import ApiError, Unreachable

log = logging.getLogger("hitl_client")

TRY_SECONDS = 15.0
FIRST_PAUSE = 0.1
LONGEST_PAUSE = 3.0


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    params: Mapping[str, Any] | None = None
    content: bytes | None = None
    timeout: float = TRY_SECONDS
    # A call that tidies up after a cancellation must not itself be cancelled.
    shielded: bool = False


@dataclass(frozen=True)
class Sleep:
    seconds: float
    shielded: bool = False


@dataclass(frozen=True)
class Await:
    """For what an async function of the user's returned."""

    awaitable: Awaitable[Any]
    shielded: bool = False

    async def value(self) -> Any:
        return await self.awaitable


T = TypeVar("T")
Step = Call | Sleep | Await
Flow = Generator[Step, Any, T]


@dataclass(frozen=True)
class Deadline:
    at: float

    @classmethod
    def after(cls, seconds: float | None) -> Deadline:
        return cls(math.inf if seconds is None else time.monotonic() + seconds)

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.at - time.monotonic())

    def at_most(self, seconds: float | None) -> Deadline:
        return Deadline(min(self.at, Deadline.after(seconds).at))

    def at_least(self, seconds: float) -> Deadline:
        return Deadline(max(self.at, Deadline.after(seconds).at))


def post(path: str, body: Mapping[str, Any]) -> Call:
    """A call with a JSON body.

    Raises TypeError or ValueError for what JSON cannot hold: nobody could be shown it as it is.
    """
    return Call("POST", path, content=json.dumps(body, allow_nan=False).encode())


def exchange(call: Call, deadline: Deadline, retry_for: float | None = None) -> Flow[dict[str, Any]]:
    """Make the call until it is answered. Every call of this API is safe to repeat.

    No try outlasts `deadline`, and none starts after `retry_for` seconds.
    """
    last_try = deadline.at_most(retry_for)
    pause = FIRST_PAUSE
    while True:
        asked_to_wait = 0.0
        try:
            response: httpx.Response = yield replace(
                call, timeout=min(call.timeout, max(deadline.seconds_left, 0.01))
            )
        except httpx.RequestError as error:
            trouble = str(error) or type(error).__name__
        else:
            if response.status_code != 429 and response.status_code < 500:
                return _read(response)
            trouble = f"it answered {response.status_code} {response.reason_phrase}"
            asked_to_wait = _retry_after(response)
        if pause == FIRST_PAUSE and last_try.seconds_left:
            log.warning("Needs You is not available (%s); trying again.", trouble)
        # The jitter keeps a fleet of agents from all returning at once after a restart.
        yield Sleep(min(asked_to_wait + pause * random.uniform(0.5, 1), last_try.seconds_left), call.shielded)
        if not last_try.seconds_left:
            raise Unreachable(f"Needs You could not be reached: {trouble}")
        pause = min(pause * 2, LONGEST_PAUSE)


def _retry_after(response: httpx.Response) -> float:
    value = response.headers.get("Retry-After", "")
    return float(value) if value.isdecimal() else 0.0


def _read(response: httpx.Response) -> dict[str, Any]:
    try:
        body = response.json()
    except ValueError:
        body = None
    if isinstance(body, dict) and response.is_success:
        return body
    if isinstance(body, dict) and "code" in body:
        detail = str(body.get("detail", ""))
        errors = body.get("errors") or []
        faults = [f"{each['field']}: {each['message']}" for each in errors]
        detail = " ".join([detail, *(fault for fault in faults if fault not in detail)])
        raise ApiError(response.status_code, body["code"], detail, tuple(each["field"] for each in errors))
    moved = f" It redirects to {response.headers['Location']}." if response.has_redirect_location else ""
    raise not_the_api(response.status_code, moved)


def not_the_api(status: int, hint: str = "") -> ApiError:
    return ApiError(
        status, "unexpected_response", f"That is not an answer from the Needs You API. Check HITL_URL.{hint}"
    )
