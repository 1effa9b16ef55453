"""For each agent: how much of its work asked a person, and what caused most of that."""

from collections import Counter
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Count, Q, QuerySet

from learning.insights.figures import percentage
from reviews.inspection import Effect
from reviews.models import Request
from reviews.models.words import Kind, Pattern, Status

_ASKED = Q(pattern__in=[Pattern.QUESTION, Pattern.REVIEW], granted_by="")
_CAUSE = ("kind", "tool", "sort", "basis", "spot_check")
_FLOORS = {
    "critical": "critical risk always needs review",
    "require_human": "the agent asked for a person",
    "captcha": "a captcha always needs a person",
    "capability": "its capability always asks",
    "hold": "the agent was on hold",
    "budget": "a budget was used up",
    "rejected": "the same call had just been rejected",
}


@dataclass(frozen=True)
class Cause:
    """Requests that waited for the same reason."""

    kind: str
    tool: str
    sort: str
    basis: str
    spot_check: bool

    @property
    def reason(self) -> str:
        decider, _, which = self.basis.partition(":")
        if self.kind != Kind.ACTION:
            return "the agent asked for a person"
        if self.spot_check:
            return "spot checks of what was learned"
        if decider == "threshold":
            return "the calls are unrated" if which == "unrated" else f"the threshold for {which} risk"
        if decider == "floor":
            return _FLOORS.get(which, f"the {which} floor")
        return f"the rule “{which}”" if decider == "rule" else "a learned rule"

    @property
    def yields_to_a_rule(self) -> bool:
        return self.kind == Kind.ACTION and not self.spot_check and not self.basis.startswith("floor:")


@dataclass(frozen=True)
class Asking:
    agent: str
    requests: int
    asked: int
    cause: Cause | None = None
    caused: int = 0
    example: UUID | None = None  # a typical request to make a rule from, if a rule should spare it

    @property
    def share(self) -> str:
        return percentage(self.asked, self.requests)


def asking_by_agent(requests: QuerySet[Request], most: int) -> list[Asking]:
    """Those that asked most come first. What a grant settled did not ask anyone."""
    requests = requests.exclude(kind__in=[Kind.FLAG, Kind.NOTICE])
    totals = requests.values_list("agent__name").annotate(all=Count("*"), asking=Count("id", filter=_ASKED))
    causes: dict[str, Counter[Cause]] = {}
    for agent, *cause, count in (
        requests.filter(_ASKED).values_list("agent__name", *_CAUSE).annotate(Count("id"))
    ):
        causes.setdefault(agent, Counter())[Cause(*cause)] = count
    found = []
    for agent, total, asked in totals.order_by("-asking", "agent__name")[:most]:
        if agent not in causes:
            found.append(Asking(agent, total, asked))
            continue
        [(top, caused)] = causes[agent].most_common(1)
        alike = requests.filter(_ASKED, agent__name=agent, **vars(top))
        found.append(
            Asking(agent, total, asked, top, caused, _typical(alike) if top.yields_to_a_rule else None)
        )
    return found


def _typical(alike: QuerySet[Any]) -> UUID | None:
    """The newest of the most repeated call, if nobody objected to it and it is fit for a rule."""
    fit = alike.filter(Q(proceed=True) | Q(decided_by=""), erased_at=None).exclude(status=Status.EDITED)
    for effect in (Effect.SECRET, Effect.DESTROY):
        fit = fit.exclude(effects__contains=f"{effect} ")
    commonest = fit.values("fingerprint").annotate(times=Count("*")).order_by("-times", "fingerprint").first()
    if commonest is None:
        return None
    newest: UUID = fit.filter(fingerprint=commonest["fingerprint"]).values_list("id", flat=True).latest("id")
    return newest
