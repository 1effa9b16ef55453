"""Narrowing the trail, in the same way for the page, the exports and the API."""

from datetime import datetime
from uuid import UUID

from django.db.models import Max, Min, QuerySet

from audit.models import Entry


def matching(
    *,
    session: str | None = None,
    request: UUID | str | None = None,
    type: str | None = None,
    agent: str | None = None,
    person: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> QuerySet[Entry]:
    """Entries that fit every filter given, oldest first. `since` is inclusive and `until` is not."""
    entries = Entry.objects.order_by("seq")
    names = {"session": session, "type": type, "agent": agent, "actor_name": person}
    if any("\0" in name for name in names.values() if name):
        return entries.none()  # no name holds one, and PostgreSQL refuses to look
    entries = entries.filter(**{column: name for column, name in names.items() if name})
    if person:
        entries = entries.filter(actor_type="person")
    if request:
        try:
            entries = entries.filter(request=UUID(str(request)))
        except ValueError:
            return entries.none()
    return _within(entries, since, until) if since or until else entries


def _within(entries: QuerySet[Entry], since: datetime | None, until: datetime | None) -> QuerySet[Entry]:
    period = {lookup: moment for lookup, moment in (("at__gte", since), ("at__lt", until)) if moment}
    # Pages go by `seq`. Without these bounds, reaching an old day means walking every entry since.
    bounds = Entry.objects.filter(**period).aggregate(first=Min("seq"), last=Max("seq"))
    if bounds["first"] is None:
        return entries.none()
    return entries.filter(**period, seq__range=(bounds["first"], bounds["last"]))
