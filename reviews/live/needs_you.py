"""What needs one person now: the facts behind the strip, the inbox's order and `GET /needs-you`."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from django.contrib.auth.models import User
from django.db.models import Count, Min, Q

from reviews.models import Alert, Hold, Request
from reviews.models.people import Role, has_role
from reviews.models.requests import RequestQuerySet
from reviews.models.words import Kind, Pattern

GROUPS = {
    "reviews": Q(kind=Kind.ACTION, pattern=Pattern.REVIEW),
    "questions": Q(pattern=Pattern.QUESTION),
    "handoffs": Q(kind=Kind.HANDOFF),
    "flags": Q(kind=Kind.FLAG),
}


@dataclass(frozen=True)
class Audience:
    """People with equal audiences see the same strip, so it is drawn once for all of them."""

    is_admin: bool
    groups: frozenset[str] | None  # None for a viewer, who decides nothing and watches everything
    approver: str  # their name, if something that they approved still waits for a second person

    @classmethod
    def of(cls, user: User) -> Self:
        return cls.of_all([user])[user.pk]

    @classmethod
    def of_all(cls, users: list[User]) -> dict[int, Self]:
        groups: dict[int, set[str]] = {user.pk: set() for user in users}
        for user_id, name in User.groups.through.objects.filter(user__in=groups).values_list(
            "user_id", "group__name"
        ):
            groups[user_id].add(name)
        half_approved = Request.objects.pending().filter(first_approver__gt="")
        approvers = set(half_approved.values_list("first_approver", flat=True))
        return {
            user.pk: cls(
                has_role(user, Role.ADMIN),
                frozenset(groups[user.pk]) if has_role(user, Role.REVIEWER) else None,
                user.username if user.username in approvers else "",
            )
            for user in users
        }

    @property
    def theirs(self) -> Q:
        """Matches what they may decide."""
        if self.groups is None:
            return Q(urgency__gte=0)
        in_reach = Q(group__in=["", *sorted(self.groups)])
        return in_reach & ~Q(first_approver=self.approver) if self.approver else in_reach

    def waiting(self) -> RequestQuerySet:
        return Request.objects.pending().filter(self.theirs).most_urgent_first()


@dataclass(frozen=True)
class Tally:
    groups: dict[str, int]
    for_others: int
    next_expiry: datetime | None

    @property
    def count(self) -> int:
        return sum(self.groups.values())


def tally(audience: Audience) -> Tally:
    theirs = audience.theirs
    found = Request.objects.pending().aggregate(
        everything=Count("urgency"),
        next_expiry=Min("expires_at", filter=theirs),
        **{name: Count("urgency", filter=theirs & member) for name, member in GROUPS.items()},
    )
    groups = {name: found[name] for name in GROUPS}
    return Tally(groups, found["everything"] - sum(groups.values()), found["next_expiry"])


def alerts(audience: Audience) -> list[Alert]:
    return list(Alert.objects.order_by("-at")[:20]) if audience.is_admin else []


def held_agents() -> list[str | None]:
    """None stands for all agents."""
    return list(Hold.objects.order_by("agent__name").values_list("agent__name", flat=True))
