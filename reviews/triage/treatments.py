"""What a call gets, and why."""

from dataclasses import dataclass, replace
from typing import Self
from uuid import UUID

from reviews.triage.schema import Budget
from reviews.triage.words import LETS_THROUGH, strictness

LEFT_TO_AGENT = "left_to_agent"
STOPPED = "stopped"


@dataclass(frozen=True)
class Treatment:
    pattern: str
    why: str
    # "threshold:RISK", "rule:NAME", "learned:ID", "grant", STOPPED, LEFT_TO_AGENT, or "floor:WHICH".
    basis: str
    learned: str = ""  # the learned change that lets this call through, or would but for a spot check
    spot_check: bool = False
    group: str = ""
    approvals: int = 1
    confirm: bool = False
    not_owner: bool = False  # the agent's owner may not let it run
    timeout: int = 0
    risk: str = ""  # the one that the policy went by
    has_floor: bool = False  # a floor asks for a person, whether or not that changed the pattern
    # Those that the call must fit to go through, each with its rule's name.
    budgets: tuple[tuple[str, Budget], ...] = ()
    message: str = ""  # words for the model, if it is blocked
    grant: UUID | None = None  # the one that lets it through or refuses it
    offer: str = ""  # the terms of a grant that a person could give on it, as JSON
    settles_owed_check: bool = False

    def decided_as(self, other: "Treatment") -> Self:
        """With the other's demands on who may decide, and how."""
        return replace(
            self,
            group=other.group,
            approvals=other.approvals,
            confirm=other.confirm,
            not_owner=other.not_owner,
        )

    def at_least(self, least: str, floor: str, why: str) -> Self:
        raised = self
        if strictness(least) > strictness(self.pattern):
            raised = replace(self, pattern=least, why=why, basis=f"floor:{floor}")
        return raised if least in LETS_THROUGH else replace(raised, has_floor=True, learned="", budgets=())
