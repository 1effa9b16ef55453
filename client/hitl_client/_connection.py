"""The two drivers that carry out flows: the only code of the client that touches the network."""

from __future__ import annotations

import contextlib
import functools
import os
import ssl
import time
import weakref
from typing import Any, TypeVar

import anyio
import httpx

from ._exchange import Call, Flow, Sleep
from .errors import ConfigError

T = TypeVar("T")

# Each waiting request holds a connection, so any cap would make the others queue behind a slow reviewer.
LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=20)


@functools.cache
def _default_tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def checked_url(url: str | None) -> str:
    url = (url or os.environ.get("HITL_URL", "")).strip().rstrip("/").removesuffix("/api/v1")
    if not url:
        raise ConfigError("Set HITL_URL to the address of Needs You, such as http://127.0.0.1:8000.")
    with contextlib.suppress(httpx.InvalidURL):
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) < 2**16:
            return url
    raise ConfigError(f"HITL_URL must be an http:// or https:// address, not {url!r}.")


def checked_token(token: str | None) -> str:
    token = (token or os.environ.get("HITL_TOKEN", "")).strip()
    if not token:
        raise ConfigError("Set HITL_TOKEN to an agent's token. `hitl agent add NAME` prints one.")
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise ConfigError("HITL_TOKEN holds spaces or other characters that no token has. Copy it again.")
    return token


class Connection:
    def __init__(
        self, url: str, token: str, tls: ssl.SSLContext | None, transport: httpx.MockTransport | None = None
    ) -> None:
        self._settings: dict[str, Any] = {
            "base_url": f"{url}/api/v1/",
            "headers": {"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
            "verify": tls or _default_tls(),
            "limits": LIMITS,
            "transport": transport,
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
        resume = functools.partial(flow.send, None)
        while True:
            try:
                step = resume()
            except StopIteration as stop:
                result: T = stop.value
                return result
            try:
                resume = functools.partial(flow.send, self._take(step))
            except (
                BaseException
            ) as error:  # Ctrl-C too: the flow withdraws its request, then raises it again.
                resume = functools.partial(flow.throw, error)

    async def arun(self, flow: Flow[T]) -> T:
        # Async connections belong to one event loop. Without a pool, a client serves any number of loops.
        http = self._async_http or httpx.AsyncClient(**self._settings)
        own = http is not self._async_http
        resume = functools.partial(flow.send, None)
        try:
            while True:
                try:
                    step = resume()
                except StopIteration as stop:
                    result: T = stop.value
                    return result
                try:
                    with anyio.CancelScope(shield=step.shielded):
                        resume = functools.partial(flow.send, await _take_async(http, step))
                except GeneratorExit:
                    raise
                except BaseException as error:
                    resume = functools.partial(flow.throw, error)
        finally:
            if own:
                with anyio.CancelScope(shield=True):
                    await http.aclose()

    def _take(self, step: Call | Sleep) -> httpx.Response | None:
        if isinstance(step, Call):
            return self._http.send(_request(self._http, step))
        time.sleep(step.seconds)
        return None


async def _take_async(http: httpx.AsyncClient, step: Call | Sleep) -> httpx.Response | None:
    if isinstance(step, Call):
        return await http.send(_request(http, step))
    await anyio.sleep(step.seconds)
    return None


def _request(http: httpx.Client | httpx.AsyncClient, call: Call) -> httpx.Request:
    return http.build_request(
        call.method, call.path, params=call.params, content=call.content, timeout=call.timeout
    )
