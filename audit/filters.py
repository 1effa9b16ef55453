"""Narrowing the trail, in the same way for the page, the exports and the API."""

import json
from datetime import datetime
from uuid import UUID

from django.db.models import F, Max, Min, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, StrIndex
from django.db.models.lookups import Exact, GreaterThan, In

from audit.models import Entry


def matching(
    visible: Q,
    *,
    session: str | None = None,
    request: UUID | str | None = None,
    type: str | None = None,
    agent: str | None = None,
    person: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> QuerySet[Entry]:
    """The visible entries that fit every filter given, oldest first. `since` is inclusive and `until` is not.

    `agent` and `person` match what they did, and what was done to them.
    """
    entries = Entry.objects.filter(visible).order_by("seq")
    # Narrowest first.
    names = {"session": session, "actor_name": person, "agent": agent, "type": type}
    given = [(column, name) for column, name in names.items() if name]
    if any("\0" in name for _, name in given):
        return entries.none()  # no name holds one, and PostgreSQL refuses to look
    for place, (column, name) in enumerate(given):
        # SQLite has no statistics to choose an index by. A cast hides all but the narrowest from it.
        is_narrowest = place == 0 and not request
        value = F(column) if is_narrowest else Cast(column, TextField())
        fits = Q(Exact(value, name))
        if column == "agent":  # the list lets the database read both parts from one index, in order
            fits = Q(In(value, [name, ""])) & (
                Q(Exact(Cast(column, TextField()), name)) | _done_to_agent(name)
            )
        elif column == "actor_name":
            fits = (fits & Q(actor_type="person")) | (Q(agent="") & _done_to_person(name))
        entries = entries.filter(fits)
    if request:
        try:
            entries = entries.filter(request=UUID(str(request)))
        except ValueError:
            return entries.none()
    return _within(entries, since, until) if since or until else entries


def _done_to_agent(name: str) -> Q:
    quoted = json.dumps(name)
    return _holds(f'"agent":{quoted}') | (Q(type__startswith="agent.") & _holds(f'"name":{quoted}'))


def _done_to_person(name: str) -> Q:
    quoted = json.dumps(name)
    among_members = _holds('"members":[') & (
        _holds(f"[{quoted}") | _holds(f",{quoted},") | _holds(f"{quoted}]")
    )
    return _holds(f'"person":{quoted}') | among_members


def _holds(text: str) -> Q:
    """Matches data with exactly this text in it. On SQLite, `contains` would ignore case."""
    return Q(GreaterThan(StrIndex("data", Value(text)), 0))


def _within(entries: QuerySet[Entry], since: datetime | None, until: datetime | None) -> QuerySet[Entry]:
    period = {lookup: moment for lookup, moment in (("at__gte", since), ("at__lt", until)) if moment}
    # Pages go by `seq`. Without these bounds, reaching an old day means walking every entry since.
    bounds = Entry.objects.filter(**period).aggregate(first=Min("seq"), last=Max("seq"))
    if bounds["first"] is None:
        return entries.none()
    return entries.filter(**period, seq__range=(bounds["first"], bounds["last"]))
