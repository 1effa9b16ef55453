"""Requests that wait though nobody may decide them, as when a group's last reviewer has left."""

from django.contrib.auth.models import User
from django.db.models import Count, Value
from django.db.models.functions import Coalesce, NullIf

from reviews import access
from reviews.access import Principal
from reviews.live.needs_you import Audience
from reviews.models import Alert


def stranded(audience: Audience) -> dict[str, int]:
    """How many of the requests that this audience sees are in no reviewer's inbox, by group or team."""
    reviewers = Principal.of_people(list(User.objects.filter(is_active=True, is_staff=True)))
    left = audience.pending()
    for each in set(Audience.of_all(reviewers.values()).values()):
        left = left.exclude(each.theirs & access.visible(each.who))
    named = left.annotate(needs=Coalesce(NullIf("group", Value("")), "agent__team__name", Value("")))
    return dict(named.order_by("needs").values_list("needs").annotate(Count("urgency")))


def as_alerts(counts: dict[str, int]) -> list[Alert]:
    """They are never stored, so each goes as soon as someone can decide."""
    return [
        Alert(
            text=f"Nobody can decide {count} request{'s' * (count > 1)}. "
            f"Add a reviewer{f' to {group}' if group else ''}.",
            path="/settings/groups" if group else "/settings/people",
        )
        for group, count in counts.items()
    ]
