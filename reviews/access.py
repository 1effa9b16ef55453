"""Who is asking, what they may see, and what they may decide. Every door reads requests through here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self
from uuid import UUID

from django.contrib.auth.models import User
from django.db import connection
from django.db.models import Q

from audit.db import rows
from audit.trail import Actor
from reviews.errors import Refused
from reviews.models import Agent, Request
from reviews.models.people import Role, role_of
from reviews.models.requests import RequestQuerySet


@dataclass(frozen=True)
class Principal(Actor):
    """An agent or a person, with the rights that they had when their call or page began."""

    role: Role | None = None  # None for an agent, and for a deactivated person
    groups: frozenset[str] = frozenset()
    holder: Agent | User | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, holder: Agent | User) -> Self:
        if isinstance(holder, Agent):
            return cls("agent", holder.name, holder=holder)
        return cls.of_people([holder])[holder.pk]

    @classmethod
    def of_people(cls, users: Sequence[User]) -> dict[int, Self]:
        """By user id, with one query for all of them."""
        groups: dict[int, set[str]] = {user.pk: set() for user in users}
        memberships = User.groups.through.objects.filter(user__in=groups)
        for user_id, name in memberships.values_list("user_id", "group__name"):
            groups[user_id].add(name)
        return {
            user.pk: cls(
                "person",
                user.username,
                role_of(user) if user.is_active else None,
                frozenset(groups[user.pk]),
                user,
            )
            for user in users
        }

    @property
    def is_agent(self) -> bool:
        return self.type == "agent"

    @property
    def agent(self) -> Agent:
        assert isinstance(self.holder, Agent), "only an agent's door may ask for this"
        return self.holder

    def has_role(self, least: Role) -> bool:
        return self.role is not None and Role.values.index(self.role) >= Role.values.index(least)


def require_role(who: Principal, least: Role) -> None:
    if not who.has_role(least):
        raise Refused("forbidden", f"This needs the {least} role. An admin can give it to you.")


def requests(who: Principal, *, by_other_index: bool = False) -> RequestQuerySet:
    """All the requests that exist for them. Pass `by_other_index` if a narrower filter is to follow."""
    if who.is_agent:
        everything = Request.objects.all()
        return everything.narrowed_to(who.agent) if by_other_index else everything.filter(agent=who.agent)
    return Request.objects.all()


def get_request(who: Principal, request_id: UUID | str) -> Request:
    """The request, whole. One that they may not see is as unknown as one that does not exist."""
    try:
        stored_id = Request._meta.pk.get_db_prep_value(UUID(str(request_id)), connection)
    except ValueError:
        stored_id = None
    for request in rows.select(Request, "WHERE id = %s", [stored_id]):
        if not who.is_agent:
            [request.agent] = rows.select(Agent, "WHERE id = %s", [request.agent_id])
            return request
        if request.agent_id == who.agent.pk:
            request.agent = who.agent
            return request
    raise Refused("not_found", "There is no request with this id. Check the id and the token.")


def decidable(who: Principal) -> Q:
    """Matches the requests that a reviewer may decide."""
    return Q(group__in=["", *sorted(who.groups)])


def refusal_to_decide(who: Principal, request: Request) -> Refused | None:
    """Why they may not decide the request; None if they may."""
    if not who.has_role(Role.REVIEWER):
        return Refused("forbidden", "Deciding needs the reviewer role. An admin can give it to you.")
    if request.group and request.group not in who.groups:
        return Refused("forbidden", f"Only members of the group “{request.group}” may decide this request.")
    return None


def may_decide(who: Principal, request: Request) -> bool:
    return refusal_to_decide(who, request) is None
