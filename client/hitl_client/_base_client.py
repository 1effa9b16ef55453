"""What `Client` and `AsyncClient` share."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, cast

from ._endpoint import Endpoint
from ._gate import Gate
from ._guard import PerCall, guarded
from ._option_checks import check_options, check_risk
from .options import Background, F, spelled_out

if TYPE_CHECKING:
    from typing_extensions import Unpack


class BaseClient(Endpoint):
    """What both clients share. The adapters take either."""

    @spelled_out(Background)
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
        withdraw: bool = True,
        **background: Unpack[Background],
    ) -> Callable[[F], F]:
        """Make a function, plain or async, run only once approved, with the approved arguments.

        Otherwise the call raises NotApproved. `key`, `session` and `summary` may be functions of the same
        arguments. `exclude` names parameters that are not for review, such as a database connection.
        With `withdraw=False` a shutdown leaves the request standing, for the next call with the same `key`.
        """
        check_risk(risk)
        options = {"max_wait": max_wait, "withdraw": withdraw, **background}
        check_options(options, {"max_wait", "withdraw", *Background.__annotations__})
        if not withdraw and key is None:
            raise ValueError("`withdraw=False` needs a `key`, by which a later call finds the request.")
        gate = Gate(self, default_risk=risk, max_wait=max_wait, withdraw=withdraw, **background)
        per_call = {"key": key, "session": session, "summary": summary}

        def decorate(function: F) -> F:
            return cast(F, guarded(function, gate, tool or function.__name__, exclude, per_call))

        return decorate
