"""Narrowing the trail, in the same way for the page, the exports and the API."""

from datetime import datetime
from uuid import UUID

from django.db.models import F, Max, Min, QuerySet, TextField
from django.db.models.functions import Cast
from django.db.models.lookups import Exact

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
    # Narrowest first.
    names = {"session": session, "actor_name": person, "agent": agent, "type": type}
    given = [(column, name) for column, name in names.items() if name]
    if any("\0" in name for _, name in given):
        return entries.none()  # no name holds one, and PostgreSQL refuses to look
    for place, (column, name) in enumerate(given):
        # SQLite has no statistics to choose an index by. A cast hides all but the narrowest from it.
        is_narrowest = place == 0 and not request
        entries = entries.filter(Exact(F(column) if is_narrowest else Cast(column, TextField()), name))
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
