"""What people said about actions, and which of it still counts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum
from functools import cached_property
from typing import Any

from learning.core.arguments import Arguments, flatten
from reviews.policy.schema import Policy
from reviews.policy.triage import Call, triage
from reviews.text.masking import Masker

MAX_AGE = timedelta(days=90)


class Outcome(IntEnum):
    """Of the verdicts on identical calls in one session, the highest stands."""

    BULK = 0  # approved, but among many at once
    UNTOUCHED = 1  # approved as it was, or marked "fine"
    EDITED = 2
    REJECTED = 3  # or marked "needed review"


@dataclass(frozen=True, eq=False)
class Verdict:
    request: str
    call: Call
    session: str
    fingerprint: str
    basis: str
    policy_version: int
    outcome: Outcome
    at: datetime
    shown_args: dict[str, Any] | None = None  # as people saw them; by default they are masked here

    @property
    def failed(self) -> bool:
        return self.outcome >= Outcome.EDITED

    @cached_property
    def arguments(self) -> Arguments:
        args = dict(self.call.args)
        return flatten(args, self.shown_args or Masker().substance(args))


def still_counting(
    policy: Policy, verdicts: Iterable[Verdict], versions: Mapping[int, Policy], now: datetime
) -> list[Verdict]:
    """The recent verdicts on calls that have had one treatment ever since, with repeats counted once."""
    by_tool = defaultdict(list)
    for verdict in verdicts:
        if now - verdict.at <= MAX_AGE:
            by_tool[verdict.call.agent, verdict.call.tool].append(verdict)
    standing: dict[tuple[str, str, str], Verdict] = {}
    for (agent, tool), group in by_tool.items():
        earlier = _earlier_policies(policy, versions, agent, tool)
        for verdict in group:
            if _treated_alike(verdict, policy, earlier):
                same_call = agent, verdict.session, verdict.fingerprint
                if same_call not in standing or verdict.outcome > standing[same_call].outcome:
                    standing[same_call] = verdict
    return sorted(standing.values(), key=lambda verdict: verdict.at)


def _earlier_policies(
    policy: Policy, versions: Mapping[int, Policy], agent: str, tool: str
) -> list[tuple[int, Policy]]:
    """Newest first, the versions that differ from their successor in a way that may touch this tool."""

    def bearing(policy: Policy) -> tuple[Any, ...]:
        own = [rule for rule in policy.learned if rule.tool == tool and rule.agent == agent]
        return policy.thresholds, policy.rules, policy.capabilities, own

    earlier, later = [], bearing(policy)
    for number in sorted(versions, reverse=True):
        if (this := bearing(versions[number])) != later:
            earlier.append((number, versions[number]))
            later = this
    return earlier


def _treated_alike(verdict: Verdict, policy: Policy, earlier: list[tuple[int, Policy]]) -> bool:
    now = triage(policy, verdict.call, draw=1)
    if now.basis != verdict.basis:
        return False
    for number, past in earlier:
        if number < verdict.policy_version:
            break
        then = triage(past, verdict.call, draw=1)
        if (then.pattern, then.basis) != (now.pattern, now.basis):
            return False
    return True
