"""What the three adapters share: their options, what they tell the reviewer, and waiting or deferring."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

from .._exchange import Flow, log
from .._gate import Gate, GateOptions, Withheld, without_secrets
from .._option_checks import check_options
from .._rating import rate
from .._routes import claim, find, submit, without_none
from .._waiting import refusing, require, wait
from ..client import BaseClient, Client
from ..errors import ApiError, NotApproved, Unreachable
from ..result import Result

Summary = str | Callable[..., str | None]
# In the `correlation` of each request for which a run has paused.
DEFERRED = {"run": "deferred"}
LONGEST_QUOTE = 2000


class AdapterOptions(GateOptions, total=False):
    """What every adapter takes."""

    summary: Summary | Mapping[str, Summary] | None
    session: str | None
    defer: bool


class Undecided(Exception):
    """A deferred call waits for a person. Its adapter turns this into the framework's own pause."""

    def __init__(self, request: Result) -> None:
        super().__init__(request)
        self.details = {"type": "needs_you", "id": request.id, "url": request.url, "tool": request.tool}


class AdapterGate(Gate):
    """A call's fields may hold `said`, the text that the model wrote beside it."""

    def __init__(self, client: BaseClient | None, options: AdapterOptions) -> None:
        if client is not None and not isinstance(client, BaseClient):
            raise TypeError(
                f"The client must be a Client or an AsyncClient, not {client!r}. Name each option."
            )
        given = without_none(options)
        if isinstance(risk := given.get("risk"), str):
            raise TypeError(f"`risk` maps tool names to risks. For all tools, pass default_risk={risk!r}.")
        check_options(given, AdapterOptions.__annotations__)
        self.defers: bool = given.pop("defer", False)
        if self.defers and given.keys() & {"max_wait", "withdraw"}:
            raise ValueError(
                "With `defer` nothing waits: leave out `max_wait` and `withdraw`, and set `timeout`."
            )
        if "max_wait" in given and not given.get("withdraw", True):
            raise ValueError(
                "After `max_wait` the run goes on, so nothing would act on a request that `withdraw=False` "
                "leaves standing. Use `timeout`, or `defer=True`."
            )
        summary = given.pop("summary", {})
        self._summaries: Mapping[str, Any] = summary if isinstance(summary, Mapping) else {"*": summary}
        super().__init__(client or Client(), **given)

    async def find(self, key: str, session: str | None) -> Result | None:
        return await self._client._connection.arun(find(self._client._defaults, key, session=session))

    async def is_undecided(
        self, tool: str, args: Mapping[str, Any], withheld: Withheld | None = None, **fields: Any
    ) -> bool:
        """Ask for a deferred call without spending its approval. False for a call that is refused, too."""
        flow = self._require(tool, args, withheld or {}, {**fields, "only_ask": True})
        try:
            return (await self._client._connection.arun(flow)).pending
        except NotApproved:
            return False

    def _require(
        self, tool: str, args: Mapping[str, Any], withheld: Withheld, fields: Mapping[str, Any]
    ) -> Flow[Result]:
        fields = dict(fields)
        reasons = self._fields.get("reasons") or []
        if said := _quoted(without_secrets(fields.pop("said", None) or "", withheld)):
            fields["reasons"] = [*reasons[:99], said]
        fields["summary"] = _summary(tool, rate(tool, self._summaries), args)
        fields["correlation"] = {
            **(self._fields.get("correlation") or {}),
            **(fields.get("correlation") or {}),
            **(DEFERRED if self.defers else {}),
        } or None
        return super()._require(tool, args, withheld, fields)

    def _approval(self, tool: str, args: Mapping[str, Any], options: Mapping[str, Any]) -> Flow[Result]:
        if self.defers:
            # With the server away, the saved run must stay put. A refusal would take it past the call.
            return refusing(tool, self._deferred(tool, args, **options), but=Unreachable)
        # The keys are ours, so a request that is found withdrawn was left by a shutdown of this very run.
        return require(self._client._defaults, tool, args, ask_again=options["withdraw"], **options)

    def _deferred(
        self,
        tool: str,
        args: Mapping[str, Any],
        *,
        only_ask: bool = False,
        cannot_pause: bool = False,
        max_wait: None,
        withdraw: bool,
        **fields: Any,
    ) -> Flow[Result]:
        defaults = self._client._defaults
        try:
            request = yield from submit(defaults, tool=tool, args=dict(args), **fields)
        except ApiError as error:
            if error.code != "key_conflict":
                raise
            # A default such as a new id came out differently this time. The one that was shown is what runs.
            earlier = yield from find(defaults, fields["key"], session=fields.get("session"))
            if earlier is None or (earlier.proposed_args or {}).keys() != args.keys():
                raise
            request = earlier
        if only_ask:
            return request
        if request.pending and cannot_pause:
            request = yield from wait(defaults, request, withdraw=False)
        elif request.pending:
            raise Undecided(request)
        if not request:
            raise NotApproved(request.message, request.status, request)
        return (yield from claim(defaults, request))


def _quoted(said: str) -> str:
    """The model's words, short enough for a card."""
    said = said.strip().encode(errors="replace").decode()
    if len(said) <= LONGEST_QUOTE:
        return said
    # Without the word that was cut: part of a secret might not be recognised and masked.
    return re.sub(r"[!-~]+\Z", "", said[:LONGEST_QUOTE]).rstrip() + " …"


def _summary(tool: str, summary: Summary | None, args: Mapping[str, Any]) -> str | None:
    """A function is given the arguments that it names. If it fails, the server's own summary will do."""
    if not callable(summary):
        return summary
    try:
        parameters = inspect.signature(summary).parameters
        takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
        text = summary(**{name: each for name, each in args.items() if takes_all or name in parameters})
    except Exception:
        log.warning("The `summary` function failed for `%s`.", tool, exc_info=True)
        return None
    return None if text is None else str(text)
