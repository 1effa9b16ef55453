"""Keeping what waits to the time that it was given, when the machine's clock is set back."""

import time
from datetime import datetime, timedelta

from django.db.models import F, Model, QuerySet
from django.utils import timezone

from audit import trail
from audit.db.writing import write_transaction
from audit.trail import event_type
from reviews.delivery.lease import LEASE
from reviews.live import hints
from reviews.models import Destination, Grant, Heartbeat, Notice, Presence, Request, SecretText
from reviews.workflow.closing import SECRET_LIFETIME
from reviews.workflow.events import CLOCK

SET_BACK = event_type("clock.set_back", "Clock set back")
LEAST_STEP_SECONDS = 30

_last_reading = (time.time(), time.monotonic())


def follow() -> None:
    """If the clock has stepped back since the last call, bring every deadline forward by as much."""
    global _last_reading
    wall, steady = time.time(), time.monotonic()
    elapsed = steady - _last_reading[1]
    step = _last_reading[0] + elapsed - wall
    if step > LEAST_STEP_SECONDS:
        with write_transaction():
            # Every process sees the step. The heartbeat, which moves with the deadlines, tells who is first.
            if Heartbeat.is_ahead():
                _bring_forward(timedelta(seconds=round(step)), seen_within=timedelta(seconds=elapsed))
    _last_reading = (wall, steady)


def _bring_forward(step: timedelta, *, seen_within: timedelta) -> None:
    now = timezone.now()
    since_the_step: tuple[datetime, datetime] = (now - min(seen_within + LEASE, step / 2), now)

    def move(rows: QuerySet[Model], column: str) -> int:
        return rows.filter(**{f"{column}__gt": now}).update(**{column: F(column) - step})

    deadlines = move(Request.objects.pending().exclude(created_at__range=since_the_step), "expires_at")
    move(Request.objects.exclude(decided_at__range=since_the_step), "claim_by")
    move(Request.objects.pending(), "snoozed_until")
    move(Grant.objects.exclude(created_at__range=since_the_step), "ends_at")
    move(SecretText.objects.filter(erase_at__gt=now + SECRET_LIFETIME), "erase_at")
    move(Notice.objects.owed().exclude(created_at__range=since_the_step), "due_at")
    move(Notice.objects.all(), "sent_at")  # the throttle goes by these
    move(Destination.objects.filter(leased_until__gt=now + LEASE), "leased_until")
    move(Destination.objects.all(), "paused_until")
    move(Presence.objects.all(), "until")
    move(Heartbeat.objects.all(), "at")
    trail.record(SET_BACK, by=CLOCK, seconds=int(step.total_seconds()), deadlines=deadlines)
    hints.changed()
