"""A stored request as the policy sees it."""

from typing import Any

from reviews.models import Request
from reviews.policy.triage import Call


def call_of(request: Request, args: dict[str, Any] | None, *, on_hold: bool = False) -> Call:
    return Call(
        agent=request.agent.name,
        tool=request.tool,
        args=args or {},
        risk=request.risk,
        capability=request.capability,
        require_human=request.require_human,
        on_hold=on_hold,
    )
