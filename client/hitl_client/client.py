"""`Client` and `AsyncClient`: the same flows, run by one driver or the other."""

from __future__ import annotations

import functools
import os
import ssl
from collections.abc import Callable, Collection, Coroutine
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar, cast

from . import _routes, _waiting
from ._connection import Connection, checked_token, checked_url
from ._exchange import Flow
from ._gate import Gate
from ._guard import PerCall, guarded
from ._routes import Defaults
from .options import Background

if TYPE_CHECKING:
    from typing import Self

    from typing_extensions import Unpack

P = ParamSpec("P")
T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


class BaseClient:
    """What both clients share. The adapters take either."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        session: str | None = None,
        retry_for: float = 60,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        """`url`, `token` and `session` default to HITL_URL, HITL_TOKEN and HITL_SESSION.

        `retry_for` is how many seconds a call keeps trying a server that is down or busy. Once a request is
        posted, the wait for it goes on trying until its deadline.
        """
        self.url = checked_url(url)
        self._defaults = Defaults(session or os.environ.get("HITL_SESSION") or None, retry_for)
        self._connection = Connection(self.url, checked_token(token), tls)

    def guard(
        self,
        *,
        risk: str | None = None,
        tool: str | None = None,
        key: PerCall = None,
        session: PerCall = None,
        summary: PerCall = None,
        exclude: Collection[str] = (),
        max_wait: float | None = None,
        **background: Unpack[Background],
    ) -> Callable[[F], F]:
        """Make a function, plain or async, run only once approved, with the approved arguments.

        Otherwise the call raises NotApproved. `key`, `session` and `summary` may be functions of the same
        arguments. `exclude` names parameters that are not for review, such as a database connection.
        """
        gate = Gate(self, default_risk=risk, max_wait=max_wait, **background)
        per_call = {"key": key, "session": session, "summary": summary}

        def decorate(function: F) -> F:
            return cast(F, guarded(function, gate, tool or function.__name__, exclude, per_call))

        return decorate


def _blocking(flow: Callable[Concatenate[Defaults, P], Flow[T]]) -> Callable[Concatenate[BaseClient, P], T]:
    @functools.wraps(flow)
    def method(client: BaseClient, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return client._connection.run(flow(client._defaults, *args, **kwargs))

    return method


def _awaitable(
    flow: Callable[Concatenate[Defaults, P], Flow[T]],
) -> Callable[Concatenate[BaseClient, P], Coroutine[Any, Any, T]]:
    @functools.wraps(flow)
    async def method(client: BaseClient, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await client._connection.arun(flow(client._defaults, *args, **kwargs))

    return method


class Client(BaseClient):
    """The blocking client. Threads may share one."""

    review = _blocking(_waiting.review)
    require = _blocking(_waiting.require)
    ask = _blocking(_waiting.ask)
    handoff = _blocking(_waiting.handoff)
    wait = _blocking(_waiting.wait)
    wait_all = _blocking(_waiting.wait_all)
    submit = _blocking(_routes.submit)
    submit_batch = _blocking(_routes.submit_batch)
    get = _blocking(_routes.get)
    find = _blocking(_routes.find)
    withdraw = _blocking(_routes.withdraw)
    claim = _blocking(_routes.claim)
    report = _blocking(_routes.report)
    flag = _blocking(_routes.flag)
    clear = _blocking(_routes.clear)
    whoami = _blocking(_routes.whoami)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(BaseClient):
    """The same methods, awaited. Inside `async with` it keeps its connections open between calls."""

    review = _awaitable(_waiting.review)
    require = _awaitable(_waiting.require)
    ask = _awaitable(_waiting.ask)
    handoff = _awaitable(_waiting.handoff)
    wait = _awaitable(_waiting.wait)
    wait_all = _awaitable(_waiting.wait_all)
    submit = _awaitable(_routes.submit)
    submit_batch = _awaitable(_routes.submit_batch)
    get = _awaitable(_routes.get)
    find = _awaitable(_routes.find)
    withdraw = _awaitable(_routes.withdraw)
    claim = _awaitable(_routes.claim)
    report = _awaitable(_routes.report)
    flag = _awaitable(_routes.flag)
    clear = _awaitable(_routes.clear)
    whoami = _awaitable(_routes.whoami)

    async def __aenter__(self) -> Self:
        self._connection.open_async_pool()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._connection.close_async_pool()
