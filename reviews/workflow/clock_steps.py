"""Keeping what waits to the time that it was given, when the machine's clock is set back."""

import time
from datetime import timedelta
from typing import Any

from django.db.models import F, QuerySet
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


def release_notices() -> None:
    """Before a new heartbeat: if the old one is ahead, nothing that its clock made may hold up a notice.

    This step was not seen here, as after a restart. The clock may be the wrong one, so deadlines stay.
    """
    if Heartbeat.is_ahead():
        _move_delivery(Heartbeat.objects.get().at - timezone.now())


def _bring_forward(step: timedelta, *, seen_within: timedelta) -> None:
    now = timezone.now()
    since_the_step = (now - min(seen_within + LEASE, step / 2), now)
    deadlines = _move(Request.objects.pending().exclude(created_at__range=since_the_step), "expires_at", step)
    _move(Request.objects.exclude(decided_at__range=since_the_step), "claim_by", step)
    _move(Request.objects.pending(), "snoozed_until", step)
    _move(Grant.objects.exclude(created_at__range=since_the_step), "ends_at", step)
    _move(SecretText.objects.filter(erase_at__gt=now + SECRET_LIFETIME), "erase_at", step)
    _move(Notice.objects.owed().filter(created_at__lt=since_the_step[0]), "due_at", step)
    _move_delivery(step)
    _move(Presence.objects.all(), "until", step)
    _move(Heartbeat.objects.all(), "at", step)
    trail.record(SET_BACK, by=CLOCK, seconds=int(step.total_seconds()), deadlines=deadlines)
    hints.changed()


def _move_delivery(step: timedelta) -> None:
    """Moves only what this clock cannot have made, so it can be repeated."""
    now = timezone.now()
    from_the_future = Notice.objects.owed().filter(created_at__gt=now)
    from_the_future.update(created_at=F("created_at") - step, due_at=F("due_at") - step)
    _move(Notice.objects.all(), "sent_at", step)  # the throttle goes by these
    _move(Destination.objects.filter(leased_until__gt=now + LEASE), "leased_until", step)
    _move(Destination.objects.all(), "paused_until", step)


def _move(rows: QuerySet[Any], column: str, step: timedelta) -> int:
    return rows.filter(**{f"{column}__gt": timezone.now()}).update(**{column: F(column) - step})
