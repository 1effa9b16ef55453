"""Who has a request open, and whether its agent is still waiting. Kept in rows, so all servers agree."""

from collections.abc import Iterator
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from audit.db.writing import write_transaction
from reviews.models import Presence, Request, Run

SECONDS = 40
_PERSON_SECONDS = 12
AGENT = ""
NOTICED_WITHIN = timedelta(seconds=5)  # an agent that waits is noted on the second tick that finds it


def chunks(ids: list[UUID]) -> Iterator[list[UUID]]:
    return (ids[start : start + 900] for start in range(0, len(ids), 900))


def _note(ids: list[UUID], name: str, seconds: int) -> None:
    until = timezone.now() + timedelta(seconds=seconds)
    Presence.objects.bulk_create(
        [Presence(request_id=request_id, name=name, until=until) for request_id in ids],
        update_conflicts=True,
        unique_fields=["request", "name"],
        update_fields=["until"],
    )


def note_agents(*, waiting: list[UUID], gone: list[UUID]) -> None:
    """The ids are those of requests, and of runs that wait for a message."""
    for chunk in chunks(waiting):
        with write_transaction():
            _note(list(Request.objects.filter(id__in=chunk).values_list("id", flat=True)), AGENT, SECONDS)
            Run.objects.filter(id__in=chunk).update(
                listening_until=timezone.now() + timedelta(seconds=SECONDS)
            )
    for chunk in chunks(gone):
        with write_transaction():
            Presence.objects.filter(request__in=chunk, name=AGENT).delete()
            Run.objects.filter(id__in=chunk).update(listening_until=None)


def note_person(request: Request, name: str) -> None:
    """Note that they have this card open, and no other."""
    with write_transaction():
        Presence.objects.filter(name=name).exclude(request=request).delete()
        _note([request.id], name, _PERSON_SECONDS)


def names_at(request: Request) -> set[str]:
    """People's names, and `AGENT` if it is waiting."""
    return set(request.presences.filter(until__gt=timezone.now()).values_list("name", flat=True))
