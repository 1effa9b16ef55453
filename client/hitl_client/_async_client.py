"""`AsyncClient`: the methods of `Client`, awaited."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _routes, _waiting
from ._base_client import BaseClient
from .options import ActionOptions, Options, spelled_out
from .result import Result

if TYPE_CHECKING:
    from typing import Self

    from typing_extensions import Unpack


class AsyncClient(BaseClient):
    """The same methods, awaited. Inside `async with` it keeps its connections open between calls."""

    @spelled_out(ActionOptions)
    async def review(
        self,
        tool: str,
        args: Mapping[str, Any] | str | None = None,
        *,
        max_wait: float | None = None,
        withdraw: bool = True,
        **options: Unpack[ActionOptions],
    ) -> Result:
        """Ask to run `tool` and wait. A true result's approval is claimed: run `result.args`, now."""
        return await self._connection.arun(
            _waiting.review(self._defaults, tool, args, max_wait=max_wait, withdraw=withdraw, **options)
        )

    @spelled_out(ActionOptions)
    async def require(
        self,
        tool: str,
        args: Mapping[str, Any] | str | None = None,
        *,
        max_wait: float | None = None,
        withdraw: bool = True,
        **options: Unpack[ActionOptions],
    ) -> Result:
        """Like `review`, but anything short of a claimed approval, errors included, raises NotApproved."""
        return await self._connection.arun(
            _waiting.require(self._defaults, tool, args, max_wait=max_wait, withdraw=withdraw, **options)
        )

    @spelled_out(Options)
    async def ask(
        self,
        question: str,
        options: Sequence[str] | None = None,
        *,
        multiple: bool | None = None,
        allow_other: bool | None = None,
        answer_schema: Mapping[str, Any] | None = None,
        max_wait: float | None = None,
        withdraw: bool = True,
        **more: Unpack[Options],
    ) -> Result:
        """Ask a question and wait. An answer authorises nothing, so test `answered`, then read `answer`.

        `multiple` lets the person pick several options, and `allow_other` lets them type one of their own.
        """
        return await self._connection.arun(
            _waiting.ask(
                self._defaults,
                question,
                options,
                multiple=multiple,
                allow_other=allow_other,
                answer_schema=answer_schema,
                max_wait=max_wait,
                withdraw=withdraw,
                **more,
            )
        )

    @spelled_out(Options)
    async def handoff(
        self,
        blocker: str,
        instructions: str,
        *,
        url: str | None = None,
        live_url: str | None = None,
        screenshot: bytes | None = None,
        ui_ref: Mapping[str, str] | None = None,
        max_wait: float | None = None,
        withdraw: bool = True,
        **options: Unpack[Options],
    ) -> Result:
        """Hand a captcha, login or consent wall to a person and wait. `answered` says they got past it.

        `url` is the page, and `live_url` is where a person can use the agent's own browser.
        """
        return await self._connection.arun(
            _waiting.handoff(
                self._defaults,
                blocker,
                instructions,
                url=url,
                live_url=live_url,
                screenshot=screenshot,
                ui_ref=ui_ref,
                max_wait=max_wait,
                withdraw=withdraw,
                **options,
            )
        )

    async def wait(
        self, request: Result | str, *, max_wait: float | None = None, withdraw: bool = True
    ) -> Result:
        """Wait for the decision, which is not yet claimed.

        At `max_wait` or on cancellation the request is withdrawn; with `withdraw=False` it stays pending.
        """
        return await self._connection.arun(
            _waiting.wait(self._defaults, request, max_wait=max_wait, withdraw=withdraw)
        )

    async def wait_all(
        self, requests: Sequence[Result | str], *, max_wait: float | None = None, withdraw: bool = True
    ) -> list[Result]:
        """`wait` for several requests under one deadline. The results come in the same order."""
        return await self._connection.arun(
            _waiting.wait_all(self._defaults, requests, max_wait=max_wait, withdraw=withdraw)
        )

    async def submit(self, **fields: Any) -> Result:
        """Post one request, given by the API's fields, without waiting for a decision."""
        return await self._connection.arun(_routes.submit(self._defaults, **fields))

    async def submit_batch(self, requests: Sequence[Mapping[str, Any]]) -> list[Result]:
        """Post up to 100 requests, all or none, without waiting. The results come in the same order."""
        return await self._connection.arun(_routes.submit_batch(self._defaults, requests))

    async def get(self, request: Result | str) -> Result:
        """Read a request as it stands now."""
        return await self._connection.arun(_routes.get(self._defaults, request))

    async def find(self, key: str, *, session: str | None = None) -> Result | None:
        """Pick up the request that this or an earlier process made with `key`; None if there is none."""
        return await self._connection.arun(_routes.find(self._defaults, key, session=session))

    async def withdraw(self, request: Result | str) -> Result:
        """Take a pending request back. If it was decided first, the result is that decision."""
        return await self._connection.arun(_routes.withdraw(self._defaults, request))

    async def claim(self, request: Result | str) -> Result:
        """Spend an approval, just before acting on it. Raises NotApproved if there is none left to spend."""
        return await self._connection.arun(_routes.claim(self._defaults, request))

    async def report(self, request: Result | str, ok: bool, detail: str | None = None) -> bool:
        """Tell the reviewers how the action went. Best effort, as it has already run: False if lost."""
        return await self._connection.arun(_routes.report(self._defaults, request, ok, detail))

    async def flag(
        self,
        kind: str,
        target: str,
        title: str,
        *,
        severity: str | None = None,
        body: str | None = None,
        url: str | None = None,
        session: str | None = None,
        strict: bool = False,
    ) -> Result | None:
        """Say that `target` needs a person, even on every tick. A failure is logged and gives None."""
        about = {"severity": severity, "kind": kind, "target": target, "url": url, "session": session}
        return await self._connection.arun(
            _routes.flag(self._defaults, title=title, body=body, strict=strict, **about)
        )

    async def clear(self, kind: str, target: str, *, strict: bool = False) -> bool | None:
        """Take a flag down, and say whether there was one. A failure is logged and gives None."""
        return await self._connection.arun(_routes.clear(kind, target, strict=strict))

    async def notify(
        self,
        title: str,
        body: str | None = None,
        *,
        severity: str | None = None,
        kind: str | None = None,
        target: str | None = None,
        url: str | None = None,
        session: str | None = None,
        strict: bool = False,
    ) -> Result | None:
        """Tell people something once; nothing waits. A failure is logged and gives None."""
        about = {"severity": severity, "kind": kind, "target": target, "url": url, "session": session}
        return await self._connection.arun(
            _routes.notify(self._defaults, title=title, body=body, strict=strict, **about)
        )

    async def artifacts(self, type: str | None = None, *, site: str | None = None) -> list[dict[str, Any]]:
        """What has been learned and accepted for this agent, newest first: `ui_ref_update` or `policy`."""
        return await self._connection.arun(_routes.artifacts(self._defaults, type, site=site))

    async def whoami(self) -> dict[str, Any]:
        """Whose token this is: its `type` (`agent` or `person`) and `name`."""
        return await self._connection.arun(_routes.whoami(self._defaults))

    async def __aenter__(self) -> Self:
        self._connection.open_async_pool()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._connection.close_async_pool()
