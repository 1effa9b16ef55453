"""The two drivers that carry out flows: the only code of the client that touches the network."""

from __future__ import annotations

import contextlib
import contextvars
import functools
import os
import ssl
import sys
import time
import weakref
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

import anyio
import httpx

from ._exchange import Await, Call, Flow, Sleep, Step
from ._loopback import is_loopback
from .errors import ConfigError

T = TypeVar("T")

# Each waiting request holds a connection, so any cap would make the others queue behind a slow reviewer.
LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=20)


def http_settings(url: httpx.URL, tls: ssl.SSLContext | None = None) -> dict[str, Any]:
    """For an httpx client of that address. No proxy gets to read a call to this machine."""
    return {
        "verify": tls or _default_tls(url.scheme == "https"),
        "trust_env": not is_loopback(url.host),
        "limits": LIMITS,
    }


@functools.cache
def _default_tls(needed: bool) -> ssl.SSLContext:
    """Loading certificates is slow, and plain http needs none. An empty context trusts nobody."""
    return httpx.create_ssl_context() if needed else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def checked_url(url: str | None, given_as: str = "HITL_URL") -> str:
    url = (url or os.environ.get("HITL_URL", "")).strip().rstrip("/").removesuffix("/api/v1")
    if not url:
        raise ConfigError("Set HITL_URL to the address of Needs You, such as http://127.0.0.1:8000.")
    with contextlib.suppress(httpx.InvalidURL):
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) < 2**16:
            return url
    raise ConfigError(f"{given_as} must be an http:// or https:// address, not {url!r}.")


def checked_token(token: str | None) -> str:
    token = (token or os.environ.get("HITL_TOKEN", "")).strip()
    if not token:
        raise ConfigError("Set HITL_TOKEN to an agent's token. `hitl agent add NAME` prints one.")
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise ConfigError("HITL_TOKEN holds spaces or other characters that no token has. Copy it again.")
    return token


class Stepper(Generic[T]):
    """A flow under way: iterate over its steps, and say how each one went."""

    result: T

    def __init__(self, flow: Flow[T]) -> None:
        self._flow = flow
        self.succeeded(None)

    def succeeded(self, response: object) -> None:
        self._resume = functools.partial(self._flow.send, response)

    def failed(self, error: BaseException) -> None:
        """Ctrl-C and cancellation too: the flow withdraws its request, then raises them again."""
        self._resume = functools.partial(self._flow.throw, error)

    def __iter__(self) -> Iterator[Step]:
        try:
            while True:
                yield self._resume()
        except StopIteration as stop:
            self.result = stop.value


class Connection:
    def __init__(
        self, url: str, token: str, tls: ssl.SSLContext | None, transport: httpx.MockTransport | None = None
    ) -> None:
        self._settings: dict[str, Any] = {
            "base_url": f"{url}/api/v1/",
            "headers": {"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
            "transport": transport,
            **http_settings(httpx.URL(url), tls),
        }
        self._http = httpx.Client(**self._settings)
        self._async_http: httpx.AsyncClient | None = None
        self.close = weakref.finalize(self, self._http.close)

    def open_async_pool(self) -> None:
        self._async_http = httpx.AsyncClient(**self._settings)

    async def close_async_pool(self) -> None:
        pool, self._async_http = self._async_http, None
        if pool is not None:
            await pool.aclose()

    def run(self, flow: Flow[T]) -> T:
        stepper = Stepper(flow)
        for step in stepper:
            try:
                stepper.succeeded(self._take(step))
            except BaseException as error:
                stepper.failed(error)
        return stepper.result

    async def arun(self, flow: Flow[T]) -> T:
        # Async connections belong to one event loop. Without a pool, a client serves any number of loops.
        http = self._async_http or httpx.AsyncClient(**self._settings)
        own = http is not self._async_http
        stepper = Stepper(flow)
        try:
            for step in stepper:
                try:
                    with anyio.CancelScope(shield=step.shielded):
                        stepper.succeeded(await _take_async(http, step))
                except BaseException as error:
                    stepper.failed(error)
        finally:
            if own:
                with anyio.CancelScope(shield=True):
                    await http.aclose()
        return stepper.result

    def _take(self, step: Step) -> object:
        if isinstance(step, Call):
            return self._http.send(_request(self._http, step))
        if isinstance(step, Await):
            context = contextvars.copy_context()
            with ThreadPoolExecutor(1) as thread:  # This one may have a loop running already.
                return thread.submit(lambda: context.run(anyio.run, step.value)).result()
        time.sleep(step.seconds)
        return None


async def _take_async(http: httpx.AsyncClient, step: Step) -> object:
    if isinstance(step, Await):
        return await step.value()
    if isinstance(step, Sleep):
        await anyio.sleep(step.seconds)
        return None
    outcome: list[httpx.Response | Exception] = []

    async def send() -> None:
        try:
            outcome.append(await http.send(_request(http, step)))
        except Exception as error:
            outcome.append(error)

    # In a task of its own: opening a connection can swallow a cancellation, and the agent would go on to act.
    async with anyio.create_task_group() as group:
        group.start_soon(send)
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]


def _request(http: httpx.Client | httpx.AsyncClient, call: Call) -> httpx.Request:
    return http.build_request(
        call.method,
        call.path,
        params=call.params,
        content=call.content,
        timeout=call.timeout,
        headers=_trace(),
    )


def _trace() -> dict[str, str]:
    """The current span as a header, in a program that uses OpenTelemetry. Its baggage stays at home."""
    headers: dict[str, str] = {}
    if "opentelemetry.trace" in sys.modules:
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        TraceContextTextMapPropagator().inject(headers)
    return headers
