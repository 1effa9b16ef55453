"""What the learner takes besides the policy and the evidence, and what it gives back."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from learning.core.counting import Tally
from learning.core.families import family_named
from learning.core.judgements import Judgement
from learning.core.overlap import overlap
from reviews.policy.learned import with_change, without_change
from reviews.triage import Call, risks_of, triage
from reviews.triage.schema import Learned, Policy
from reviews.triage.words import LETS_THROUGH, WAITS, strictness

PROPOSED = "proposed"  # the id of a change until it is stored
LEAST_DAYS_TO_AUTO_APPLY = 3

_OPEN_THRESHOLDS = dict.fromkeys(["safe", "low", "medium", "high", "unrated"], "auto")


@dataclass(frozen=True)
class History:
    now: datetime
    versions: Mapping[int, Policy] = field(default_factory=dict)  # every one since the oldest judgement
    waiting: Mapping[str, Learned] = field(default_factory=dict)  # open suggestions, by subject
    turned_down: Mapping[str, datetime] = field(default_factory=dict)  # when last, by subject


def subject(*names: str) -> str:
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()


def subject_of(change: Learned) -> str:
    """Equal for two changes that put the same question to an admin, however each is narrowed."""
    return subject(change.level, change.agent, change.tool, change.then, *family_named(change.does))


def is_same_offer(stored: Learned, fresh: Learned) -> bool:
    """Whether a fresh proposal is the stored one.

    An offer made by the first release stands, and is put in force with today's guards.
    """
    return stored == fresh or (
        not stored.guarded and not fresh.does and stored == fresh.changed(guarded=False, arguments=())
    )


@dataclass(frozen=True)
class Proposal:
    change: Learned
    evidence: Sequence[Judgement]
    reason: str
    warning: str = ""

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(self.evidence)

    def applies_itself(self, policy: Policy) -> bool:
        if not self.change.loosens:
            return policy.learner.auto_apply != "off"
        return policy.learner.auto_apply == "all" and self.tally.days >= LEAST_DAYS_TO_AUTO_APPLY


@dataclass(frozen=True)
class Standing:
    """How far a tool, or one sort of its calls, is from being let through."""

    agent: str
    tool: str
    approvals: int
    failures: int
    needed: int | None  # None when no number would do
    note: str = ""
    sort: str = ""


def applied(policy: Policy, change: Learned) -> Policy:
    """The policy with the change.

    A loosening that has earned its place anew takes over from the suspended ones that it overlaps.
    """
    for old in policy.learned:
        same_scope = (old.level, old.agent, old.tool) == (change.level, change.agent, change.tool)
        if old.suspended and same_scope and change.lets_through and overlap(old, change):
            policy = without_change(policy, old.id)
    return with_change(policy, change)


def interruptions_saved(policy: Policy, change: Learned, judgements: Iterable[Judgement]) -> int:
    """How many of these calls, repeats too, wait today and would go through. Spot checks are left out."""
    if not change.lets_through:
        return 0
    after = applied(policy, change)
    calls = [each.call for each in judgements if not each.is_unread]
    calls = [call for call in calls if change.level or call.tool == change.tool]
    return sum(
        triage(after, call).pattern in LETS_THROUGH and triage(policy, call).pattern in WAITS
        for call in calls
    )


def above_the_floors(policy: Policy, judgements: Sequence[Judgement], pattern: str) -> list[Judgement]:
    """The judgements on calls that the floors would allow to have this pattern."""
    bare = policy.model_copy(
        update={"thresholds": policy.thresholds | _OPEN_THRESHOLDS, "rules": (), "learned": ()}
    )
    allowed: dict[tuple[tuple[str, ...], str, bool], bool] = {}

    def allows(call: Call) -> bool:
        if (claims := (risks_of(policy, call), call.capability, call.require_human)) not in allowed:
            allowed[claims] = strictness(triage(bare, call).pattern) <= strictness(pattern)
        return allowed[claims]

    return [judgement for judgement in judgements if allows(judgement.call)]


def percent(share: float) -> str:
    return f"{int(share * 1000 + 1e-9) / 10:g}%"  # rounded down: 94.99% must not read as 95%


def clean_record(tally: Tally) -> str:
    return (
        f"People approved {tally.untouched} of {tally.judged_singly} untouched, "
        f"over {tally.sessions} sessions, so with 95% confidence "
        f"at least {percent(tally.lower_bound)} of such calls are fine."
    )
