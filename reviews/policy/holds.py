"""Putting one agent, or all of them, on hold: everything that they bring then waits for a person."""

from django.db.models import Q

from audit.db.writing import write_transaction
from audit.trail import Actor, Event, EventType, append, event_type
from reviews.models import Agent, Hold
from reviews.policy import grants

HOLD_PLACED = event_type("hold.placed", "Put on hold")
HOLD_LIFTED = event_type("hold.lifted", "Hold lifted")


def place(agent: Agent | None, *, by: Actor) -> None:
    """Put an agent on hold, or with None all of them. Placing a hold again changes nothing."""
    with write_transaction():
        _, created = Hold.objects.get_or_create(agent=agent, defaults={"placed_by": by.name})
        if created:
            _record(HOLD_PLACED, agent, by)
            grants.end_for_hold(agent, by=by)


def lift(agent: Agent | None, *, by: Actor) -> None:
    """End a hold. Lifting the hold on all agents leaves those on single agents in place."""
    with write_transaction():
        deleted, _ = Hold.objects.filter(agent=agent).delete()
        if deleted:
            _record(HOLD_LIFTED, agent, by)


def is_held(agent_name: str) -> bool:
    return Hold.objects.filter(Q(agent=None) | Q(agent__name=agent_name)).exists()


def _record(kind: EventType, agent: Agent | None, by: Actor) -> None:
    append([Event(kind, by, {"agent": agent.name if agent else None}, agent=agent.name if agent else "")])
